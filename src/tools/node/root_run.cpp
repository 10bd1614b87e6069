#include "root_run.hpp"

#include <map>
#include <set>
#include <utility>

#include "../common/discovery/links.hpp"
#include "../common/discovery/territories.hpp"
#include "runner_config.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::node {
namespace {

// Wider than is_test_file(): the runners know nothing of fixtures.
bool has_usual_name(std::string_view file) {
  static const Pattern usual(
      R"((?:^|[/.])(?:test|spec)\.[^/]+$|(?:^|/)__tests__/.*\.[cm]?[jt]sx?$)");
  if (!text::has(file, "test") && !text::has(file, "spec")) return false;
  return is_test_file(file) ||
         (usual.found_in(file) &&
          !text::is_one_of(path::extension(file), {".json", ".snap", ".yml", ".yaml", ".py"}));
}

Batch batch_of_call(const RepoPath& root, const RunnerCall& call, const RunnerConfig& config) {
  const auto has_option = [&](std::string_view option) {
    return std::any_of(call.arguments.begin(), call.arguments.end(),
                       [&](const std::string& word) { return word.starts_with(option); });
  };
  std::string line = call.line;
  // The report tells which members had nothing to run. For Jest, the option also ends any list
  // that the script's last option began.
  if (call.runner == "jest" || !has_option("--passWithNoTests")) line += " --passWithNoTests";
  return {.runner = call.runner,
          .folder = root,
          .line = line + " {members}",
          .whole_line = call.line,
          .may_stop_early = config.may_bail};
}

class Narrowing {
 public:
  Narrowing(const FileTree& tree, const RunnerConfig& config, Batch run)
      : tree_(tree), config_(config), run_(std::move(run)) {
    for (const auto* file : tree.under(run_.folder)) {
      if (may_be_test(*file)) files_.push_back(file->path);
    }
  }

  // One for each member, and then the root's.
  std::optional<std::vector<std::optional<Command>>> commands(std::vector<RepoPath> folders) const {
    const Territories territories(run_.folder, folders);
    folders.push_back(run_.folder);
    std::vector<std::vector<std::string_view>> owned(folders.size());
    for (const auto file : files_) owned[territories.owner_of(file)].push_back(file);
    if (owned.back().size() == files_.size()) return std::nullopt;
    std::vector<std::optional<Command>> found(folders.size());
    for (size_t at = 0; at < folders.size(); ++at) {
      Strings words = filters(territories, folders[at], owned[at], true);
      if (words.size() > kMostPlaces) words = filters(territories, folders[at], owned[at], false);
      if (words.size() > kMostPlaces) return std::nullopt;
      if (!words.empty()) found[at] = narrowed_command(run_, folders[at], words);
    }
    return found;
  }

 private:
  bool may_be_test(const FileEntry& file) const {
    if (config_.has_custom_tests || has_usual_name(file.path)) return true;
    const auto target =
        file.kind == FileKind::Symlink ? tree_.follow_links(file.path) : std::nullopt;
    if (target && tree_.has_folder(*target)) return true;
    return std::any_of(config_.custom_folders.begin(), config_.custom_folders.end(),
                       [&](const RepoPath& folder) { return path::within(file.path, folder); });
  }

  // Both runners look for a filter anywhere in a path, so the root's `test/` would take in every
  // member's `test/`. With `precise`, such a folder gives way to what is in it.
  Strings filters(const Territories& territories, const RepoPath& home,
                  const std::vector<std::string_view>& files, bool precise) const {
    std::map<std::string_view, bool> verdicts;
    const auto suits = [&](std::string_view folder) {
      if (!precise || folder == home) return true;
      const auto [verdict, is_new] = verdicts.emplace(folder, false);
      if (is_new) verdict->second = !is_part_of_other_paths(territories, folder);
      return verdict->second;
    };
    Strings words;
    for (const auto file : files) {
      const auto place = territories.place_of(file, home, suits);
      std::string word = filter(place, place != file);
      if (words.empty() || words.back() != word) words.push_back(std::move(word));
    }
    return words;
  }

  bool is_part_of_other_paths(const Territories& territories, std::string_view folder) const {
    const std::string part = path::relative(folder, run_.folder) + '/';
    const size_t owner = territories.owner_of(folder);
    return std::any_of(files_.begin(), files_.end(), [&](std::string_view file) {
      return text::has(file, part) && has_usual_name(file) && territories.owner_of(file) != owner;
    });
  }

