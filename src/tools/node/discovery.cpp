// JavaScript packages and their workspaces.
#include "../common/discovery/links.hpp"
#include "../common/discovery/member_list.hpp"
#include "../common/discovery/survey.hpp"
#include "builds.hpp"
#include "dependencies.hpp"
#include "guessed_builds.hpp"
#include "members.hpp"
#include "parts.hpp"
#include "root_run.hpp"
#include "script_lines.hpp"
#include "scripts.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::node {
namespace {

// A runner, or a command that starts other packages' test scripts.
constexpr std::string_view kTestSigns =
    R"((?m)(?:^|[\s/"'`])(?:vitest|jest|_?mocha|ava|tap|tape|uvu|jasmine|karma|wtr|web-test-runner)"
    R"(|borp|playwright test|cypress run)(?:\.[cm]?js)?(?:[\s"'`)]|$)|\b(?:node|tsx)\b.* --test(?:\s|$))"
    R"(|\b(?:bun|deno|ng|vp|react-scripts) test\b)"
    R"(|\b(?:npm|pnpm|yarn|bun|turbo|lerna|nx|moon|rush|lage|wsrun|ultra)\b.*[\s:='"]test\b)";

struct Folder {
  RepoPath path;
  Manifest manifest;
  Manifest pnpm;
  MemberList members;
  // Why its member list is unknown.
  std::string list_problem;
  std::optional<Installation> own_installation;

  // The workspace that lists it, and the outermost one that it belongs to (else itself).
  std::optional<size_t> listed_by;
  size_t top = 0;
  Installation installation;
  // It is no fixture, and no list leaves it out.
  bool is_live = false;
  bool has_test_files = false;
  bool builds_members = false;
  // Its `test` script starts a runner that seems to load the members' sources.
  bool tests_sources = false;

  bool is_workspace() const { return members.is_given() || !list_problem.empty(); }
};

void read_member_lists(const Survey& survey, Folder& folder) {
  const Node& workspaces = folder.manifest["workspaces"];
  folder.members.include(survey.tree(), folder.manifest,
                         workspaces.is_map() ? workspaces["packages"] : workspaces);
  if (!workspaces.is_null()) folder.list_problem = folder.manifest.problem;
  folder.pnpm = Manifest::read(survey.tree(), folder.path, "pnpm-workspace.yaml");
  folder.members.include(survey.tree(), folder.pnpm, folder.pnpm["packages"]);
  keep_first(folder.list_problem, folder.pnpm.problem);

  Manifest lerna = Manifest::read(survey.tree(), folder.path, "lerna.json");
  folder.members.include(survey.tree(), lerna, lerna["packages"]);
  if (lerna.exists && !folder.members.is_given()) {
    folder.members.include(survey.tree(), lerna, Node::list({"packages/*"}));
  }
  keep_first(folder.list_problem, lerna.problem);
}

Folder read_folder(const Survey& survey, const RepoPath& path) {
  Folder folder{.path = path, .manifest = read_package(survey.tree(), path)};
  check_dependencies(folder.manifest);
  check_scripts(folder.manifest);
  read_member_lists(survey, folder);
  folder.own_installation = installation_in(survey.tree(), folder.manifest);
  folder.builds_members = folder.is_workspace() && builds_members(survey.tree(), folder.manifest);
  if (folder.is_workspace()) {
    const ScriptTraits traits = traits_of(folder.manifest["scripts"], {"test"});
    folder.tests_sources =
        traits.runs_tests && !traits.delegates && redirects_imports(survey.tree(), folder.manifest);
  }
  return folder;
}

// A file such as `{"type": "module"}` only tells Node how to load the files beside it.
bool is_loader_hint(const Folder& folder) {
  if (!folder.manifest.problem.empty() || folder.is_workspace()) return false;
  const auto& fields = folder.manifest.root.items();
  return !fields.empty() && std::all_of(fields.begin(), fields.end(), [](const Node& field) {
    return text::is_one_of(field.key(), {"type", "main", "module", "types", "sideEffects"});
  });
}

Strings programs_of(const Manifest& manifest) {
  if (manifest["bin"].is_string()) return {std::string(path::name(manifest["name"].text()))};
  Strings programs;
  for (const auto& program : manifest["bin"].items()) programs.push_back(program.key());
  return programs;
}

