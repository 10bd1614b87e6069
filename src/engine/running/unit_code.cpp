#include "unit_code.hpp"

#include <fmt/format.h>

#include "testwake/base/components.hpp"

namespace testwake::engine {
namespace {

std::string with_home_as_tilde(const std::string& program, const std::string& home) {
  const bool is_in_home = home.size() > 1 && path::within(program, home);
  return is_in_home ? "~/" + path::relative(program, home) : program;
}

class ContextNames {
 public:
  explicit ContextNames(Trace& trace) : trace_(trace) {
    for (const auto& name : trace.contexts) known_.emplace(name, known_.size());
  }

  Context operator()(const std::string& name) {
    const auto [place, is_new] = known_.try_emplace(name, trace_.contexts.size());
    if (is_new) trace_.contexts.push_back(name);
    return place->second;
  }

 private:
  Trace& trace_;
  std::unordered_map<std::string, Context> known_;
};

}  // namespace

CodeVersion UnitCode::version_in(const tools::Journal::Outline& line, const std::string& folder) {
  const WantedOutline& of = line.of;
  CodeVersion version{of.file, of.is_built ? Digest() : outlines_.source_of(of.file)};
  if (!of.is_built && version.source.empty()) version.source = unlisted_source();
  const std::string file = line.path.starts_with('/') ? line.path : path::join(folder, line.path);
  const auto [kept, is_new] = kept_.try_emplace({file, of.variant, line.reader});
  if (auto outline = is_new ? parse_outline(files::read(file).value_or("")) : std::nullopt) {
    outline->variant = of.variant;
    outline->reader = with_home_as_tilde(line.reader, session_.environment.get("HOME"));
    kept->second = outlines_.keep(*outline);
  }
  version.outline = kept->second;
  return version;
}

GivenOutlines UnitCode::given_in(const tools::Journal& journal, const std::string& folder) {
  GivenOutlines given;
  for (const auto& line : journal.outlines) {
    if (const Digest name = version_in(line, folder).outline; !name.empty()) given[line.of] = name;
  }
  return given;
}

bool UnitCode::collect(const tools::Journal& journal, const std::string& folder) {
  std::unordered_map<std::string_view, std::pair<CodeVersion, bool>> versions;
  const auto add_use = [&](const std::string& context, std::string_view id, const CodeUse& use,
                           const std::string& doubt) {
    const auto found = versions.find(id);
    if (found == versions.end()) return false;
    const auto& [version, is_built] = found->second;
    loaded_.insert(version.file);
    if (!is_built && (version.outline.empty() || !doubt.empty())) {
      by_bytes_[{context, doubt}].insert(version.file);
      return true;
    }
    if (version.source == unlisted_source()) by_bytes_[{context, ""}].insert(version.file);
    // No record can be compared with a version that has no outline.
    uses_.emplace_back(context,
                       read_of_code(doubt.empty() ? version : CodeVersion{version.file}, use));
    return true;
  };
  for (const auto& line : journal.outlines) {
    const auto& [version, is_built] =
        versions.try_emplace(line.id, version_in(line, folder), line.of.is_built).first->second;
    if (!line.context) continue;
    add_use(*line.context, line.id, {}, "");
    if (!is_built && !version.outline.empty() && version.source != unlisted_source())
      loaders_.emplace(*line.context, version.file);
  }
  bool is_whole = true;
  for (const auto& ran : journal.ran) is_whole &= add_use(ran.context, ran.id, ran.use, ran.doubt);
  for (const auto& entry : journal.entries) {
    const bool has_run = entry.unit.reusing != Reusing::Reused && !entry.unit.is_left_to_others();
    if (has_run && !entry.has_code) unrecorded_.insert(entry.context);
  }
  return is_whole;
}

void UnitCode::read_bytes(Trace& trace, Context context, const RepoPath& file) const {
  const std::string from_top = path::join(session_.place.checkout.prefix, file);
  if (path::leaves_root(from_top)) return;
  const auto [traced, is_new] = trace.paths.try_emplace(from_top);
  if (is_new) traced->second.first_seen = files::link_stamp(path::join(session_.place.root, file));
  traced->second.uses.insert({.way = Use::Way::Read, .context = context});
}

CodeReads UnitCode::add_to(Trace& trace) const {
  CodeReads code;
  if (uses_.empty() && by_bytes_.empty()) return code;
  ContextNames named(trace);
  // A context of its own keeps a read from being taken for the loader's, and tells `why` the doubt.
  const auto add_doubt = [&](Context context, const std::string& doubt, const auto& files) {
    const Context own =
        named(fmt::format("every byte of the code{}{} #{}", doubt.empty() ? "" : ", because ",
                          doubt, trace.contexts.size()));
    trace.needs.emplace(context, own);
    for (const auto& file : files) read_bytes(trace, own, file);
    return own;
  };
  for (const auto& [name, file] : loaders_) {
    code.loaders[file].insert(named(name));
    read_bytes(trace, named(name), file);
  }
  std::map<Context, std::vector<const Read*>> by_context;
  for (const auto& [name, read] : uses_) {
    code.uses.emplace_back(named(name), read);
    if (!unrecorded_.empty()) by_context[named(name)].push_back(&read);
  }
  for (const auto& [whose, files] : by_bytes_) add_doubt(named(whose.first), whose.second, files);
  if (unrecorded_.empty()) return code;

  // One context for them all, so that the work does not grow with their number.
  std::vector<size_t> starts{kSharedContext, kServingContext};
  for (const auto& name : unrecorded_) starts.push_back(named(name));
  Adjacency needs(trace.contexts.size());
  for (const auto& [context, needed] : trace.needs) needs[context].push_back(needed);
  const auto is_needed = reachable(needs, starts);
  std::set<RepoPath> files;
  std::set<RepoPath> built;
  for (const auto& [context, reads] : by_context) {
    if (!is_needed[context]) continue;
    for (const Read* read : reads) {
      CodeVersion version = version_of(*read).value_or(CodeVersion());
      (version.is_built() ? built : files).insert(std::move(version.file));
    }
  }
  const Context all = add_doubt(starts.back(), "what it ran was not recorded", files);
  for (const auto& name : unrecorded_) trace.needs.emplace(named(name), all);
  for (const auto& name : built) code.uses.emplace_back(all, read_of_code({name}, {}));
  return code;
}

}  // namespace testwake::engine
