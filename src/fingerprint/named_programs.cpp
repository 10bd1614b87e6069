#include "named_programs.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/limits.hpp"
#include "testwake/tools/programs.hpp"

namespace testwake::fingerprint {
namespace {

// Any word may be a program: wrappers such as `timeout` and `xargs` are too many to list.
class Namer {
 public:
  Namer(const Command& command, const FileTree& tree, const Environment& environment, bool built)
      : start_(command.folder),
        folder_(command.folder),
        tree_(tree),
        environment_(environment),
        built_(built) {}

  Strings run(std::string_view line) && {
    read_line(line, 0);
    return std::move(names_);
  }

 private:
  std::string expanded(std::string word) const {
    static const Pattern variable(R"(\$(?:\{(\w+)\}|(\w+)))");
    if (word.starts_with("~/")) word.replace(0, 1, "$HOME");
    if (!text::has(word, "$")) return word;
    std::string done;
    std::string_view rest = word;
    while (const auto match = variable.first(rest)) {
      const auto name = (*match)[1].empty() ? (*match)[2] : (*match)[1];
      const auto start = static_cast<size_t>(match->front().data() - rest.data());
      done.append(rest.substr(0, start)).append(name == "PWD" ? "." : environment_.get(name));
      rest.remove_prefix(start + match->front().size());
    }
    return done.append(rest);
  }

  void read_line(std::string_view line, int depth) {
    constexpr int kDeepest = 3;
    for (const auto& words : shell::commands(line)) {
      const Strings bare = shell::without_prefixes(words);
      if (bare.size() == 2 && bare.front() == "cd") {
        folder_ = path::join(folder_, expanded(bare.back()));
        continue;
      }
      for (const auto& written : words) {
        const std::string word = expanded(written);
        if (written.starts_with("PATH=")) {
          for (const auto place :
               text::split(std::string_view(word).substr(word.find('=') + 1), ':'))
            search_.emplace_back(place);
        } else if (word.find_first_of(" (`;") != std::string::npos && depth < kDeepest) {
          read_line(word, depth + 1);
        }
        read_word(word);
      }
      // An earlier step may build what a later one runs.
      built_ |= !bare.empty() && depth == 0;
    }
  }

  void read_word(const std::string& word) {
    if (word.empty() || word.starts_with('-') || text::has(word, "=")) return;
    for (const auto& [program, file] : tools::program_rules().recipe_files) {
      if (word == program) read_script(path::join(folder_, file));
    }
    if (word.ends_with(".sh") || text::has(word, "/")) read_script(path::join(folder_, word));
    if (text::has(word, "/")) return add_path(word);
    names_.push_back(word);
    for (const auto& place : search_) {
      if (!text::has(':' + environment_.get("PATH") + ':', ':' + place + ':'))
        add_path(text::join({place, word}, "/"));
    }
  }

  void add_path(const std::string& word) {
    const std::string place = path::join(folder_, word);
    if (place.starts_with('/')) return names_.push_back(place);
    const tools::KnownProgram* known = tools::known_program(path::name(place));
    if (!built_ || tree_.has_file(place) || (known != nullptr && known->is_never_built)) {
      names_.push_back("./" + path::relative(place, start_));
    }
  }

  // An executable past the limit is a compiled program, which names no tools.
  std::string script_text(const FileEntry& entry) const {
    try {
      return tree_.bytes(entry);
    } catch (const TooLarge&) {
      return "";
    }
  }

  void read_script(const RepoPath& script) {
    const FileEntry* entry = tree_.find(script);
    const bool is_script =
        entry != nullptr &&
        (entry->kind == FileKind::Executable || script.ends_with(".sh") ||
         std::ranges::any_of(tools::program_rules().recipe_files,
                             [&](const auto& each) { return script.ends_with(each.second); }));
    if (!is_script) return;
    for (const auto& words : shell::commands(script_text(*entry))) {
      for (std::string_view word : words) {
        word.remove_prefix(word.starts_with('@') ? 1 : 0);
        if (tools::known_program(word) != nullptr) names_.emplace_back(word);
      }
    }
  }

  const RepoPath& start_;
  std::string folder_;
  const FileTree& tree_;
  const Environment& environment_;
  bool built_;
  // Folders that the line itself puts on PATH.
  Strings search_;
  Strings names_;
};

}  // namespace

Strings named_programs(const Command& command, const FileTree& tree, const Environment& environment,
                       bool built) {
  return Namer(command, tree, environment, built).run(command.line);
}

}  // namespace testwake::fingerprint
