// Which runners a command may start. A wrong guess costs nothing: an adapter acts only once its
// runner has really started.
#include <set>

#include "adapter.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::runners {
namespace {

constexpr size_t kMostScripts = 64;
constexpr std::uint64_t kLargestScript = 256U << 10U;

// The files in which a task runner keeps its commands.
Strings task_files_of(std::string_view program) {
  if (text::is_one_of(program, {"make", "gmake"})) return {"GNUmakefile", "makefile", "Makefile"};
  if (program == "just") return {"justfile", "Justfile", ".justfile"};
  if (program == "task") return {"Taskfile.yml", "Taskfile.yaml"};
  if (program == "nox") return {"noxfile.py"};
  if (program == "tox") return {"tox.ini", "tox.toml", "pyproject.toml"};
  if (text::is_one_of(program, {"hatch", "pdm", "poe", "pixi"})) return {"pyproject.toml"};
  return {};
}

class ScriptTrail {
 public:
  ScriptTrail(const std::string& line, const std::string& folder, const std::string& root)
      : scripts_{line} {
    const std::string inside = path::any_file_in(folder);
    for (const auto above : path::ancestors(inside)) {
      if (path::within(above, root)) folders_.emplace_back(above);
    }
    for (size_t at = 0; at < scripts_.size() && at < kMostScripts; ++at) {
      for (const auto& words : shell::commands(scripts_[at])) follow(words);
    }
  }

  bool shows(std::string_view signs) const {
    const Pattern pattern(signs);
    return std::any_of(scripts_.begin(), scripts_.end(),
                       [&](const std::string& script) { return pattern.found_in(script); });
  }

 private:
  void follow(const Strings& words) {
    const auto change = std::find(words.begin(), words.end(), "-C");
    const std::string folder = words.end() - change > 1 ? *(change + 1) : "";
    for (const auto& word : words) {
      for (const auto& name : task_files_of(path::name(word))) add_file(path::join(folder, name));
      if (text::is_one_of(path::name(word), {"npm", "pnpm", "yarn", "bun", "run-s", "npm-run-all"}))
        add_package_scripts(words);
      const bool names_script =
          text::is_one_of(path::extension(word), {".sh", ".bash", ".js", ".mjs", ".cjs", ".py"}) ||
          (text::has(word, "/") && path::extension(word).empty());
      if (names_script) add_file(word);
    }
  }

  void add_file(const std::string& name) {
    for (const auto& folder : folders_) {
      const std::string file = path::join(folder, name);
      const auto stamp = files::stamp(file);
      if (!stamp || !S_ISREG(stamp->mode)) continue;
      if (stamp->size <= kLargestScript && seen_.insert(file).second)
        scripts_.push_back(files::read(file).value_or(""));
      return;
    }
  }

  void add_package_scripts(const Strings& words) {
    for (const auto& folder : folders_) {
      const auto manifest = files::read(path::join(folder, "package.json"));
      if (!manifest) continue;
      try {
        const auto document = formats::read_json(text::without_bom(*manifest), "");
        for (const auto& word : words) {
          const std::string& script = document["scripts"][word == "t" ? "test" : word].text();
          if (!script.empty() && seen_.insert(script).second) scripts_.push_back(script);
        }
      } catch (const Error&) {
        return;
      }
    }
  }

  Strings scripts_;
  // Nearest first.
  Strings folders_;
  std::set<std::string> seen_;
};

}  // namespace

Recognition recognise(const std::string& line, const std::string& folder, const std::string& root) {
  const ScriptTrail trail(line, folder, root);
  Recognition found{.unsupported_reason = "its command starts no runner that testwake can narrow"};
  for (const auto& adapter : adapters()) {
    if (!trail.shows(adapter.signs)) continue;
    if (adapter.unsupported_reason.empty()) {
      found.adapters.emplace_back(adapter.name);
    } else {
      found.unsupported_reason = adapter.unsupported_reason;
      found.is_one_unit = true;
    }
  }
  return found.adapters.empty() ? found : Recognition{found.adapters};
}

}  // namespace testwake::runners