Strings own_test_scripts(const Folder& folder) {
  const Node& scripts = folder.manifest["scripts"];
  const Strings names = test_scripts(scripts);
  // With nothing else to run, an echo is its test, unless it says that there is none.
  static const Pattern echo(R"(^echo [\w '"]*$)");
  static const Pattern absence(R"((?i)\b(?:no|not|none|nothing|skip\w*|todo|error|later|yet)\b)");
  const std::string& test = scripts["test"].text();
  const bool echoes = names.empty() && !folder.is_workspace() && !folder.has_test_files &&
                      echo.found_in(test) && !absence.found_in(test);
  return echoes ? Strings{"test"} : names;
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey) : survey_(survey) {
    const auto paths = survey.folders_with(
        {"package.json", "package.yaml", "pnpm-workspace.yaml", "lerna.json", "nx.json"});
    folders_.resize(paths.size());
    parallel_for(paths.size(), [&](size_t at) { folders_[at] = read_folder(survey, paths[at]); });
    std::erase_if(folders_, [&](const Folder& folder) {
      return is_loader_hint(folder) || (!folder.manifest.exists && !folder.is_workspace() &&
                                        !survey.has(folder.path, "nx.json") && !folder.pnpm.exists);
    });
    index_ = FolderIndex(folders_, &Folder::path);
    packages_.resize(folders_.size());
    siblings_.resize(folders_.size());
  }

  std::vector<Package> run() && {
    const auto test_files = survey_.files_by_folder(index_, is_test_file);
    // Folders are sorted, so each is placed after those above it.
    for (size_t at = 0; at < folders_.size(); ++at) {
      folders_[at].has_test_files = !test_files[at].empty();
      place(at);
    }
    parallel_for(folders_.size(), [&](size_t at) { describe(at); });
    for (size_t at = 0; at < folders_.size(); ++at) inherit(at);
    std::erase_if(packages_, [&](const Package& package) {
      return !package.may_be_root && !survey_.tree().has_file(package.manifest);
    });
    if (!survey_.named("nx.json").empty()) add_nx_packages(survey_.tree(), packages_);
    if (std::ranges::any_of(packages_, [](const Package& each) { return each.build.has_value(); }))
      mark_guessed_builds(survey_.tree(), take_members(), packages_);
    return std::move(packages_);
  }

  Members members() && {
    for (size_t at = 0; at < folders_.size(); ++at) place(at);
    return take_members();
  }

 private:
  Members take_members() {
    Members found;
    for (auto& folder : folders_) {
      Member& member = found[folder.path];
      member = {.manifest = std::move(folder.manifest),
                .installation = folder.installation,
                .is_workspace = folder.is_workspace(),
                .is_live = folder.is_live,
                .has_unseen_member = folder.members.lists_unseen_folder()};
      for (const size_t outer :
           folder.listed_by ? index_.all_above(folder.path) : std::vector<size_t>()) {
        const Folder& root = folders_[outer];
        // Yarn takes a member's own members too.
        const bool is_nested = root.installation.manager == "yarn" && !member.listed_by.empty() &&
                               root.members.lists(member.listed_by.back());
        if (outer == folder.listed_by || root.members.lists(folder.path) || is_nested)
          member.listed_by.push_back(root.path);
      }
    }
    return found;
  }

  void place(size_t at) {
    Folder& folder = folders_[at];
    bool left_out = false;
    bool excluded = false;
    for (const size_t outer : index_.all_above(folder.path)) {
      const Folder& root = folders_[outer];
      const bool is_unknown = !root.list_problem.empty() && !survey_.is_incidental(folder.path);
      if (root.members.lists(folder.path) || is_unknown) folder.listed_by = outer;
      left_out = left_out || root.members.is_given();
      excluded = excluded || root.members.excludes(folder.path);
      if (folder.listed_by) break;
    }
    if (contains(text::split(folder.path, '/'), "node_modules")) folder.listed_by.reset();
    folder.top = folder.listed_by ? folders_[*folder.listed_by].top : at;
    folder.installation = find_installation(folder);
    folder.is_live = folder.listed_by ? folders_[*folder.listed_by].is_live
                                      : !excluded && is_independent(folder, left_out);
    siblings_[folder.top].add(folder.manifest["name"].text(), folder.path);
    if (folder.is_live) everywhere_.add(folder.manifest["name"].text(), folder.path);
  }

  // Outside a list, it takes tests or an installation of its own to be more than a sample.
  bool is_independent(const Folder& folder, bool left_out) const {
    const bool has_script = !test_scripts(folder.manifest["scripts"]).empty();
    const bool may_have_tests = has_script || !folder.manifest.problem.empty();
    const bool has_tests = has_script && (folder.has_test_files || folder.own_installation);
    const bool is_separate = folder.is_workspace() || (folder.own_installation && may_have_tests);
    if (left_out && !is_separate && !has_tests) return false;
    return survey_.stands_alone(folder.path, has_tests);
  }

  // A member list may name fixtures, just so that they are installed.
  bool is_listed_fixture(const Folder& folder, const Package& package) const {
    if (!folder.listed_by || package.test || package.build || folder.has_test_files ||
        !package.problem.empty())
      return false;
    // The outermost package around it, below the root.
    RepoPath owner = folder.path;
    for (const size_t outer : index_.all_above(folder.path)) {
      if (outer == folder.listed_by) break;
      owner = folders_[outer].path;
    }
    const std::string way = path::relative(folder.path, owner);
    return std::ranges::any_of(text::split(way, '/'), [](std::string_view name) {
      return text::is_one_of(name,
                             {"test", "tests", "__tests__", "spec", "fixtures", "__fixtures__"});
    });
  }

  Installation find_installation(const Folder& folder) const {
    if (folder.listed_by && folders_[folder.top].own_installation) {
      return folders_[folder.top].installation;
    }
    if (folder.own_installation) return *folder.own_installation;
    const auto outer = index_.above(folder.path);
    return outer ? folders_[*outer].installation : Installation{.folder = folder.path};
  }

  void describe(size_t at) {
    const Folder& folder = folders_[at];
    const Manifest& manifest = folder.manifest;
    Package& package = packages_[at];
    package = {.path = folder.path,
               .name = manifest["name"].text(),
               .manifest = manifest.file,
               .is_project = folder.is_live,
               .has_test_files = folder.has_test_files,
               .problem = manifest.problem};
    set_tests(folder, package);
    package.build = build_of(folder);
    package.build_is_doubted = folder.listed_by && folders_[*folder.listed_by].tests_sources;
    package.may_be_root = folder.is_live && (manifest.exists || folder.is_workspace() ||
                                             survey_.has(folder.path, "nx.json"));
    const bool is_bare_root = (folder.is_workspace() || !manifest.exists) && !folder.listed_by &&
                              !package.test && !package.has_test_files && package.problem.empty();
    if (is_bare_root || is_listed_fixture(folder, package)) package.is_project = false;
    package.programs = programs_of(manifest);
    const Folder& top = folders_[folder.top];
    const Resolver resolver{survey_.tree(), siblings_[folder.top], everywhere_, top.manifest,
                            top.pnpm};
    link_dependencies(package, manifest, resolver);
    link_overrides(package, manifest, resolver);
    link_overrides(package, folder.pnpm, resolver);
  }

  std::optional<Command> build_of(const Folder& folder) const {
    const auto script_of = [](const Folder& owner, const std::string& name) {
      return Command{run_line(owner.installation, name), owner.path};
    };
    if (needs_own_build(survey_.tree(), folder.manifest)) return script_of(folder, "build");
    if (!lacks_build(survey_.tree(), folder.manifest)) return std::nullopt;
    const Folder* root = folder.listed_by ? &folders_[*folder.listed_by] : nullptr;
    if (root != nullptr && root->builds_members) return script_of(*root, "build");
    const std::string other =
        other_build_script(folder.manifest, root == nullptr ? nullptr : &root->manifest);
    return other.empty() ? std::nullopt : std::optional(script_of(folder, other));
  }

  static void set_tests(const Folder& folder, Package& package) {
    const Node& scripts = folder.manifest["scripts"];
    const auto command_of = [&](const std::string& name) {
      return Command{test_line(folder.installation, folder.manifest, name), folder.path};
    };
    const Strings names = own_test_scripts(folder);
    for (const auto& name : names) {
      if (package.test) package.more_tests.push_back(command_of(name));
      if (!package.test) package.test = command_of(name);
    }
    for (const auto& name : unrun_test_scripts(scripts, names))
      package.unrun.push_back({command_of(name), folder.manifest.origin(scripts[name])});
  }

  // What the root installs, every member can load.
  void inherit(size_t at) {
    Package& package = packages_[at];
    keep_first(package.problem, folders_[at].list_problem);
    const auto listed_by = folders_[at].listed_by;
    if (!listed_by) return;
    const Package& root = packages_[*listed_by];
    keep_first(package.problem, folders_[*listed_by].list_problem);
    for (const auto& link : root.links) package.links.push_back({link.target, link.origin});
    package.references.insert(package.references.end(), root.references.begin(),
                              root.references.end());
  }

  const Survey& survey_;
  std::vector<Folder> folders_;
  FolderIndex index_;
  // These two run parallel to folders_.
  std::vector<Package> packages_;
  std::vector<NameIndex> siblings_;
  NameIndex everywhere_;
};

std::string default_test(const FileTree& tree, const RepoPath& folder) {
  return run_line(installation_for(tree, folder), "test");
}

}  // namespace

Members read_members(const FileTree& tree) {
  const Survey survey(tree, ecosystem().markers);
  return Discovery(survey).members();
}

Ecosystem ecosystem() {
  return {
      .names = {"node", "nodejs", "js", "javascript", "ts", "typescript", "npm", "pnpm", "yarn",
                "bun"},
      .markers = {"package.json", "package.yaml", "pnpm-workspace.yaml", "lerna.json", "nx.json"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = default_test,
      .tests_by_spelling = {{"npm", "npm test"},
                            {"pnpm", "pnpm run test"},
                            {"yarn", "yarn run test"},
                            {"bun", "bun run test"}},
      .has_scripts = true,
      .test_signs = kTestSigns,
      .split_run = split_run};
}

}  // namespace testwake::tools::node
