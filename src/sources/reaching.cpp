// What a target adds to a project: an edge, a reference, more files to read, or an export.
#include "project_walk.hpp"
#include "testwake/base/error.hpp"

namespace testwake::sources {
namespace {

using Type = Target::Type;

// It imports nothing in turn, so the rest of its project does not matter to the importer.
bool is_plain_data(std::string_view file) {
  return !path::name(file).starts_with("tsconfig") &&
         text::is_one_of(path::extension(file), {".json", ".yaml", ".yml", ".toml", ".txt", ".csv",
                                                 ".md", ".svg", ".png", ".jpg", ".sql"});
}

bool has_too_many_alternatives(const std::string& pattern) {
  try {
    const Glob glob(pattern);
    return false;
  } catch (const Error&) {
    return true;
  }
}

bool is_tool_config(std::string_view file) {
  const auto name = path::name(file);
  return text::has(name, ".config.") || name.starts_with("tsconfig");
}

bool is_never_shipped(std::string_view file) {
  return std::ranges::any_of(text::split(path::parent(file), '/'), [](std::string_view name) {
    return text::is_one_of(name,
                           {"bench", "benchmarks", "__benchmarks__", "__mocks__", "examples"});
  });
}

}  // namespace

void ProjectWalk::reach(const Target& target, const Mention& mention, const Source& source) {
  const bool is_code = target.type == Type::Package || target.type == Type::Code;
  if (is_code && reach_code(target, mention, source)) return;
  const bool lists_members =
      source.mode == Mode::SharedConfig || (project_.path.empty() && is_tool_config(source.file));
  if (target.type == Type::Computed) {
    // A shared configuration's `packages/*` lists members too, where a member's own imports it.
    const bool only_lists =
        lists_members || (is_tool_config(source.file) && !mention.text.starts_with("../"));
    if (mention.use == Use::Setup || (!only_lists && mention.use != Use::Chore)) {
      const bool is_aside =
          source.is_own && is_never_shipped(path::relative(source.file, project_.path));
      add_computed(target.path, {RepoPath(source.file), mention.line}, for_tests_ || is_aside);
    }
    return;
  }
  if (!is_code && lists_members && mention.use != Use::Setup) {
    const FileEntry* file = sources_.tree().find(target.path);
    if (mention.use != Use::Code || is_tool_config(source.file) || file == nullptr ||
        is_program(sources_.language(*file)))
      return;
  }
  reach_files(target, mention, source);
}

// Returns whether an edge says all that there is to say.
bool ProjectWalk::reach_code(const Target& target, const Mention& mention, const Source& source) {
  auto owners = resolver_.owners_of(target.path);
  if (owners.empty() && (target.path.empty() || mention.kind == Kind::GoImport)) {
    owners = resolver_.index().around(target.path);
  }
  if (owners.empty()) return target.path.empty();
  if (contains(owners, position_)) {
    // A package's folder stands for its entry points, and not for the tests below it.
    if (sources_.tree().has_file(target.path)) return false;
    if (!surroundings_.conventions[position_].may_serve_only_tests(target.path)) return true;
    const auto module = find_js_module(sources_.tree(), target.path);
    if (module) reach_files({*module, Type::Code}, mention, source);
    return true;
  }
  if (target.type == Type::Code && is_plain_data(target.path) &&
      sources_.tree().has_file(target.path)) {
    return false;
  }
  add_edges(owners, target.path, source.file, mention.line);
  // An import wins over `ignore`.
  if (surroundings_.ignore.empty()) return true;
  const auto module = find_js_module(sources_.tree(), target.path);
  if (module && surroundings_.ignore.matches(*module)) {
    reach_files({*module, Type::Code}, mention, source);
  }
  return true;
}

void ProjectWalk::reach_files(const Target& target, const Mention& mention, const Source& source) {
  const Origin origin{RepoPath(source.file), mention.line};
  std::optional<Glob> glob;
  if (target.type == Type::Pattern) glob.emplace(target.path, Glob::Braces::Literal);
  const auto folder = glob ? Glob::fixed_prefix(target.path) : std::string_view(target.path);
  // A whole project is most likely run or built, which takes its dependencies too.
  const auto whole = glob ? std::span<const size_t>() : resolver_.index().at(target.path);
  add_edges(whole, target.path, source.file, mention.line);
  const Mode mode = mention.use == Use::Setup ? Mode::Whole : source.mode;
  const auto files = sources_.at_or_below(folder);
  // Many files may name one large folder. What it holds is gone through once for each use.
  const auto visit = [&] {
    return std::tuple(target.path, target.type, mode, mention.use, for_tests_);
  };
  if (files.size() > 1 && visited_.contains(visit())) return;
  bool exists = false;
  bool is_needed = false;
  for (const FileEntry& file : files) {
    if (glob && !glob->covers(file.path)) continue;
    exists = true;
    is_needed = is_needed || needs_reference(file);
    if (!whole.empty() && is_needed) break;
    if (mention.use == Use::Code && !for_tests_) export_file(file);
    if (!passes_mentions_on(sources_.language(file))) continue;
    if (!ignored_.contains(&file) && is_own(file)) continue;
    // An edge stands for all that a project inside the folder imports.
    const auto owners = owners_of(file);
    if (owners.empty() ||
        !path::within(surroundings_.workspace.projects[owners.front()].path, folder)) {
      follow(file, mode);
    } else if (is_program(sources_.language(file))) {
      add_edges(owners, file.path, source.file, mention.line);
    }
  }
  if (is_needed) add_reference(target, origin);
  if (!exists) reach_missing(target, mention, origin);
  if (exists && files.size() > 1) visited_.insert(visit());
}

// Adding the file would count. If git ignores it, it is something that its project builds.
void ProjectWalk::reach_missing(const Target& target, const Mention& mention,
                                const Origin& origin) {
  const RepoPath place(target.type == Type::Pattern ? Glob::fixed_prefix(target.path)
                                                    : std::string_view(target.path));
  const FileTree& tree = sources_.tree();
  if (const auto real = tree.follow_links(place); real && *real != place && !is_own(*real)) {
    add_reference(target, origin);
    if (target.type == Type::Code)
      add_edges(resolver_.owners_of(*real), *real, origin.file, origin.line);
  }
  const auto owners = resolver_.owners_of(place);
  if (contains(owners, position_) || (owners.empty() && !path::leaves_root(place))) return;
  if (!owners.empty() && contains(resolver_.owners_of(origin.file), owners.front())) return;
  if (!owners.empty() && tree.is_git_ignored(place + "/file")) {
    return add_edges(owners, place, origin.file, origin.line);
  }
  // Most strings that name no file are no paths at all, but one that starts with a step up is.
  if (mention.text.starts_with("../")) add_reference(target, origin);
}

bool ProjectWalk::needs_reference(const FileEntry& file) const {
  if (ignored_.contains(&file)) return true;
  if (is_own(file)) return false;
  if (!project_.path.empty() || !contains(resolver_.index().around(file.path), position_))
    return true;
  // A root project's tests have all loose files, apart from lockfiles. Its dependents have them
  // too, apart from housekeeping, which is no code.
  if (is_program(sources_.language(file))) return false;
  return !for_tests_ || !text::has(file.path, "/");
}

void ProjectWalk::follow(const FileEntry& file, Mode mode) {
  if (followed_.emplace(&file, mode).second) pending_.emplace_back(&file, mode);
}

void ProjectWalk::export_file(const FileEntry& file) {
  const auto export_one = [&](const FileEntry& each) {
    if (!std::binary_search(tests_.begin(), tests_.end(), &each)) return false;
    if (!exported_.insert(&each).second) return false;
    follow(each, Mode::Whole);
    return true;
  };
  if (!export_one(file) || sources_.language(file) != Language::Rust) return;
  // Its `mod` lines may take in any file beside or below it.
  for (const FileEntry& each : sources_.at_or_below(path::parent(file.path))) {
    if (sources_.language(each) == Language::Rust) export_one(each);
  }
}

void ProjectWalk::add_edges(std::span<const size_t> owners, std::string_view place,
                            std::string_view file, int line) {
  for (const size_t owner : owners) {
    const bool uses_tests = surroundings_.conventions[owner].may_serve_only_tests(place);
    if (owner == position_ || !seen_edges_.insert(owner * 2 + (uses_tests ? 1 : 0)).second)
      continue;
    findings_.edges.push_back({.project = owner,
                               .origin = {RepoPath(file), line},
                               .test_only = for_tests_,
                               .uses_tests = uses_tests,
                               .declared = false});
  }
}

// It gives no edges, since it says nothing of what has to be built first.
void ProjectWalk::add_computed(const RepoPath& place, const Origin& origin, bool test_only) {
  const bool is_pattern = text::has(place, "*");
  if (is_pattern && has_too_many_alternatives(place))
    return add_computed(RepoPath(Glob::fixed_prefix(place)), origin, test_only);
  const auto is_known = [&](std::string_view folder) {
    return seen_computed_.contains({RepoPath(folder), false}) ||
           seen_computed_.contains({RepoPath(folder), test_only});
  };
  if (std::ranges::any_of(path::ancestors(place), is_known) || is_known(place)) return;
  seen_computed_.emplace(place, test_only);
  // Above the workspace lies all of the workspace too.
  if (path::name(place) == "..") add_computed("", origin, test_only);
  findings_.references.push_back({.path = place.empty() ? "**" : place,
                                  .origin = origin,
                                  .is_glob = is_pattern || place.empty(),
                                  .test_only = test_only,
                                  .is_computed = true});
}

void ProjectWalk::add_reference(const Target& target, const Origin& origin) {
  if (target.type == Type::Pattern && has_too_many_alternatives(target.path)) {
    return add_reference({path::join(Glob::fixed_prefix(target.path), "**"), Type::Pattern},
                         origin);
  }
  for (const auto folder : path::ancestors(target.path)) {
    if (seen_references_.contains(std::string(folder))) return;
  }
  if (!seen_references_.insert(target.path).second) return;
  findings_.references.push_back({.path = target.path,
                                  .origin = origin,
                                  .is_glob = target.type == Type::Pattern,
                                  .test_only = for_tests_});
}

}  // namespace testwake::sources
