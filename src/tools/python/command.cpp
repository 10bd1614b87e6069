#include "command.hpp"

#include <fmt/core.h>

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

// Beyond this, running nested tests twice is better than a line that no one can read.
constexpr size_t kMostIgnored = 200;

bool has(const FileTree& tree, std::string_view folder, std::string_view name) {
  return tree.has_file(path::join(folder, name));
}

bool asks_for_pytest(const FileTree& tree, const Distribution& package) {
  return package.configures_pytest || package.requirements.find("pytest") != nullptr ||
         has(tree, package.path, "conftest.py");
}

bool is_plain_unittest(const FileTree& tree, const FileEntry& file) {
  static const Pattern unittest(R"((?m)^class \w+\(.*TestCase\b)");
  static const Pattern pytest(R"((?m)pytest|^(?:async )?def test|^class Test\w*(?:\(\))?:)");
  if (!path::name(file.path).starts_with("test")) return false;
  if (has(tree, path::parent(file.path), "conftest.py")) return false;
  const std::string source = read_source(tree, file).value_or("");
  return unittest.found_in(source) && !pytest.found_in(source);
}

// unittest passes over a folder with no __init__.py in silence, so it must reach every file.
std::optional<std::string> unittest_arguments(const FileTree& tree, const Suite& suite) {
  const RepoPath& home = suite.package.path;
  std::string_view start = path::parent(suite.files.front()->path);
  for (const auto* file : suite.files) {
    if (!is_plain_unittest(tree, *file)) return std::nullopt;
    while (!path::within(file->path, start)) start = path::parent(start);
  }
  if (has(tree, home, "manage.py")) return "manage.py test";
  for (const auto* file : suite.files) {
    for (auto step = path::parent(file->path); step != start; step = path::parent(step)) {
      if (!has(tree, step, "__init__.py")) return std::nullopt;
    }
  }
  if (start == home) return "-m unittest discover";
  auto top = start;
  while (top != home && has(tree, top, "__init__.py")) top = path::parent(top);
  const auto word = [&](std::string_view folder) {
    return shell::quote(path::display(path::relative(folder, home)));
  };
  return fmt::format("-m unittest discover -s {}{}", word(start),
                     top == start ? "" : " -t " + word(top));
}

std::string pytest_arguments(const Suite& suite) {
  const Distribution& package = suite.package;
  std::string arguments;
  if (package.test_paths.empty() && suite.nested.size() <= kMostIgnored) {
    for (const auto& folder : suite.nested) {
      arguments += " --ignore=" + shell::quote(path::relative(folder, package.path));
    }
  }
  if (!package.test_patterns.empty()) return arguments;
  // pytest collects a file such as tests.py only if its name is given.
  const auto has_usual_name = [](const FileEntry* file) { return has_pytest_name(file->path); };
  if (std::none_of(suite.files.begin(), suite.files.end(), has_usual_name)) {
    for (const auto* file : suite.files) {
      arguments += " " + shell::quote("./" + path::relative(file->path, package.path));
    }
  }
  return arguments;
}

}  // namespace

std::string manager_of(const FileTree& tree, const Distribution& root) {
  for (std::string manager : {"uv", "poetry", "pdm"}) {
    if (has(tree, root.path, manager + ".lock")) return manager;
  }
  if (root.tool("uv").is_map()) return "uv";
  if (root.tool("poetry").is_map()) return "poetry";
  return root.tool("pdm").has("dev-dependencies") ? "pdm" : "";
}

std::string own_script(const Distribution& package, std::string_view manager) {
  if (package.tool("pdm")["scripts"].has("test")) return "pdm run test";
  if (!manager.empty()) return "";
  const Node& environments = package.tool("hatch")["envs"];
  if (environments["default"]["scripts"].has("test")) return "hatch run test";
  for (const auto* script : {"test", "run"}) {
    if (environments["test"]["scripts"].has(script))
      return fmt::format("hatch run test:{}", script);
  }
  return environments.has("hatch-test") ? "hatch test" : "";
}

std::string pytest_program(const Suite& suite, const std::string& manager) {
  if (manager.empty()) return "python3 -m pytest";
  if (manager != "uv") return manager + " run pytest";
  const Requirements& requirements = suite.package.requirements;
  const Requirement* pytest = requirements.find("pytest");
  const std::string option =
      pytest == nullptr || requirements.is_from_a_file(*pytest) ? "--with pytest" : pytest->option;
  return fmt::format("uv run {}{}pytest", option, option.empty() ? "" : " ");
}

bool has_pytest_name(std::string_view file) {
  return file.ends_with("_test.py") || path::name(file).starts_with("test_");
}

std::string test_line(const FileTree& tree, const Suite& suite) {
  const std::string manager = manager_of(tree, suite.root);
  if (std::string script = own_script(suite.package, manager); !script.empty()) return script;
  if (!suite.files.empty() && !asks_for_pytest(tree, suite.package) &&
      !asks_for_pytest(tree, suite.root)) {
    if (const auto arguments = unittest_arguments(tree, suite)) {
      return (manager.empty() ? "python3 " : manager + " run python ") + *arguments;
    }
  }
  return pytest_program(suite, manager) + pytest_arguments(suite);
}

}  // namespace testwake::tools::python
