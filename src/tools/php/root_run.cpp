#include "root_run.hpp"

#include <set>

#include "../common/discovery/territories.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::php {
namespace {

// Each place takes a process of its own.
constexpr size_t kMostCommands = 8;

// One process cannot declare a class twice, so the whole run fails where its parts pass.
bool do_classes_clash(const FileTree& tree, const Files& tests) {
  static const Pattern space(R"(\bnamespace\s+([\w\\]+))");
  std::map<std::string_view, Files> by_name;
  for (const auto* file : tests) by_name[path::name(file->path)].push_back(file);
  for (const auto& [name, files] : by_name) {
    if (files.size() == 1) continue;
    std::set<std::string> spaces;
    for (const auto* file : files) {
      const std::string source = read_source(tree, *file).value_or("");
      const auto match = space.first(source);
      if (text::has(source, "class ") && !spaces.emplace(match ? (*match)[1] : "").second)
        return true;
    }
  }
  return false;
}

// Whether the root's tests are one run of PHPUnit by its settings.
bool is_one_plain_run(const Folder& root, const Package& package) {
  Strings reached;
  return package.more_tests.empty() && (is_bare_runner(package.test->line) ||
                                        is_bare_runner(root.composer.script_text("test", reached)));
}

// Whether they at least include a run of all its suites.
bool runs_its_suites(const Folder& root, const Package& package) {
  static const Pattern whole(
      R"((?m)\b(?:phpunit|pest|paratest)(?: +(?:(?:--coverage-\w+|--log-\w+|-d) +[^-\s]\S*|-\S+))* *$)");
  static const Pattern narrows(R"( -c|--(?:no-)?configuration|--testsuite|--filter|--group)");
  Strings reached;
  std::string commands;
  for (const auto& test : package.own_tests()) {
    const bool is_script = test.line.starts_with("composer run-script ");
    commands += is_script
                    ? root.composer.script_text(std::string(text::words(test.line).back()), reached)
                    : test.line + "\n";
  }
  return std::ranges::any_of(
      whole.all(commands), [](const Pattern::Match& match) { return !narrows.found_in(match[0]); });
}

}  // namespace

void narrow_root_run(const FileTree& tree, size_t root, const std::vector<Folder>& folders,
                     std::vector<Package>& packages) {
  const Folder& top = folders[root];
  const RepoPath& home = top.composer.folder;
  if (!top.config.has_suites() || !packages[root].test || !runs_its_suites(top, packages[root]))
    return;
  const auto is_run = [&](const FileEntry* file) {
    return top.config.start_of(file->path).has_value();
  };
  std::vector<size_t> members;
  std::vector<RepoPath> paths;
  for (size_t at = root + 1; at < folders.size(); ++at) {
    if (!packages[at].is_project || !path::within(packages[at].path, home) ||
        std::ranges::none_of(folders[at].tests, is_run)) {
      continue;
    }
    members.push_back(at);
    paths.push_back(packages[at].path);
  }
  if (members.empty()) return;

  const Territories territories(home, paths);
  std::vector<std::set<std::string_view>> places(members.size() + 1);
  Files tests;
  bool stays_whole = !top.config.is_plain || !is_one_plain_run(top, packages[root]);
  for (const auto* file : tree.under(home)) {
    // A folder on the command line runs these too.
    stays_whole = stays_whole || file->path.ends_with(".phpt");
    const auto start = top.config.start_of(file->path);
    if (!start) continue;
    tests.push_back(file);
    const size_t owner = territories.owner_of(file->path);
    const std::string_view folder = owner < paths.size() ? paths[owner] : home;
    places[owner].insert(
        territories.place_of(file->path, folder.size() > start->size() ? folder : *start));
    stays_whole = stays_whole || places[owner].size() > kMostCommands;
  }
  stays_whole = stays_whole || do_classes_clash(tree, tests);

  const std::string runner = runner_of(tree, top.composer);
  const auto part = [&](size_t owner) {
    std::vector<Command> commands;
    commands.reserve(places[owner].size());
    for (const auto place : places[owner])
      commands.push_back(
          {text::join({runner, shell::quote("./" + path::relative(place, home))}, " "), home});
    return commands;
  };
  const auto references = root_files(tree, packages[root], packages);
  for (size_t at = 0; at < members.size(); ++at) {
    Package& member = packages[members[at]];
    const Folder& own = folders[members[at]];
    std::vector<Command> commands = stays_whole ? std::vector<Command>() : part(at);
    // Its own run needs its own install, which these show that it has.
    const bool is_installed = tree.has_file(path::join(member.path, "composer.lock")) ||
                              !own.composer.path_repositories().empty();
    if (member.test && (is_installed || !std::ranges::all_of(own.tests, is_run))) {
      commands.push_back(*member.test);
      commands.insert(commands.end(), member.more_tests.begin(), member.more_tests.end());
    }
    set_tests(member, std::move(commands));
    if (stays_whole) {
      packages[root].links.push_back({member.path, {top.config.file}, true, true});
    } else {
      member.references.insert(member.references.end(), references.begin(), references.end());
      member.locks.insert(member.locks.end(), packages[root].locks.begin(),
                          packages[root].locks.end());
    }
  }
  if (stays_whole) return;
  packages[root].whole_test = packages[root].test;
  set_tests(packages[root], part(members.size()));
  packages[root].is_project = packages[root].test.has_value();
}

std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  static const Pattern runner(
      R"(^(?:\w+=\S* +)*(?:php +(?:-\S+ +(?:\S+=\S+ +)?)*)?(?:(?:\S*/)?(?:phpunit|pest|paratest)|composer (?:run\S* )?test)(?: [^$`;&|<>]*)?$)");
  if (!runner.found_in(command.line) || text::has(command.line, "..")) return std::nullopt;
  const auto is_here = [&](const Package& each) {
    return each.type == "php" && each.path == command.folder;
  };
  const auto root = std::ranges::find_if(packages, is_here);
  if (root == packages.end()) return std::nullopt;
  const auto is_member = [&](const Package& each) {
    return each.type == "php" && each.is_project && !is_here(each) &&
           path::within(each.path, command.folder);
  };
  if (root->is_project && std::ranges::none_of(packages, is_member))
    return RunParts{{static_cast<size_t>(root - packages.begin()), {command}}};
  if (!root->whole_test || !is_bare_runner(command.line)) return std::nullopt;

  // Discovery has divided the same run.
  const std::string start = runner_of(tree, Composer::read(tree, command.folder)) + " ";
  RunParts parts;
  for (size_t at = 0; at < packages.size(); ++at) {
    if (packages[at].type != "php" || !packages[at].test) continue;
    std::vector<Command> own = packages[at].more_tests;
    own.insert(own.begin(), *packages[at].test);
    for (const auto& each : own) {
      if (each.folder == command.folder && each.line.starts_with(start))
        parts[at].push_back({command.line + each.line.substr(start.size() - 1), each.folder});
    }
  }
  return parts;
}

}  // namespace testwake::tools::php
