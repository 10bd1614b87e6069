#include "environment.hpp"

#include <set>

#include "../command.hpp"
#include "factors.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python::tox {
namespace {

const Pattern& installer() {
  static const Pattern pattern(
      R"(\b(?:pip3?|poetry|pdm|pipenv|flit|uv|setup\.py|maturin)(?: -\S+)* (?:install|sync|develop)\b)");
  return pattern;
}

// Fills in tox's `{...}`. What it does not know stays as written, and makes the result uncertain.
class Substitution {
 public:
  Substitution(const Config& config, const Environment& outside, TestEnvironment& made)
      : config_(config), outside_(outside), made_(made) {}

  bool is_certain = true;

  std::string value_of(std::string_view key) {
    const auto setting = config_.find(made_.name, key);
    return setting ? expand(setting->value) : "";
  }

  std::map<std::string, std::string> variables() {
    static const Pattern marker(R"(; *(?:sys_platform|os_name|platform_|python_))");
    std::map<std::string, std::string> found;
    for (const auto& [name, written] : written_variables()) {
      if (marker.found_in(written)) is_certain = false;
      found[name] = variable(name, "");
    }
    return found;
  }

 private:
  // References may form a loop, or double at each step.
  static constexpr size_t kMostSteps = 2000;
  static constexpr size_t kDeepest = 40;
  static constexpr size_t kLongestValue = 1U << 20U;

  std::string expand(std::string_view written) {
    std::string result;
    if (depth_ > kDeepest) return unknown("");
    ++depth_;
    for (size_t at = 0; at < written.size(); ++at) {
      if (written[at] == '\\' && written.substr(at + 1).find_first_of("{}[]:") == 0) {
        result += written[++at];
      } else if (written[at] != '{') {
        result += written[at];
      } else if (const size_t end = closing_brace(written, at);
                 end == written.size() || ++steps_ > kMostSteps || result.size() > kLongestValue) {
        result += unknown("");
        break;
      } else {
        const auto inside = written.substr(at + 1, end - at - 1);
        // The environment's programs are on its PATH.
        const bool is_on_path = text::replace_all(inside, "_", "") == "envbindir" &&
                                written.substr(end).starts_with("}/");
        if (!is_on_path) result += replacement(inside);
        at = is_on_path ? end + 1 : end;
      }
    }
    --depth_;
    return result;
  }

  static size_t closing_brace(std::string_view written, size_t at) {
    for (size_t open = 0; at < written.size(); ++at) {
      if (written[at] == '{') ++open;
      if (written[at] == '}' && --open == 0) break;
    }
    return at;
  }

  std::string unknown(std::string_view inside) {
    is_certain = false;
    return "{" + std::string(inside) + "}";
  }

  std::string replacement(std::string_view inside) {
    static const Pattern reference(R"(^\[([^\]]+)\]([\w-]+)$)");
    if (inside == "/" || inside == ":") return std::string(inside);
    if (const auto match = reference.first(inside)) return referenced((*match)[1], (*match)[2]);
    const auto [kind, rest] = at_colon(inside);
    if (kind == "posargs") return arguments(expand(rest));
    if (kind == "tty") return expand(at_colon(rest).second);
    if (kind == "env") return variable(expand(at_colon(rest).first), at_colon(rest).second);
    const std::string name = text::replace_all(inside, "_", "");
    if (name == "toxinidir" || name == "toxroot") return std::string(kRoot);
    if (name == "envname") return made_.name;
    if (name == "envpython") return "python";
    if (text::is_one_of(name, {"envtmpdir", "envlogdir", "toxworkdir", "workdir", "tempdir"}))
      return std::string(kScratch);
    return unknown(inside);
  }

  static std::pair<std::string_view, std::string_view> at_colon(std::string_view written) {
    const size_t colon = written.find(':');
    if (colon == std::string_view::npos) return {written, ""};
    return {written.substr(0, colon), written.substr(colon + 1)};
  }

  std::string arguments(const std::string& usual) {
    const auto words = shell::commands(usual);
    if (made_.default_arguments.empty() && !words.empty()) made_.default_arguments = words.front();
    return usual + " " + std::string(kArguments);
  }

  std::optional<Setting> setting_in(std::string_view section, std::string_view key) const {
    auto found = config_.in_section(section, key, made_.name);
    if (found || !section.starts_with("testenv:")) return found;
    return config_.find(section.substr(section.find(':') + 1), key);
  }

