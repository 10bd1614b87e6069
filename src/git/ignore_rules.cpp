#include "testwake/git/ignore_rules.hpp"

#include <algorithm>

#include "ignore_pattern.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/path.hpp"

namespace testwake::git {
namespace {

std::string_view without_trailing_spaces(std::string_view line) {
  size_t end = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\') ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

}  // namespace

IgnoreRules::Chain IgnoreRules::add(Chain outer, std::string folder, std::string_view content) {
  auto made = std::make_shared<IgnoreRules>();
  for (auto line : text::lines(text::without_bom(content))) {
    if (line.starts_with('#')) continue;
    line = without_trailing_spaces(line);
    const bool negated = line.starts_with('!');
    line.remove_prefix(negated ? 1 : 0);
    const bool folders_only = line.ends_with('/');
    line.remove_suffix(folders_only ? 1 : 0);
    const bool anchored = text::has(line, "/");
    if (const auto glob = glob_of_pattern(line.substr(line.starts_with('/') ? 1 : 0)))
      made->rules_.push_back({Glob(*glob, Glob::Braces::Literal), negated, folders_only, anchored});
  }
  if (made->rules_.empty()) return outer;
  std::reverse(made->rules_.begin(), made->rules_.end());
  made->hash_ = quick_hash(content, quick_hash(folder, hash_of(outer)));
  made->outer_ = std::move(outer);
  made->folder_ = std::move(folder);
  return made;
}

bool IgnoreRules::ignores(const Chain& chain, std::string_view path, bool is_folder) {
  const auto name = path::name(path);
  for (const IgnoreRules* file = chain.get(); file != nullptr; file = file->outer_.get()) {
    const auto below = path.substr(file->folder_.empty() ? 0 : file->folder_.size() + 1);
    for (const auto& rule : file->rules_) {
      if ((is_folder || !rule.folders_only) && rule.glob.matches(rule.anchored ? below : name)) {
        return !rule.negated;
      }
    }
  }
  return false;
}

}  // namespace testwake::git
