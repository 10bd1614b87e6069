#include "suite.hpp"

#include <fmt/format.h>

#include "../pytest_call.hpp"
#include "factors.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python::tox {
namespace {

bool is_usual_cpython(std::string_view interpreter) {
  static const Pattern cpython(R"(^(?:py|cpython)?(?:3[\d.]*)?$)");
  return cpython.found_in(interpreter);
}

// In the order of their first members.
struct Members {
  std::string family;
  Strings names;

  const std::string& representative() const {
    const auto usual = std::find_if(names.rbegin(), names.rend(), [](const std::string& name) {
      return is_usual_cpython(interpreter_of(name));
    });
    return usual == names.rend() ? names.back() : *usual;
  }
};

std::vector<Members> by_family(const Strings& names) {
  std::vector<Members> found;
  std::map<std::string, size_t> positions;
  for (const auto& name : names) {
    const auto [known, is_new] = positions.try_emplace(with_interpreter(name, "py"), found.size());
    if (is_new) found.push_back({known->first});
    found[known->second].names.push_back(name);
  }
  return found;
}

// Against a dependency's unreleased code, which says little about the project's own.
bool is_preview(std::string_view name) {
  static const Pattern preview(R"((?:dev|devel|main|master|nightly|head|git|pre)(?:deps)?(?:-|$))");
  return preview.found_in(name);
}

// Among equals the last comes first, since lists go from old versions to new ones.
std::vector<Family> families_among(const FileTree& tree, const Config& config,
                                   const Strings& names) {
  std::vector<Family> found;
  for (const auto& members : by_family(names)) {
    auto environment = TestEnvironment::read(tree, config, members.representative());
    if (!environment.runs_tests()) continue;
    const auto interpreters = std::ranges::count_if(members.names, [](const std::string& name) {
      return !interpreter_of(name).empty() && is_usual_cpython(interpreter_of(name));
    });
    Target target = Target::of(tree, config, environment);
    found.push_back({members.family, std::move(environment), std::move(target),
                     static_cast<size_t>(interpreters)});
  }
  std::reverse(found.begin(), found.end());
  std::stable_sort(found.begin(), found.end(), [](const Family& left, const Family& right) {
    return std::pair(!is_preview(left.name), left.interpreters) >
           std::pair(!is_preview(right.name), right.interpreters);
  });
  return found;
}

// Benchmarks, and tests that need a service or another interpreter.
bool is_special(const Family& family) {
  const auto interpreter = interpreter_of(family.environment.name);
  if (!interpreter.empty()) return family.interpreters == 0;
  return family.needs_more();
}

// It repeats the chosen run against unreleased code, or with other variables and fewer
// interpreters. A name alone shows nothing: `domain` ends as `djmain` does.
bool is_variant(const Family& family, const Family& chosen) {
  if (family.interpreters == 0 || family.target.places != chosen.target.places) return false;
  const bool is_same_run =
      family.target.calls == chosen.target.calls && chosen.target.has_checks_of(family.target);
  if (!is_preview(family.name) || is_preview(chosen.name))
    return is_same_run && family.interpreters < chosen.interpreters;
  const auto is_unreleased = [](const std::string& line) { return text::has(line, "://"); };
  return is_same_run || std::ranges::any_of(family.environment.requirements, is_unreleased);
}

void add_pytest(const PytestCall& call, Strings& manner) {
  // These change only what is printed or measured, or how fast.
  static const Pattern cosmetic(
      R"(^(?:-[vqsxl]+|-[rn].*|--(?:verbose|quiet|cov|no-cov|junit|tb|color|durations|basetemp)"
      R"(|numprocesses|dist|showlocals|capture|maxfail).*)$)");
  manner.emplace_back("pytest");
  bool is_kept = true;
  for (const auto& option : call.options) {
    if (option.starts_with('-'))
      is_kept = !cosmetic.found_in(option) || text::has(option, "fail-under");
    if (is_kept) manner.push_back(option);
  }
}

bool is_check(const Step& step) {
  static const Pattern bookkeeping(R"(\bcoverage (?:erase|combine|xml|html|json|lcov)\b)");
  return !step.installs() && !step.may_fail && !bookkeeping.found_in(text::join(step.words, " "));
}

bool may_hold_tests(const FileTree& tree, const RepoPath& place) {
  return place.empty() || tree.has_file(place) || tree.has_folder(place);
}

// The words of a step that may name what it tests. A script's arguments may mean anything.
Strings paths_in(const Strings& words, Strings& manner) {
  if (const auto call = PytestCall::read(words)) {
    add_pytest(*call, manner);
    return contains(call->options, "--pyargs") ? Strings() : call->paths;
  }
  manner.insert(manner.end(), words.begin(), words.end());
  auto word = std::find(words.begin(), words.end(), "unittest");
  Strings paths;
  for (; word != words.end(); ++word) {
    if (text::is_one_of(*word, {"unittest", "discover"}) || word->starts_with('-')) continue;
    if (!text::is_one_of(*(word - 1), {"-t", "-p", "-k"})) paths.push_back(*word);
  }
  return paths;
}

}  // namespace

