// The commands that start package scripts, as the steps of a root's script.
#include <fmt/format.h>
#include <array>

#include "../scripts.hpp"
#include "source.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::node {
namespace {

// Takes a package manager's option for running in another folder out of `words`, and gives its
// value.
std::string take_folder_option(Strings& words) {
  for (auto word = words.begin() + 1; word != words.end() && *word != "--"; ++word) {
    const size_t equals = word->find('=');
    if (!text::is_one_of(word->substr(0, equals), {"--prefix", "--dir", "-C", "--cwd"})) continue;
    if (equals == std::string::npos && word + 1 == words.end()) break;
    std::string folder = equals == std::string::npos ? word[1] : word->substr(equals + 1);
    words.erase(word, word + (equals == std::string::npos ? 2 : 1));
    return folder;
  }
  return "";
}

// Settings that only the package manager gives to a script's commands.
bool has_script_settings(const FileTree& tree, const Member& member) {
  static const Pattern setting(
      R"((?im)^\s*(?:node-?options|script-?shell|injectEnvironmentFiles)\s*[:=])");
  const auto has_setting = [&](const char* name) {
    return setting.found_in(text_or_empty(tree, path::join(member.installation.folder, name)));
  };
  return member.manifest.root.has("config") ||
         std::ranges::any_of(std::array{".npmrc", "pnpm-workspace.yaml", ".yarnrc.yml"},
                             has_setting);
}

std::string launcher_of(const Installation& installation) {
  return installation.manager == "npm"   ? "npx"
         : installation.manager == "bun" ? "bunx"
                                         : installation.manager;
}

}  // namespace

std::optional<SuiteEntry> NodeTasks::suite_of(const RepoPath& folder) const {
  const auto found = members_.find(folder);
  if (found == members_.end()) return std::nullopt;
  const Member& root = found->second;
  const Node& scripts = scripts_in(folder);
  SuiteEntry entry{.is_only_a_root = is_root(folder) && root.listed_by.empty()};
  // A `test` that starts testwake has made testwake a step of its own suite, and is passed over.
  const Strings names =
      scripts.has("test") && calls_testwake(root, "test") ? Strings() : test_scripts(scripts);
  const auto is_declared = [&](const auto& has_task) {
    return names != Strings{"test"} && entry.is_only_a_root &&
           std::ranges::any_of(members_of(folder), has_task);
  };
  if (is_declared([&](const RepoPath& each) {
        return nx_.is_root(folder) && contains(nx_.names(each), "test");
      })) {
    entry.scripts = {launcher_of(root.installation) + " nx run-many -t test"};
  } else if (is_declared(
                 [&](const RepoPath& each) { return turbo_.find(each, "test").has_value(); })) {
    entry.scripts = {launcher_of(root.installation) + " turbo run test"};
  } else {
    for (const auto& name : names) entry.scripts.push_back(run_line(root.installation, name));
    entry.is_whole_suite = names == Strings{"test"};
  }
  return entry.scripts.empty() ? std::nullopt : std::optional(entry);
}

// A package with a lockfile or a workspace of its own is tested apart, as is any other toolchain's.
bool NodeTasks::speaks_for(const RepoPath& root, const Package& package) const {
  const auto member = members_.find(package.path);
  if (package.type != type() || member == members_.end()) return true;
  const bool is_apart = member->second.is_workspace && member->second.listed_by.empty();
  return !is_apart && member->second.installation.folder == members_.at(root).installation.folder;
}

std::optional<NodeTasks::ScriptCall> NodeTasks::script_call(const RepoPath& folder,
                                                            Strings words) const {
  if (words.empty()) return std::nullopt;
  const bool by_manager = is_manager(words[0]);
  const auto home = tree_.resolve(folder, by_manager ? take_folder_option(words) : "");
  const auto member = home ? members_.find(*home) : members_.end();
  if (member == members_.end() || is_delegation(text::join(words, " "))) return std::nullopt;
  const Node& scripts = member->second.manifest["scripts"];
  ScriptCall call{&member->second, member->first, called_scripts(scripts, words)};
  if (call.names.empty()) return std::nullopt;
  if (!by_manager) {
    call.is_certain =
        words[0] != "concurrently" &&
        std::all_of(words.begin() + 1, words.end(), [&](const std::string& word) {
          // npm-run-all's `*` stops at a colon.
          const auto is_deeper = [&](const std::string& name) {
            return wildcard_matches(word, name) &&
                   std::ranges::count(name, ':') != std::ranges::count(word, ':');
          };
          return scripts.has(word) || text::is_one_of(word, {"-s", "--serial", "--sequential"}) ||
                 (word.ends_with(":*") && std::ranges::none_of(call.names, is_deeper));
        });
    // What runs side by side may wait for each other, as a server and its tests do.
    call.is_certain = call.is_certain && words[0] != "run-p";
    return call;
  }
  const auto name = std::find(words.begin() + 1, words.end(), call.names[0]);
  call.arguments.assign(name + 1, words.end());
  call.is_certain =
      std::all_of(
          words.begin() + 1, name,
          [](const std::string& word) {
            return text::is_one_of(word, {"run", "run-script", "-s", "--silent", "--if-present"});
          }) &&
      std::ranges::none_of(call.arguments, Glob::has_wildcard);
  if (words[0] == "npm" && !call.arguments.empty()) {
    call.is_certain = call.is_certain && call.arguments[0] == "--";
    call.arguments.erase(call.arguments.begin());
  }
  return call;
}

