#include "mod_file.hpp"

#include <fmt/format.h>

#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/manifest.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::go {
namespace {

Strings tokens_of(std::string_view line) {
  static const Pattern token(
      R"(//.*|"(?:[^"\\]|\\.)*"|`[^`]*`|[()]|=>|(?:[^\s()/=]|/[^\s()/])+/?|\S)");
  Strings tokens;
  for (const auto& match : token.all(line)) {
    const std::string_view word = match[0];
    if (word.starts_with("//")) break;
    const bool is_quoted = word.size() > 1 && (word[0] == '"' || word[0] == '`');
    tokens.emplace_back(is_quoted ? word.substr(1, word.size() - 2) : word);
  }
  return tokens;
}

class Reader {
 public:
  Reader(const FileTree& tree, const RepoPath& folder, std::string_view name)
      : tree_(tree), origin_{path::join(folder, name)}, file_{.folder = folder} {}

  ModFile run() && {
    const std::string content = read_script(tree_, origin_.file, file_.problem);
    for (const auto line : text::lines(content)) {
      ++origin_.line;
      if (Strings tokens = tokens_of(line); !tokens.empty()) take_line(std::move(tokens));
    }
    if (!block_.empty()) fail(fmt::format("the '{}' block is not closed", block_));
    origin_.line = 1;
    if (origin_.file.ends_with(".mod") && file_.module.empty()) fail("there is no 'module' line");
    return std::move(file_);
  }

 private:
  void take_line(Strings tokens) {
    if (!block_.empty() && tokens[0] == ")") {
      block_.clear();
    } else if (!block_.empty()) {
      take_directive(block_, tokens);
    } else if (tokens.size() > 1 && tokens[1] == "(") {
      if (tokens.back() != ")") block_ = tokens[0];
      if (tokens.size() > 3) take_directive(tokens[0], {tokens.begin() + 2, tokens.end() - 1});
    } else {
      take_directive(tokens[0], {tokens.begin() + 1, tokens.end()});
    }
  }

  void take_directive(const std::string& verb, const Strings& words) {
    static const Pattern old_version(R"(^1\.(?:\d|1[0-6])(?:\.|$))");
    if (verb == "module" && words.size() == 1) {
      file_.module = words[0];
    } else if (verb == "go" && words.size() == 1) {
      file_.lists_indirect = !old_version.found_in(words[0]);
    } else if (verb == "require" && words.size() == 2 && words[1].starts_with('v')) {
      file_.requirements.push_back({words[0], origin_});
    } else if (verb == "use" && words.size() == 1) {
      if (const auto folder = locate(words[0])) use(*folder);
    } else if (verb == "replace" && words.size() > 2 && contains(words, "=>")) {
      // A module is followed by its version; a folder is not.
      const auto folder = words[words.size() - 2] == "=>" ? locate(words.back()) : std::nullopt;
      if (folder) file_.replacements.push_back({words[0], *folder, origin_});
    } else if (!text::is_one_of(verb,
                                {"toolchain", "godebug", "exclude", "retract", "tool", "ignore"})) {
      fail(fmt::format("cannot read this '{:.40}' line", verb));
    }
  }

  void use(const RepoPath& folder) {
    file_.uses.push_back(folder);
    if (const RepoPath manifest = path::join(folder, "go.mod"); is_gone(tree_, manifest))
      keep_first(file_.problem, gone_member(origin_, manifest));
  }

  std::optional<RepoPath> locate(std::string_view written) const {
    const auto folder = tree_.resolve(file_.folder, text::replace_all(written, "\\", "/"));
    return folder ? tree_.follow_links(*folder) : folder;
  }

  void fail(std::string_view cause) {
    keep_first(file_.problem, fmt::format("{}: {}", origin_.describe(), cause));
  }

  const FileTree& tree_;
  Origin origin_;
  ModFile file_;
  // The verb of the open block.
  std::string block_;
};

}  // namespace

ModFile read_mod_file(const FileTree& tree, const RepoPath& folder, std::string_view name) {
  return Reader(tree, folder, name).run();
}

}  // namespace testwake::tools::go