Target Target::of(const FileTree& tree, const Config& config, const TestEnvironment& environment) {
  static const Pattern cosmetic(
      R"(^(?:COVERAGE_|COV_|PIP_|UV_|PYTHON(?:UNBUFFERED|DONTWRITEBYTECODE)|FORCE_COLOR|PY_COLORS))");
  const auto& steps = environment.steps;
  const bool has_known_runner = std::ranges::any_of(steps, std::mem_fn(&Step::runs_tests));
  Target target{.has_named_places = true};
  for (const auto& step : steps) {
    if (has_known_runner ? !step.runs_tests() : step.installs()) {
      if (is_check(step)) target.checks.push_back(text::join(step.words, " "));
      continue;
    }
    Strings words = step.words;
    std::erase(words, kArguments);
    const size_t known = target.places.size();
    for (const auto& word : paths_in(words, target.manner)) {
      const auto place =
          place_of(tree, config, environment.folder, word.substr(0, word.find("::")));
      if (place && may_hold_tests(tree, *place)) target.places.push_back(*place);
      if (text::has(word, "::")) target.manner.push_back(word);
    }
    if (target.places.size() > known) continue;
    target.places.push_back(environment.folder);
    target.has_named_places = false;
  }
  sort_unique(target.places);
  for (const auto& step : environment.last_steps) {
    if (is_check(step)) target.checks.push_back(text::join(step.words, " "));
  }
  sort_unique(target.checks);
  target.calls = target.manner;
  for (const auto& [name, value] : environment.variables) {
    if (!cosmetic.found_in(name))
      target.manner.push_back(
          fmt::format("{}={}", name, text::replace_all(value, environment.name, "")));
  }
  return target;
}

bool Target::runs_unittest() const {
  static const Pattern runner(R"(\bunittest\b|(?:manage\.py|django|django-admin) test\b)");
  return runner.found_in(text::join(manner, " "));
}

bool Target::holds(std::string_view file) const {
  return std::any_of(places.begin(), places.end(),
                     [&](const RepoPath& place) { return path::within(file, place); });
}

bool Target::has_checks_of(const Target& other) const {
  return std::includes(checks.begin(), checks.end(), other.checks.begin(), other.checks.end());
}

bool Target::covers(const Target& other) const {
  if (!has_checks_of(other)) return false;
  // pytest's settings may keep a run without paths from some of its folder.
  if (!has_named_places)
    return manner == other.manner && places == other.places && !other.has_named_places;
  return manner == other.manner && std::all_of(other.places.begin(), other.places.end(),
                                               [&](const RepoPath& place) { return holds(place); });
}

bool Family::needs_more() const {
  static const Pattern service(R"(\b(?:docker|podman|kubectl|vagrant)\b)");
  const auto starts_service = [](const Step& step) {
    return service.found_in(text::join(step.words, " "));
  };
  if (text::has(name, "bench")) return true;
  // Many an ordinary suite starts from a shell script, or makes a folder first.
  return environment.uses_external &&
         (!environment.has_test_name() || std::ranges::any_of(environment.steps, starts_service));
}

Command Family::task(const Config& config) const {
  return {"tox -e " + shell::quote(environment.name), config.folder};
}

Command Family::command(const Config& config) const {
  return {fmt::format("tox {} -e {}", kStrictOption, shell::quote(name)), config.folder};
}

std::vector<Family> test_families(const FileTree& tree, const Config& config) {
  std::vector<Family> listed = families_among(tree, config, config.listed);
  std::vector<Family> others = families_among(tree, config, config.unlisted);
  if (listed.empty()) listed = families_among(tree, config, {"py"});
  if (listed.empty()) std::swap(listed, others);
  std::stable_partition(listed.begin(), listed.end(), std::not_fn(is_special));
  const bool are_all_special = std::all_of(listed.begin(), listed.end(), is_special);

  std::vector<Family> found;
  const auto add = [&](Family& family, bool is_in_suite) {
    for (const auto& earlier : found) {
      if (earlier.target.covers(family.target) && (earlier.is_in_suite || !is_in_suite)) return;
      if (earlier.is_in_suite && is_variant(family, earlier)) is_in_suite = false;
    }
    family.is_in_suite = is_in_suite;
    found.push_back(std::move(family));
  };
  for (auto& family : listed) add(family, are_all_special || !is_special(family));
  for (auto& family : others) add(family, false);
  std::ranges::sort(found, {}, &Family::name);
  return found;
}

TestEnvironment member_for(const FileTree& tree, const Config& config, const std::string& family,
                           const std::string& interpreter, const Environment& outside) {
  const auto read = [&](const std::string& name) {
    return TestEnvironment::read(tree, config, name, outside);
  };
  if (config.has(family)) return read(family);
  Strings all = config.listed;
  all.insert(all.end(), config.unlisted.begin(), config.unlisted.end());
  const auto families = by_family(all);
  const auto own = std::ranges::find(families, family, &Members::family);
  TestEnvironment usual = read(own == families.end() ? family : own->representative());
  const Target wanted = Target::of(tree, config, usual);

  // Its own member comes first. A matrix may pair this Python only with other versions of packages.
  const auto digits = [](std::string_view factor) {
    return text::replace_all(
        factor.starts_with('3') ? fmt::format("py{}", factor) : std::string(factor), ".", "");
  };
  Strings names;
  for (auto name = all.rbegin(); name != all.rend(); ++name) {
    if (digits(interpreter_of(*name)) != interpreter && interpreter_of(*name) != "py3") continue;
    if (with_interpreter(*name, "py") == family && read(*name).runs_tests()) return read(*name);
    if (!is_preview(*name)) names.push_back(*name);
  }
  names.push_back(with_interpreter(family, interpreter));
  for (const auto& name : names) {
    TestEnvironment other = read(name);
    const Target target = Target::of(tree, config, other);
    if (other.runs_tests() && target.covers(wanted) && wanted.covers(target)) return other;
  }
  return usual;
}

}  // namespace testwake::tools::python::tox
