#include "code_judge.hpp"

#include "testwake/base/parallel.hpp"

namespace testwake::engine {
namespace {

// The ids of the innermost parts at each line. Nothing if a line is in no part.
std::optional<Strings> parts_at(const Outline& outline, const std::vector<unsigned>& lines) {
  Strings ids;
  for (const unsigned line : lines) {
    const auto size_around = [&](const OutlinePart& part) {
      const bool is_around = part.first_line <= line && line <= part.last_line;
      return is_around ? part.last_line - part.first_line : UINT32_MAX;
    };
    std::uint32_t least = UINT32_MAX;
    for (const auto& part : outline.parts) least = std::min(least, size_around(part));
    if (least == UINT32_MAX) return std::nullopt;
    for (const auto& part : outline.parts) {
      // A line at either end of a part may hold some of the code around it too.
      const auto shares_the_line = [&](const OutlinePart& inner) {
        return size_around(inner) == least && (inner.first_line == line || inner.last_line == line);
      };
      if (size_around(part) == least ||
          (size_around(part) != UINT32_MAX && std::ranges::any_of(outline.parts, shares_the_line)))
        ids.push_back(part.id);
    }
  }
  return ids;
}

}  // namespace

CodeJudge::CodeJudge(Outlines& outlines, std::vector<const Read*> reads)
    : outlines_(outlines), reads_(std::move(reads)) {
  std::unordered_map<std::string_view, size_t> places;
  for (std::uint32_t at = 0; at < reads_.size(); ++at) {
    if (reads_[at]->kind != Read::Kind::Code) continue;
    const auto [place, is_new] = places.try_emplace(version_text_of(*reads_[at]), versions_.size());
    if (is_new) versions_.push_back({version_of(*reads_[at]).value_or(CodeVersion())});
    versions_[place->second].reads.push_back(at);
  }
}

bool CodeJudge::is_stale(const Version& version) const {
  if (version.code.source == unlisted_source()) return false;
  return version.code.is_built() || version.code.source != outlines_.source_of(version.code.file);
}

void CodeJudge::compare_with_disk(const std::string& project, Use use) {
  is_forecast_ = use == Use::Forecast;
  std::vector<Digest> needed;
  std::set<std::string_view> edited;
  for (const auto& version : versions_) {
    if (is_stale(version)) edited.insert(version.code.file);
  }
  if (edited.empty()) return;
  for (const auto& version : versions_) {
    if (edited.contains(version.code.file)) needed.push_back(version.code.outline);
  }
  outlines_.fetch(std::move(needed));
  find_edits(project, {});

  std::map<std::pair<std::string, std::string>, std::vector<RepoPath>> by_reader;
  bool is_any_left = false;
  for (const auto& edit : edits_) {
    if (edit.impacts) continue;
    const std::string& reader = outlines_.find(versions_[edit.version].code.outline)->reader;
    is_any_left = true;
    if (!reader.empty() && !edit.wanted.is_built)
      by_reader[{reader, edit.wanted.variant}].push_back(edit.wanted.file);
  }
  for (const auto& [how, files] : by_reader)
    outlines_.outline_ahead(project, {.variant = how.second, .reader = how.first}, files);
  if (!by_reader.empty()) find_edits(project, {});
  if (!is_any_left || use != Use::Units) return;
  // The run's answer may need them all.
  needed.clear();
  for (const auto& version : versions_) needed.push_back(version.code.outline);
  outlines_.fetch(std::move(needed));
}

void CodeJudge::compare_with_run(const std::string& project, const GivenOutlines& given) {
  may_fetch_ = false;
  find_edits(project, given);
}

void CodeJudge::find_edits(const std::string& project, const GivenOutlines& given) {
  std::multimap<std::string_view, Digest> fresh;
  for (const auto& version : versions_) {
    if (!is_stale(version)) fresh.emplace(version.code.file, version.code.outline);
  }
  const auto new_outline = [&](const WantedOutline& wanted, bool has_reader) -> const Outline* {
    if (const auto made = given.find(wanted); made != given.end())
      return outlines_.find(made->second);
    // What a runner makes of the same bytes may differ with its settings and plug-ins.
    if (wanted.is_built || !(has_reader || is_forecast_)) return nullptr;
    for (auto [each, end] = fresh.equal_range(wanted.file); each != end; ++each) {
      const Outline* recorded = outlines_.find(each->second);
      if (recorded != nullptr && recorded->variant == wanted.variant) return recorded;
    }
    const Digest remembered = outlines_.current(project, wanted);
    return remembered.empty() ? nullptr : outlines_.find(remembered);
  };
  edits_.clear();
  for (size_t at = 0; at < versions_.size(); ++at) {
    if (!is_stale(versions_[at])) continue;
    const CodeVersion& code = versions_[at].code;
    const Outline* before = outlines_.find(code.outline);
    Edit edit{.version = at, .wanted = {code.file, code.is_built()}};
    if (before == nullptr) {
      edit.impacts = policy::impacts_on_all_loaders(at, "its outline has been evicted");
    } else if (!code.is_built() && outlines_.source_of(code.file).empty()) {
      edit.impacts = policy::impacts_on_all_loaders(at, "the file is gone");
    } else {
      edit.wanted.variant = before->variant;
      const Outline* now = new_outline(edit.wanted, !before->reader.empty());
      if (now == before && code.is_built() && now->doubt.empty()) continue;
      if (now != nullptr) edit.impacts = impacts_of(at, *now);
    }
    edits_.push_back(std::move(edit));
  }
}

void CodeJudge::suppose_edits(const std::map<RepoPath, std::vector<unsigned>>& lines) {
  std::map<RepoPath, std::optional<Strings>> ids;
  for (const auto& version : versions_) {
    const auto asked = lines.find(version.code.file);
    if (asked == lines.end() || is_stale(version)) continue;
    outlines_.fetch({version.code.outline});
    const Outline* outline = outlines_.find(version.code.outline);
    const auto own = outline == nullptr ? std::nullopt : parts_at(*outline, asked->second);
    auto& all = ids.try_emplace(version.code.file, Strings()).first->second;
    if (all && own) all->insert(all->end(), own->begin(), own->end());
    if (!own) all.reset();
  }
  for (size_t at = 0; at < versions_.size(); ++at) {
    const CodeVersion& code = versions_[at].code;
    if (!lines.contains(code.file)) continue;
    const Outline* before = outlines_.find(code.outline);
    const auto& edited = ids[code.file];
    if (before == nullptr || !edited) {
      edits_.push_back({at, policy::impacts_on_all_loaders(at, "no record says what is there")});
      continue;
    }
    Outline now = *before;
    for (auto& part : now.parts) part.digest += contains(*edited, part.id) ? 1 : 0;
    edits_.push_back({at, impacts_of(at, now)});
  }
}

policy::CodeImpacts CodeJudge::impacts_of(size_t version, const Outline& now) {
  return policy::impacts_of_edit(
      version, *outlines_.find(versions_[version].code.outline),
      now, [&]() -> const auto& { return name_users(); });
}

const policy::NameUsers& CodeJudge::name_users() {
  if (users_) return *users_;
  std::vector<Digest> names;
  names.reserve(versions_.size());
  for (const auto& version : versions_) names.push_back(version.code.outline);
  if (may_fetch_) outlines_.fetch(names);
  std::vector<const Outline*> all(names.size());
  parallel_for(names.size(), [&](size_t at) { all[at] = outlines_.find(names[at]); });
  return users_.emplace(std::move(all));
}

std::map<std::uint32_t, const policy::CodeCause*> CodeJudge::reached_by(const Edit& edit) const {
  std::map<std::uint32_t, const policy::CodeCause*> reached;
  if (!edit.impacts) return reached;
  for (const auto& [version, impact] : *edit.impacts) {
    for (const auto read : versions_[version].reads) {
      if (const auto* cause = impact.on(use_of(*reads_[read]))) reached.emplace(read, cause);
    }
  }
  return reached;
}

// A record may join old versions, from reused units, with new ones. An edit that reaches any of
// its code then pins the file's bytes, so the record still answers for the files that it passed on.
std::vector<Digest> code_states(Outlines& outlines, const std::string& project,
                                const ReadSet& reads) {
  std::vector<const Read*> all;
  all.reserve(reads.size());
  for (const auto& read : reads) all.push_back(&read);
  CodeJudge judge(outlines, std::move(all));
  judge.compare_with_disk(project, CodeJudge::Use::Project);
  std::vector<Digest> states(reads.size());
  for (const auto& edit : judge.edits()) {
    const auto may_not_load = [](const auto& each) { return each.second.evaluated.has_value(); };
    if (edit.impacts && std::ranges::none_of(*edit.impacts, may_not_load) &&
        judge.reached_by(edit).empty())
      continue;
    const CodeJudge::Version& version = judge.versions()[edit.version];
    const Digest state = Digest::of(outlines.source_of(version.code.file).raw());
    for (const auto read : version.reads) states[read] = state;
  }
  return states;
}

}  // namespace testwake::engine
