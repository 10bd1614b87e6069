#include "testwake/policy/code_changes.hpp"

#include <deque>
#include <set>

namespace testwake::policy {
namespace {

using PartKind = OutlinePart::Kind;

constexpr size_t kAnyVersion = SIZE_MAX;

size_t scope_of(std::string_view name, size_t version) {
  return is_private_name(name) ? version : kAnyVersion;
}

void set_once(std::optional<CodeCause>& place, const CodeCause& cause) {
  if (!place) place = cause;
}

CodeCause cause_in(const OutlinePart& part, std::string_view verb) {
  return {std::string(part.label()).append(" ").append(verb), std::string(part.label())};
}

CodeCause used_by(CodeCause cause, std::string_view user) {
  cause.user = user;
  return cause;
}

class Edit {
 public:
  explicit Edit(size_t version) : version_(version) {}

  void compare(const Outline& before, const Outline& now) {
    std::unordered_map<std::string_view, size_t> unmatched;
    for (size_t at = 0; at < now.parts.size(); ++at) unmatched.emplace(now.parts[at].id, at);
    size_t last_at_top = 0;
    for (std::uint32_t at = 0; at < before.parts.size(); ++at) {
      const OutlinePart& old = before.parts[at];
      const auto match = unmatched.extract(old.id);
      if (match.empty()) {
        reach(version_, at, old, cause_in(old, "was removed"));
        continue;
      }
      const OutlinePart& part = now.parts[match.mapped()];
      if (old.kind != PartKind::Body && std::exchange(last_at_top, match.mapped()) > match.mapped())
        set_once(impacts_[version_].load, cause_in(old, "has moved past another part"));
      compare_parts(at, old, part);
    }
    for (const auto& part : now.parts) {
      if (part.kind != PartKind::Body && unmatched.contains(part.id))
        reach(version_, 0, part, cause_in(part, "is new"));
    }
  }

  bool has_changed_names() const { return !names_.empty(); }

  void follow_names(const NameUsers& users) {
    for (size_t at = 0; at < users.outlines().size(); ++at) {
      if (users.outlines()[at] == nullptr)
        set_once(impacts_[at].load,
                 used_by(names_.front().cause, "code whose outline has been evicted"));
    }
    std::set<const std::vector<NameUsers::Place>*> followed;
    std::set<NameUsers::Place> reached;
    for (; !names_.empty(); names_.pop_front()) {
      const ChangedName& changed = names_.front();
      for (const auto* places : users.of(changed.name, changed.version)) {
        if (!followed.insert(places).second) continue;
        for (const auto place : *places) {
          if (!reached.insert(place).second) continue;
          const OutlinePart& part = users.outlines()[place.version]->parts[place.part];
          reach(place.version, place.part, part, used_by(changed.cause, part.label()));
        }
      }
    }
  }

  CodeImpacts impacts() && { return std::move(impacts_); }

 private:
  struct ChangedName {
    std::string name;
    size_t version;
    CodeCause cause;
  };

  void compare_parts(std::uint32_t at, const OutlinePart& old, const OutlinePart& part) {
    if (old.kind != part.kind || old.digest != part.digest || old.defines != part.defines) {
      reach(version_, at, old, cause_in(old, "was edited"));
      if (part.kind != PartKind::Body) reach(version_, at, part, cause_in(part, "was edited"));
    } else if (old.layout == 0 || old.layout != part.layout) {
      const CodeCause cause = cause_in(old, "has moved, and the test may have seen line numbers");
      if (old.kind == PartKind::Body) {
        impacts_[version_].moved_bodies.emplace(at, cause);
      } else {
        set_once(impacts_[version_].moved_top, cause);
      }
    }
  }

  void reach(size_t version, std::uint32_t at, const OutlinePart& part, const CodeCause& cause) {
    if (part.kind == PartKind::Body) {
      impacts_[version].bodies.try_emplace(at, cause);
      return;
    }
    if (part.kind == PartKind::Load) set_once(impacts_[version].load, cause);
    if (part.kind == PartKind::Evaluated) set_once(impacts_[version].evaluated, cause);
    for (const auto& name : part.defines) names_.push_back({name, version, cause});
  }

  size_t version_;
  CodeImpacts impacts_;
  std::deque<ChangedName> names_;
};

}  // namespace

NameUsers::NameUsers(std::vector<const Outline*> outlines) : outlines_(std::move(outlines)) {
  for (std::uint32_t version = 0; version < outlines_.size(); ++version) {
    if (outlines_[version] == nullptr) continue;
    const auto& parts = outlines_[version]->parts;
    for (std::uint32_t at = 0; at < parts.size(); ++at) {
      for (const auto hash : parts[at].names) by_hash_.push_back({hash, {version, at}});
      for (const auto& prefix : parts[at].prefixes)
        by_prefix_[{prefix, scope_of(prefix, version)}].push_back({version, at});
    }
  }
  std::ranges::sort(by_hash_);
}

std::vector<const std::vector<NameUsers::Place>*> NameUsers::of(const std::string& name,
                                                                size_t version) const {
  const size_t scope = scope_of(name, version);
  const std::uint32_t hash = hash_of_name(name);
  const auto [named, is_new] = by_name_.try_emplace({hash, scope});
  if (is_new) {
    auto each = std::ranges::lower_bound(by_hash_, std::pair(hash, Place{0, 0}));
    for (; each != by_hash_.end() && each->first == hash; ++each) {
      if (scope == kAnyVersion || scope == each->second.version)
        named->second.push_back(each->second);
    }
  }
  std::vector<const std::vector<Place>*> lists{&named->second};
  for (size_t size = 0; size <= name.size(); ++size) {
    const auto found = by_prefix_.find({name.substr(0, size), scope});
    if (found != by_prefix_.end()) lists.push_back(&found->second);
  }
  return lists;
}

const CodeCause* CodeImpact::on(const CodeUse& use) const {
  const auto first_among = [&](const std::map<std::uint32_t, CodeCause>& parts) {
    const auto found = std::ranges::find_if(use.ran, [&](auto at) { return parts.contains(at); });
    return found == use.ran.end() ? nullptr : &parts.at(*found);
  };
  if (load) return &*load;
  if (evaluated && use.is_strict) return &*evaluated;
  if (const CodeCause* cause = first_among(bodies)) return cause;
  if (!use.sees_positions) return nullptr;
  return moved_top ? &*moved_top : first_among(moved_bodies);
}

CodeImpacts impacts_of_edit(size_t version, const Outline& before, const Outline& now,
                            const std::function<const NameUsers&()>& users) {
  const std::string& doubt = now.doubt.empty() ? before.doubt : now.doubt;
  if (!doubt.empty()) return impacts_on_all_loaders(version, doubt);
  if (before.variant != now.variant)
    return impacts_on_all_loaders(version, "it is parsed or transformed in another way");
  Edit edit(version);
  edit.compare(before, now);
  if (edit.has_changed_names()) edit.follow_names(users());
  return std::move(edit).impacts();
}

CodeImpacts impacts_on_all_loaders(size_t version, std::string why) {
  CodeImpacts impacts;
  impacts[version].load = CodeCause{"every byte counts, because " + std::move(why)};
  return impacts;
}

}  // namespace testwake::policy
