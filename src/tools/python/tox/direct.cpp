#include "direct.hpp"

#include <fmt/format.h>

#include "../command.hpp"
#include "../pytest_call.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python::tox {
namespace {

Strings words_of(const Step& step, const Site& site) {
  Strings words = site.launcher;
  for (const auto& word : step.words) {
    if (word == kArguments) {
      words.insert(words.end(), site.arguments.begin(), site.arguments.end());
    } else {
      words.push_back(site.fill_in(word));
    }
  }
  if (!site.launcher.empty()) return words;
  // A program on PATH may belong to another Python.
  if (text::is_one_of(words.front(), {"pytest", "py.test", "coverage"})) {
    if (words.front() == "py.test") words.front() = "pytest";
    words.insert(words.begin(), {"python3", "-m"});
  }
  if (words.front() == "python") words.front() = "python3";
  return words;
}

std::string chain_of(const std::vector<Step>& steps, const Site& site) {
  Strings lines;
  for (const auto& step : steps) {
    if (step.installs()) continue;
    const std::string line = line_of(words_of(step, site));
    lines.push_back(step.may_fail ? fmt::format("{{ {} || true; }}", line) : line);
  }
  return text::join(lines, " && ");
}

bool add_uv_options(const Distribution& package, const TestEnvironment& environment,
                    Strings& words) {
  const Requirement* pytest = package.requirements.find("pytest");
  const auto usual = shell::commands(pytest == nullptr ? "" : pytest->option);
  if (!usual.empty() && environment.extras.empty() && environment.groups.empty())
    words.insert(words.end(), usual.front().begin(), usual.front().end());
  for (const auto& extra : environment.extras) words.insert(words.end(), {"--extra", extra});
  for (const auto& group : environment.groups) words.insert(words.end(), {"--group", group});
  for (const auto& line : environment.requirements) {
    const Requirement* own = package.requirements.find(line);
    const bool is_provided = own != nullptr && !package.requirements.is_from_a_file(*own) &&
                             (own->option.empty() || own == pytest);
    if (is_provided) continue;
    if (line.starts_with('-') || line.find_first_of("/{\x01") != std::string::npos ||
        line.starts_with('.')) {
      return false;
    }
    words.insert(words.end(), {"--with", line});
  }
  return true;
}

}  // namespace

std::string Site::fill_in(std::string_view word) const {
  return text::replace_all(
      text::replace_all(text::replace_all(word, kRoot, root), kScratch, scratch), kArguments,
      line_of(arguments));
}

Strings launcher_for(const FileTree& tree, const Distribution& package, const Distribution& root,
                     const TestEnvironment& environment) {
  const std::string manager = manager_of(tree, root);
  if (manager.empty() || environment.has_own_python) return {};
  Strings words{manager, "run"};
  if (manager == "uv") return add_uv_options(package, environment, words) ? words : Strings();
  const Requirements wanted = environment.read_requirements(tree);
  const auto is_provided = [&](const Requirement& each) {
    const Requirement* own = package.requirements.find(each.name);
    return each.name == manager || (own != nullptr && !package.requirements.is_from_a_file(*own));
  };
  return std::ranges::all_of(wanted.all(), is_provided) ? words : Strings();
}

std::string direct_line(const TestEnvironment& environment, const Site& site) {
  std::vector<Step> steps = environment.steps;
  const auto runner = std::find_if(steps.rbegin(), steps.rend(), std::mem_fn(&Step::runs_tests));
  if (!environment.takes_arguments() && runner != steps.rend())
    runner->words.emplace_back(kArguments);
  std::string line = chain_of(steps, site);
  const std::string last = chain_of(environment.last_steps, site);
  if (last.empty()) return line;
  return fmt::format("( {}; status=$?; {} && exit $status )", line, last);
}

std::optional<std::string> plain_line(const Config& config, const TestEnvironment& environment,
                                      const Strings& launcher) {
  std::vector<Step> steps = environment.steps;
  std::erase_if(steps, std::mem_fn(&Step::installs));
  if (!environment.is_certain || environment.varies || environment.folder != config.folder ||
      steps.size() != 1 || !environment.last_steps.empty() || steps.front().may_fail ||
      !PytestCall::read(steps.front().words)) {
    return std::nullopt;
  }
  const Site site{.root = ".", .scratch = std::string(kScratch), .launcher = launcher};
  Strings words;
  for (const auto& [name, value] : environment.variables) {
    // A test may change its folder, so a relative path would not do.
    if (text::has(value, kRoot)) return std::nullopt;
    words.push_back(fmt::format("{}={}", name, value));
  }
  std::ranges::copy(words_of(steps.front(), site), std::back_inserter(words));
  std::string line = line_of(words);
  if (text::has(line, kScratch)) return std::nullopt;
  return line;
}

}  // namespace testwake::tools::python::tox