  std::string referenced(std::string_view section, std::string_view key) {
    if (const auto found = setting_in(section, key)) return expand(found->value);
    // A section whose lines are all for other environments gives nothing.
    return config_.is_set(section, key) ? "" : unknown(key);
  }

  // A variable that names itself means the one from outside.
  std::string variable(const std::string& name, std::string_view usual) {
    const auto own = written_variables().find(name);
    if (own == written_variables().end() || !open_variables_.insert(name).second) {
      made_.varies = true;
      return outside_.all().contains(name) ? outside_.get(name) : expand(usual);
    }
    std::string value = expand(own->second);
    open_variables_.erase(name);
    return value;
  }

  const std::map<std::string, std::string>& written_variables() {
    if (!written_variables_) {
      written_variables_.emplace();
      add_variables(config_.find(made_.name, "set_env").value_or(Setting()).value, 0);
    }
    return *written_variables_;
  }

  void add_variables(std::string_view value, size_t depth) {
    static const Pattern reference(R"(^\{\[([^\]]+)\]([\w-]+)\}$)");
    static const Pattern assignment(R"(^([A-Za-z_]\w*) *= *(.*)$)");
    for (const auto line : text::split(value, '\n')) {
      const auto other = reference.first(line);
      if (const auto match = assignment.first(line)) {
        (*written_variables_)[std::string((*match)[1])] = (*match)[2];
      } else if (other && depth < kDeepest && ++steps_ < kMostSteps) {
        add_variables(setting_in((*other)[1], (*other)[2]).value_or(Setting()).value, depth + 1);
      } else {
        is_certain = false;
      }
    }
  }