  std::string filter(std::string_view place, bool is_folder) const {
    static const Pattern special(R"([\\^$.*+?()[\]{}|])");
    if (run_.runner == "jest") {
      const std::string escaped = special.replace(std::string(place), R"(\\\0)");
      return shell::quote('/' + escaped + (is_folder ? "/" : "$"));
    }
    // With a relative filter, Vitest misses the files at the top of one of its `projects`.
    return R"("$PWD"/)" + shell::quote(path::relative(place, run_.folder) + (is_folder ? "/" : ""));
  }

  const FileTree& tree_;
  const RunnerConfig& config_;
  Batch run_;
  std::vector<std::string_view> files_;
};

// Other files are inputs of every member already.
std::vector<Link> loads_from_packages(const RunnerConfig& config, const Package& root,
                                      const std::vector<Package>& packages) {
  std::set<std::string_view> unlinked;
  for (const auto& package : packages) {
    if (package.is_project && !path::within(root.path, package.path)) unlinked.insert(package.path);
  }
  std::vector<Link> links;
  for (const auto& load : config.loads) {
    auto places = path::ancestors(load.target);
    places.push_back(load.target);
    for (const auto place : places) {
      if (unlinked.erase(place) == 0) continue;
      links.push_back({.target = RepoPath(place), .origin = load.origin, .test_only = true});
    }
  }
  return links;
}

// Jest lets a file in any `__mocks__` folder stand in for the package of its name, in every test.
void add_manual_mocks(const FileTree& tree, const Package& root,
                      std::vector<Reference>& references) {
  for (const auto* file : tree.under(root.path)) {
    if (!text::has(file->path, "/__mocks__/")) continue;
    return references.push_back(
        {.path = path::join(without_wildcards(root.path), "**/__mocks__/**"),
         .origin = {root.manifest},
         .is_glob = true,
         .test_only = true});
  }
}

}  // namespace

bool is_test_file(std::string_view file) {
  static const Pattern test(R"([._-](?:test|spec)\.\w+$|(?:^|/)(?:__tests__/|tests?/[^/]+$))");
  static const Pattern support(R"(fixture|\.d\.ts$|(?:^|/)node_modules/)");
  return formats::is_js_extension(path::extension(file)) &&
         (text::has(file, "test") || text::has(file, "spec")) && test.found_in(file) &&
         !support.found_in(file);
}

std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  const auto is_root = [&](const Package& each) {
    return each.type == "node" && each.path == command.folder;
  };
  const auto top = std::ranges::find_if(packages, is_root);
  if (top == packages.end()) return std::nullopt;
  const Manifest manifest = read_package(tree, top->path);
  const Installation installation = installation_for(tree, top->path);
  auto call = find_runner_call(tree, installation, manifest, command.line);
  if (!call) return std::nullopt;
  if (!call->is_in_a_script) call->line = with_programs(tree, installation, top->path, call->line);
  const RunnerConfig config = read_runner_config(tree, manifest, *call);
  if (config.needs_whole_run) return std::nullopt;
  std::vector<size_t> members;
  std::vector<RepoPath> folders;
  for (size_t at = 0; at < packages.size(); ++at) {
    const Package& each = packages[at];
    if (each.type != "node" || !each.is_project || is_root(each) ||
        !path::within(each.path, top->path))
      continue;
    members.push_back(at);
    folders.push_back(each.path);
  }
  const auto commands =
      Narrowing(tree, config, batch_of_call(top->path, *call, config)).commands(folders);
  if (!commands) return std::nullopt;
  const auto links = loads_from_packages(config, *top, packages);
  auto references = root_files(tree, *top, packages);
  if (call->runner == "jest") add_manual_mocks(tree, *top, references);
  RunParts parts;
  for (size_t at = 0; at < members.size(); ++at) {
    const auto& test = (*commands)[at];
    if (!test) continue;
    parts[members[at]] = {*test};
    Package& member = packages[members[at]];
    member.links.insert(member.links.end(), links.begin(), links.end());
    member.references.insert(member.references.end(), references.begin(), references.end());
  }
  if (const auto& rest = commands->back())
    parts[static_cast<size_t>(top - packages.begin())] = {*rest};
  return parts;
}

}  // namespace testwake::tools::node
