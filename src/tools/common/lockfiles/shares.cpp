#include "shares.hpp"

namespace testwake::tools {
namespace {

struct Share {
  std::vector<Digest> exported;
  std::vector<Digest> development;
  // It holds a package of the ecosystem that the file does not list.
  bool has_unlisted = false;

  void add(const Digest& digest, bool test_only) {
    (test_only ? development : exported).push_back(digest);
  }
  bool is_empty() const { return exported.empty() && development.empty(); }
};

std::vector<std::string_view> at_and_above(std::string_view folder) {
  std::vector<std::string_view> found{folder};
  if (folder.empty()) return found;
  for (const auto above : path::ancestors(folder)) found.push_back(above);
  return found;
}

class Division {
 public:
  Division(Lock lock, const Source& source, const Tool& tool, const Audience& audience)
      : lock_(std::move(lock)),
        digests_(lock_.seal()),
        source_(source),
        type_(tool.type()),
        rules_(tool.lockfiles),
        audience_(audience),
        // Git may give the base and the work tree different line endings.
        whole_(Digest::of(text::replace_all(source.content, "\r\n", "\n"))) {}

  std::optional<Shares> run() && {
    for (const auto& [folder, member] : lock_.members) give_to_holders(folder, member);
    for (const auto& [folder, package] : source_.packages) {
      if (!lock_.members.contains(folder)) mark_unlisted(*package);
    }
    if (!is_used()) return std::nullopt;
    // A file inside one project never counted for those beside it.
    const bool is_inside_one = is_held();
    Shares found;
    for (size_t at = 0; at < audience_.projects.size(); ++at) {
      if (is_inside_one && !path::within(audience_.projects[at].path, source_.folder)) continue;
      for (auto& each : resolutions_of(at)) found.emplace_back(at, std::move(each));
    }
    return found;
  }

 private:
  bool is_used() const {
    return std::any_of(shares_.begin(), shares_.end(), [&](const auto& each) {
      return path::within(audience_.projects[each.first].path, source_.folder) &&
             !each.second.is_empty();
    });
  }

  // As with files, a nested member counts for the projects around it, unless they fence it off.
  void give_to_holders(const RepoPath& folder, const Member& member) {
    const bool is_project = !audience_.index.at(folder).empty();
    for (const auto place : at_and_above(folder)) {
      for (const size_t holder : audience_.index.at(place)) {
        const bool is_nested = is_project && place != folder;
        if (is_nested && audience_.projects[holder].fences == type_) continue;
        Share& share = shares_[holder];
        // A project at the root runs among the others, but does not offer them.
        share.add(digests_[member.exported], is_nested && place.empty());
        share.add(digests_[member.development], true);
      }
    }
  }

  void mark_unlisted(const Package& package) {
    // A virtual Cargo manifest has nothing to list.
    if (!package.is_project && package.name.empty()) return;
    for (const auto place : at_and_above(package.path)) {
      if (place != package.path && !package.is_project) return;
      for (const size_t holder : audience_.index.at(place)) {
        if (place == package.path || audience_.projects[holder].fences != type_) {
          shares_[holder].has_unlisted = true;
        }
      }
    }
  }

  // A member that is no project has no edge to pass its part on.
  void add_referenced(const Project& project, Share& share) const {
    for (const auto& reference : project.references) {
      for (const auto place : at_and_above(reference.path)) {
        const auto member = lock_.members.find(place);
        if (member == lock_.members.end()) continue;
        if (place != source_.folder && audience_.index.at(place).empty()) {
          share.add(digests_[member->second.exported], reference.test_only);
        }
        break;
      }
    }
  }

  // What the project declares, else what the root does, else any version that is installed.
  std::optional<EntryId> found_under(std::string_view name, const Project& project) const {
    for (const auto* folder : {&project.path, &source_.folder}) {
      const auto member = lock_.members.find(*folder);
      if (member == lock_.members.end()) break;
      const auto declared = member->second.declared.find(name);
      if (declared != member->second.declared.end()) return declared->second;
    }
    return lock_.installed(name);
  }

  // Hoisting and shared environments let a project import what only another one declares.
  void add_imported(const Project& project, Share& share) const {
    if (!path::within(project.path, source_.folder)) return;
    for (const auto& import : project.imports) {
      if (import.type != type_) continue;
      for (const auto& each : rules_.packages_imported == nullptr
                                  ? std::vector{import}
                                  : rules_.packages_imported(import)) {
        if (const auto entry = found_under(each.name, project))
          share.add(digests_[*entry], each.test_only);
      }
    }
  }

  bool is_held() const {
    const auto holders = audience_.index.around(source_.file);
    return !holders.empty() && !audience_.projects[holders.front()].path.empty();
  }

  // Whether it may use the file in a way that the file does not show.
  bool needs_whole(const Project& project, const Share& share) const {
    if (share.has_unlisted) return true;
    if (!share.is_empty()) return false;
    const bool is_near = path::within(project.path, source_.folder) || rules_.are_loaded_by_path;
    if (contains(project.types, type_)) return is_near;
    return std::none_of(project.types.begin(), project.types.end(), [&](const std::string& type) {
      return contains(audience_.known_types, type);
    });
  }

  std::vector<Resolution> resolutions_of(size_t at) {
    const Project& project = audience_.projects[at];
    const auto known = shares_.find(at);
    Share share = known == shares_.end() ? Share() : std::move(known->second);
    if (needs_whole(project, share)) return {{source_.file, whole_}};
    add_referenced(project, share);
    add_imported(project, share);
    if (!share.is_empty()) share.exported.push_back(digests_[Lock::kCommon]);
    if (!lock_.remainder.empty()) share.exported.push_back(lock_.remainder);
    if (share.is_empty()) return {};
    return {{source_.file, digest_of_set(share.exported)},
            {source_.file, digest_of_set(share.development), !project.build}};
  }

  Lock lock_;
  std::vector<Digest> digests_;
  const Source& source_;
  std::string_view type_;
  const Lockfiles& rules_;
  const Audience& audience_;
  // Few of a large repository's projects have a part in any one file.
  std::map<size_t, Share> shares_;
  Digest whole_;
};

}  // namespace

std::optional<Shares> shares_of(Lock lock, const Source& source, const Tool& tool,
                                const Audience& audience) {
  return Division(std::move(lock), source, tool, audience).run();
}

}  // namespace testwake::tools