std::optional<Expansion> NodeTasks::expand(const ScriptLine& line) const {
  const auto call = script_call(line.folder, line.words);
  if (!call) return std::nullopt;
  if (!call->is_certain) return Expansion{};
  const bool is_bare =
      call->names.size() == 1 && call->arguments.empty() && call->folder == line.folder;
  Expansion expansion{is_bare ? call->names[0] : ""};
  const Installation& installation = call->member->installation;
  const Node& scripts = call->member->manifest["scripts"];
  ScriptLine around{
      .folder = call->folder, .variables = line.variables, .host = this, .home = call->folder};
  ScriptLines all;
  const bool is_several = !is_manager(line.words[0]);
  for (const auto& name : call->names) {
    for (const auto& part :
         is_several ? Strings{name} : with_hooks(tree_, installation, scripts, name)) {
      around.script = part;
      // Any but the script itself is started by name, and so is taken apart only if need be.
      const auto lines = lines_of(tree_,
                                  part == name && !is_several
                                      ? shell::with_words(scripts[part].text(), call->arguments)
                                      : run_line(installation, part),
                                  around);
      if (!lines) return expansion;
      all.insert(all.end(), lines->begin(), lines->end());
    }
  }
  const auto needs_manager = [](const ScriptLine& each) {
    return each.words.empty() || !(is_manager(each.words[0]) || read_fan_out(each.words));
  };
  if (has_script_settings(tree_, *call->member) && std::ranges::any_of(all, needs_manager))
    return expansion;
  expansion.lines = std::move(all);
  return expansion;
}

std::vector<ScriptText> NodeTasks::started_by(const RepoPath& folder, const Strings& words) const {
  const auto call = script_call(folder, words);
  std::vector<ScriptText> texts;
  for (const auto& name : call ? call->names : Strings()) {
    const Node& scripts = call->member->manifest["scripts"];
    for (const auto& part : with_hooks(tree_, call->member->installation, scripts, name)) {
      const std::string& script = scripts[part].text();
      texts.push_back(
          {call->folder, part == name ? shell::with_words(script, call->arguments) : script});
    }
  }
  return texts;
}

std::optional<Command> NodeTasks::task_of(const RepoPath& folder, const std::string& name) const {
  const auto member = members_.find(folder);
  // Its own tool reports a manifest that cannot be read.
  if (member != members_.end() && !member->second.manifest.problem.empty()) return std::nullopt;
  auto command = find(folder, name).command;
  if (command && member != members_.end() &&
      command->line == run_line(member->second.installation, name))
    command->line = test_line(member->second.installation, member->second.manifest, name);
  return command;
}

Command NodeTasks::command_of(const ScriptLine& line) const {
  ScriptLine ending = line;
  const auto call = script_call(line.folder, line.words);
  if (call && is_manager(line.words[0])) {
    if (call->is_certain && call->arguments.empty()) {
      ending.folder = call->folder;
      ending.text = test_line(call->member->installation, call->member->manifest, call->names[0]);
    }
    return ending.bare_command();
  }
  if (const std::string cure = line.words.empty() ? "" : watch_cure(line.text); !cure.empty())
    ending.text += ' ' + cure;
  const Member& home = members_.at(line.home);
  std::string variables = fmt::format(
      R"(export npm_lifecycle_event={1} npm_execpath={0} npm_config_user_agent={0}/ INIT_CWD="$PWD")",
      home.installation.manager, shell::quote(line.script));
  for (const std::string field : {"name", "version"}) {
    if (home.manifest[field].is_string())
      variables +=
          fmt::format(" npm_package_{}={}", field, shell::quote(home.manifest[field].text()));
  }
  return {with_programs(tree_, home.installation, line.folder,
                        variables + " && " + ending.bare_command().line),
          line.folder};
}

}  // namespace testwake::tools::node
