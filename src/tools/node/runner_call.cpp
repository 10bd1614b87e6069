#include "runner_call.hpp"

#include <set>

#include "scripts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::node {
namespace {

bool is_one_command(const std::string& script) {
  static const Pattern quoted(R"('[^']*'|"[^"`]*")");
  return quoted.replace(script, " ").find_first_of(";&|<>()`#\n") == std::string::npos;
}

// Takes the runner's name and what starts it off the front of `words`.
std::string take_runner(Strings& words) {
  static const Pattern runner(R"(^(?:.*/)?(vitest|jest)(?:\.[cm]?js)?$)");
  auto word = words.begin();
  if (text::is_one_of(*word, {"npx", "bunx", "pnpm", "yarn", "node"})) {
    word = std::find_if(word + 1, words.end(), [](const std::string& each) {
      return !each.starts_with('-') && !text::is_one_of(each, {"exec", "run"});
    });
  }
  const auto match = word == words.end() ? std::nullopt : runner.first(*word);
  if (!match) return "";
  std::string name((*match)[1]);
  words.erase(words.begin(), word + 1);
  return name;
}

// A word that follows an unknown option may be a path, so it is taken for one.
bool read_arguments(RunnerCall& call) {
  static const Pattern selects(
      R"(^(?:--|-[rof]|--(?:root|dir|rootDir|changed\w*|only\w+|lastCommit|shard|filter|ui|json)"
      R"(|test-?[Pp]ath-?[Pp]atterns?|findRelatedTests|runTestsByPath|listTests|outputFile.*)"
      R"(|merge-?[Rr]eports|standalone))(?:=|$))");
  static const Pattern takes_value(
      R"(^(?:-[ct]|--(?:config|project|reporters?|environment|env|pool|mode|maxWorkers|exclude)"
      R"(|max-workers|testTimeout|retry|bail|testNamePattern|selectProjects|ignoreProjects))$)");
  const Strings& words = call.arguments;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (call.runner == "vitest" && at == 0 && word == "run") continue;
    if (!word.starts_with('-') || selects.found_in(word) || text::has(word, "$")) return false;
    if (word.starts_with("--config=")) call.config = word.substr(word.find('=') + 1);
    const bool has_value = at + 1 < words.size() && !words[at + 1].starts_with('-');
    const bool is_jests_switch = call.runner == "jest" && word == "--bail";
    if (!has_value || is_jests_switch || !takes_value.found_in(word)) continue;
    if (text::is_one_of(word, {"-c", "--config"})) call.config = words[at + 1];
    ++at;
  }
  return true;
}

class Follower {
 public:
  Follower(const FileTree& tree, const Installation& installation, const Manifest& manifest)
      : tree_(tree), installation_(installation), scripts_(manifest["scripts"]) {}

  std::optional<RunnerCall> run(const std::string& line) && {
    call_.line = line;
    if (!follow(line) || !read_arguments(call_)) return std::nullopt;
    const std::string cure = watch_cure(call_.runner + " " + text::join(call_.arguments, " "));
    if (!cure.empty()) call_.line += " " + cure;
    call_.is_in_a_script = !seen_.empty();
    return std::move(call_);
  }

 private:
  bool follow_script(const std::string& name) {
    return seen_.insert(name).second && seen_.size() <= kDeepestScript &&
           with_hooks(tree_, installation_, scripts_, name).size() == 1 &&
           follow(scripts_[name].text());
  }

  bool follow(const std::string& script) {
    const auto commands = shell::commands(script);
    if (commands.size() != 1 || !is_one_command(script)) return false;
    Strings words = shell::without_prefixes(commands.back());
    if (words.empty() || is_delegation(text::join(words, " "))) return false;
    const Strings called = is_manager(words[0]) ? called_scripts(scripts_, words) : Strings();
    if (!called.empty()) return follow_call(words, called.front());
    call_.runner = take_runner(words);
    call_.arguments.insert(call_.arguments.begin(), words.begin(), words.end());
    return !call_.runner.empty();
  }

  bool follow_call(const Strings& words, const std::string& name) {
    auto rest = std::find(words.begin() + 1, words.end(), name) + 1;
    if (words[0] == "npm") {
      // Each npm on the way keeps one `--`, and what comes before it.
      if (!call_.arguments.empty() || (rest != words.end() && *rest != "--")) return false;
      if (rest == words.end()) call_.line += " --";
      if (rest != words.end()) ++rest;
    }
    call_.arguments.insert(call_.arguments.begin(), rest, words.end());
    return follow_script(name);
  }

  const FileTree& tree_;
  const Installation& installation_;
  const Node& scripts_;
  std::set<std::string> seen_;
  RunnerCall call_;
};

}  // namespace

std::optional<RunnerCall> find_runner_call(const FileTree& tree, const Installation& installation,
                                           const Manifest& manifest, const std::string& line) {
  return Follower(tree, installation, manifest).run(line);
}

}  // namespace testwake::tools::node