  const Config& config_;
  const Environment& outside_;
  TestEnvironment& made_;
  std::optional<std::map<std::string, std::string>> written_variables_;
  std::set<std::string> open_variables_;
  size_t steps_ = 0;
  size_t depth_ = 0;
};

// tox starts no shell, so `>` and `;` are ordinary words to it.
void add_steps(std::string_view value, std::vector<Step>& steps, bool& is_certain) {
  static const Pattern quoted(R"re("[^"]*"|'[^']*')re");
  static const Pattern shell_syntax(R"([<>|&;()`#])");
  for (const auto line : text::split(value, '\n')) {
    const auto commands = shell::commands(line);
    if (commands.empty()) continue;
    Step step{commands.front()};
    std::string& first = step.words.front();
    step.may_fail = first.starts_with('-');
    if (step.may_fail) first.erase(0, 1);
    if (first.empty()) step.words.erase(step.words.begin());
    if (step.words.empty()) continue;
    if (step.words.front().starts_with(kArguments) || step.words.front().starts_with('!') ||
        (!step.installs() && shell_syntax.found_in(quoted.replace(std::string(line), "")))) {
      is_certain = false;
    }
    // The old spelling of `{posargs}`.
    std::replace(step.words.begin(), step.words.end(), std::string("[]"), std::string(kArguments));
    steps.push_back(std::move(step));
  }
}

Strings items_of(const std::string& list) {
  const std::string spaced = text::replace_all(list, ",", " ");
  const auto words = text::words(spaced);
  return {words.begin(), words.end()};
}

bool is_true(std::string_view value) {
  return text::is_one_of(text::lower(value), {"true", "yes", "on", "1"});
}

// pip's arguments, as the lines of a requirements file.
void add_installed_by(const Step& step, Strings& requirements) {
  const auto start = std::find(step.words.begin(), step.words.end(), "install");
  for (auto word = start; word != step.words.end(); ++word) {
    if (word == start || word->starts_with('-')) continue;
    const bool has_option = text::is_one_of(*(word - 1), {"-r", "-c", "-e", "--editable"});
    requirements.push_back(has_option ? *(word - 1) + " " + *word : *word);
  }
}

}  // namespace

bool Step::installs() const { return installer().found_in(text::join(words, " ")); }

bool Step::runs_tests() const {
  static const Pattern runner(kTestSigns);
  static const Pattern named(
      R"((?i)^(?:(?:\S*python\S*|sh|bash|make|coverage run)(?: -\S+)* )?\S*test[^/\s]*(?: |$))");
  const std::string line = text::join(words, " ");
  return !installs() && (runner.found_in(line) || named.found_in(line));
}

bool Step::takes_arguments() const {
  return std::any_of(words.begin(), words.end(),
                     [](const std::string& word) { return text::has(word, kArguments); });
}

TestEnvironment TestEnvironment::read(const FileTree& tree, const Config& config,
                                      const std::string& name, const Environment& outside) {
  TestEnvironment made{.name = name};
  made.origin = {config.file, config.find(name, "commands").value_or(Setting()).line};
  Substitution values(config, outside, made);
  for (const std::string_view key : {"commands", "commands_pre", "commands_post"}) {
    std::vector<Step> steps;
    add_steps(values.value_of(key), steps, made.is_certain);
    auto& all = key == "commands_post" ? made.last_steps : made.steps;
    all.insert(all.begin(), steps.begin(), steps.end());
  }
  made.variables = values.variables();
  const auto folder = place_of(tree, config, config.folder, values.value_of("change_dir"));
  const bool is_there = folder && (*folder == config.folder || tree.has_folder(*folder));
  made.folder = is_there ? *folder : config.folder;
  made.is_certain = made.is_certain && values.is_certain && is_there;

  const std::string deps = values.value_of("deps");
  for (const auto line : text::split(deps, '\n')) made.requirements.emplace_back(text::trim(line));
  made.extras = items_of(values.value_of("extras"));
  made.groups = items_of(values.value_of("dependency_groups"));
  const auto is_on = [&](std::string_view key) {
    return is_true(config.in_section("tox", key, name).value_or(Setting()).value);
  };
  made.installs_package = !is_on("skipsdist") && !is_on("no_package") &&
                          !is_true(values.value_of("skip_install")) &&
                          values.value_of("package") != "skip";
  made.installs_package = made.installs_package || is_true(values.value_of("use_develop"));
  made.is_off =
      is_true(values.value_of("ignore_outcome")) || is_other_platform(values.value_of("platform"));
  made.has_own_python = !text::is_one_of(values.value_of("base_python"), {"", "python3", "python"});

  const Strings externals = items_of(values.value_of("allowlist_externals") + " " +
                                     values.value_of("whitelist_externals"));
  for (const auto& step : made.steps) {
    const auto is_its_program = [&](const std::string& allowed) {
      return !text::has(step.words.front(), "python") && !text::has(step.words.front(), "pytest") &&
             wildcard_matches(allowed, step.words.front());
    };
    made.uses_external = made.uses_external || std::ranges::any_of(externals, is_its_program);
    if (!step.installs()) continue;
    add_installed_by(step, made.requirements);
    // Such a step cannot be left out, and outside tox it would change the user's own packages.
    if (text::is_one_of(path::name(step.words.front()), {"sh", "bash"})) made.is_certain = false;
  }
  return made;
}

bool TestEnvironment::has_test_name() const {
  static const Pattern test_name(
      R"((?:^|[-_])(?:\w*tests?|unit|integration|functional|e2e|smoke|acceptance|regression)(?:[-_]|$))");
  return test_name.found_in(text::replace_all(name, "latest", ""));
}

bool TestEnvironment::runs_tests() const {
  static const Pattern other_check(
      R"(\b(?:flake8|pylint|mypy|pyright|ty|ruff|black|isort|pre-commit|sphinx\S*|mkdocs|twine)"
      R"(|bandit|codespell|pycodestyle|check-manifest|build|coverage (?:[^r]|report)\w*)\b)");
  if (is_off) return false;
  if (std::any_of(steps.begin(), steps.end(), std::mem_fn(&Step::runs_tests))) return true;
  // An unknown program is taken for a runner where the name suggests one.
  return (!interpreter_of(name).empty() || has_test_name()) &&
         std::any_of(steps.begin(), steps.end(), [](const Step& step) {
           return !step.installs() && !other_check.found_in(text::join(step.words, " "));
         });
}

bool TestEnvironment::takes_arguments() const {
  return std::any_of(steps.begin(), steps.end(), std::mem_fn(&Step::takes_arguments));
}

Requirements TestEnvironment::read_requirements(const FileTree& tree) const {
  Requirements found(tree, RepoPath(path::parent(origin.file)));
  std::string unreported;
  for (const auto& line : requirements)
    found.add_line(text::replace_all(line, kRoot, "."), {{origin.file}, true}, unreported);
  return found;
}

std::optional<RepoPath> place_of(const FileTree& tree, const Config& config, std::string_view from,
                                 std::string_view word) {
  if (text::has(word, kScratch) || text::has(word, "{")) return std::nullopt;
  if (!word.starts_with(kRoot)) return word.empty() ? RepoPath(from) : tree.resolve(from, word);
  return tree.resolve(config.folder, "." + std::string(word.substr(kRoot.size())));
}

}  // namespace testwake::tools::python::tox
