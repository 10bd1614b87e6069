// A Makefile's targets as the steps of a suite.
#include <set>
#include <utility>

#include "../common/suite/step_source.hpp"
#include "makefile.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::make {
namespace {

struct MakeCall {
  RepoPath folder;
  Strings targets;
  // It has no option or variable that changes what the recipes do.
  bool is_certain = true;
};

std::optional<MakeCall> make_call(const FileTree& tree, const RepoPath& folder,
                                  const Strings& words) {
  if (words.empty() || !text::is_one_of(words[0], {"make", "gmake"})) return std::nullopt;
  MakeCall call{folder};
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word == "-f" || word.starts_with("--file") || word.starts_with("--makefile"))
      return std::nullopt;
    if (word.starts_with("-C") || word.starts_with("--directory=")) {
      const bool is_apart = word == "-C" && at + 1 < words.size();
      const auto place = tree.resolve(
          call.folder,
          is_apart ? words[++at] : word.substr(word[1] == 'C' ? 2 : word.find('=') + 1));
      if (!place || !tree.has_folder(*place)) return std::nullopt;
      call.folder = *place;
    } else if (word.starts_with('-') || text::has(word, "=")) {
      call.is_certain &= text::is_one_of(word, {"-s", "--silent", "--no-print-directory", "-B"});
    } else {
      call.targets.push_back(word);
    }
  }
  return call.targets.empty() ? std::nullopt : std::optional(call);
}

// A loop over plain words that stops at a failure, as the lines that it runs.
Strings unrolled(const std::string& line) {
  static const Pattern loop(
      R"(^(set -e *; *)?for (\w+) in ([\w./ \t-]+); *do\s+([^;]*?)( *\|\| *exit(?: [1-9]| \$\?)?)? *;\s*done$)");
  const auto match = loop.first(line);
  // Under `set -e`, only a failure of the last command of a chain ends the loop.
  if (!match || ((*match)[5].empty() && ((*match)[1].empty() || text::has((*match)[4], "&&"))))
    return {line};
  const std::string body((*match)[4]);
  // A `cd` outside parentheses would last into the next turn.
  if (text::has(body, "cd ") && !(body.starts_with('(') && body.ends_with(')'))) return {line};
  const std::string name((*match)[2]);
  const Pattern variable(R"(\$\{)" + name + R"(\}|\$)" + name + R"(\b)");
  Strings lines;
  for (const auto word : text::words((*match)[3])) lines.push_back(variable.replace(body, word));
  return lines;
}

class MakeSteps : public StepSource {
 public:
  explicit MakeSteps(const FileTree& tree) : tree_(tree) {}

  std::string_view type() const override { return kType; }

  std::optional<SuiteEntry> suite_of(const RepoPath& folder) const override {
    const auto line = make_test_line(tree_, folder);
    return line ? std::optional(SuiteEntry{.scripts = {*line}, .is_only_a_root = true})
                : std::nullopt;
  }

  std::optional<Expansion> expand(const ScriptLine& line) const override {
    const auto call = make_call(tree_, line.folder, line.words);
    if (!call) return std::nullopt;
    const bool is_bare =
        call->is_certain && call->targets.size() == 1 && call->folder == line.folder;
    Expansion expansion{is_bare ? call->targets[0] : ""};
    const Rules& rules = rules_in(call->folder);
    const auto exported = rules.variables().exported();
    if (is_bare) expansion.home = folder_of_stem(rules, call->folder, call->targets[0]);
    if (call->is_certain && call->folder != line.folder) {
      expansion.in_own_folder = line;
      expansion.in_own_folder->folder = call->folder;
      expansion.in_own_folder->text =
          shell::with_words(contains(line.words, "-B") ? "make -B" : "make", call->targets);
    }
    if (!call->is_certain || call->targets.size() > 1 || !exported) return expansion;
    ScriptLine around = line;
    around.folder = call->folder;
    ScriptLines lines;
    if (add_target(rules, call->targets[0], around, *exported, lines))
      expansion.lines = std::move(lines);
    return expansion;
  }

  std::vector<ScriptText> started_by(const RepoPath& folder, const Strings& words) const override {
    const auto call = make_call(tree_, folder, words);
    if (!call) return {};
    const Rules& rules = rules_in(call->folder);
    std::vector<ScriptText> texts;
    Strings pending = call->targets;
    const auto add = [&](const Rule& rule) {
      for (const std::string_view line : rule.recipe) {
        const Expanded likely = rules.variables().expand(line, rule.locals);
        const size_t start = std::min(likely.text.find_first_not_of("@+- "), likely.text.size());
        texts.push_back({call->folder, likely.text.substr(start)});
      }
      pending.insert(pending.end(), rule.prerequisites.begin(), rule.prerequisites.end());
    };
    bool has_unknown = false;
    for (std::set<std::string> seen; !pending.empty();) {
      const std::string target = std::move(pending.back());
      pending.pop_back();
      // A pattern rule may need a longer name of its own kind, without end.
      constexpr size_t kMostTargets = 5000;
      has_unknown |= seen.size() == kMostTargets;
      if (seen.size() == kMostTargets || !seen.insert(target).second) continue;
      if (const auto rule = rules.find(target)) {
        add(*rule);
      } else if (!tree_.has_file(path::join(call->folder, target)) &&
                 !std::exchange(has_unknown, true)) {
        for (const auto& each : rules.unnamed()) add(each.second);
      }
    }
    // A command that is on no list stands for what cannot be seen.
    if (!texts.empty() && (has_unknown || !rules.is_understood()))
      texts.push_back({call->folder, "make"});
    return texts;
  }

 private:
  const Rules& rules_in(const RepoPath& folder) const {
    auto known = rules_.find(folder);
    if (known == rules_.end()) known = rules_.emplace(folder, read_rules(tree_, folder)).first;
    return known->second;
  }

  // As in `test/%`, whose stem is the folder to test. Side by side, two that share a prerequisite
  // would both make it.
  std::optional<RepoPath> folder_of_stem(const Rules& rules, const RepoPath& folder,
                                         const std::string& target) const {
    const auto rule = rules.find(target);
    if (!rule || !rule->prerequisites.empty() || !rule->locals.contains("*")) return std::nullopt;
    const auto home = tree_.resolve(folder, rule->locals.at("*"));
    return home && tree_.has_folder(*home) ? home : std::nullopt;
  }

  bool add_target(const Rules& rules, const std::string& target, ScriptLine around,
                  const Strings& exported, ScriptLines& lines) const {
    const auto rule = rules.find(target);
    const auto recipe = rules.plain_lines(target);
    if (!rule || !recipe || rules.has_shared_prerequisite(target)) return false;
    const auto add = [&](const std::string& script) {
      const auto found = lines_of(tree_, script, around);
      if (found) lines.insert(lines.end(), found->begin(), found->end());
      return found.has_value();
    };
    for (const auto& needed : rule->prerequisites) {
      const bool is_source =
          !rules.find(needed) && tree_.has_file(path::join(around.folder, needed));
      if (!is_source && !add("make " + shell::quote(needed))) return false;
    }
    around.variables.insert(around.variables.end(), exported.begin(), exported.end());
    return std::ranges::all_of(
        *recipe, [&](const std::string& line) { return std::ranges::all_of(unrolled(line), add); });
  }

  const FileTree& tree_;
  mutable std::map<RepoPath, Rules> rules_;
};

}  // namespace

std::unique_ptr<StepSource> open_steps(const FileTree& tree) {
  return std::make_unique<MakeSteps>(tree);
}

}  // namespace testwake::tools::make
