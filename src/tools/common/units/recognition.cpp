// Which runners a command may start. A wrong guess costs nothing: an adapter acts only once its
// runner has really started.
#include <set>

#include "adapter.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools {
namespace {

constexpr size_t kMostScripts = 64;
constexpr std::uint64_t kLargestScript = 256U << 10U;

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
      const auto extension = path::extension(word);
      if (text::is_one_of(extension, {".sh", ".bash"}) ||
          (text::has(word, "/") && extension.empty()))
        add_file(word);
    }
    for (const Tool& tool : all_tools()) follow(tool.scripts, words, folder);
  }

  void follow(const Scripts& known, const Strings& words, const std::string& folder) {
    for (const auto& word : words) {
      if (contains(known.extensions, path::extension(word))) add_file(word);
      for (const auto& [programs, names] : known.task_files) {
        if (!contains(programs, path::name(word))) continue;
        for (const auto name : names) add_file(path::join(folder, name));
      }
    }
    if (known.named_by == nullptr) return;
    for (auto& script : known.named_by(words, folders_)) {
      if (seen_.insert(script).second) scripts_.push_back(std::move(script));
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

  Strings scripts_;
  // Nearest first.
  Strings folders_;
  std::set<std::string> seen_;
};

}  // namespace

Recognition recognise(const std::string& line, const std::string& folder, const std::string& root) {
  const ScriptTrail trail(line, folder, root);
  Recognition found{.unsupported_reason = "its command starts no runner that testwake can narrow"};
  bool joins_runs = true;
  for (const auto& adapter : adapters()) {
    if (!trail.shows(adapter.signs)) continue;
    if (adapter.unsupported_reason.empty()) {
      found.adapters.emplace_back(adapter.name);
      joins_runs &= adapter.joins_runs;
    } else {
      found.unsupported_reason = adapter.unsupported_reason;
      found.is_one_unit = true;
    }
  }
  return found.adapters.empty() ? found
                                : Recognition{.adapters = found.adapters, .joins_runs = joins_runs};
}

}  // namespace testwake::tools
