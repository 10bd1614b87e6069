// A root's `go test ./...` tests one module, since the pattern stops at a nested go.mod.
#include "../common/discovery/literal_call.hpp"
#include "go_call.hpp"
#include "parts.hpp"

namespace testwake::tools::go {
namespace {

Strings tags_set_by(const std::string& line) {
  const auto literal = LiteralCall::read(line);
  Strings tags;
  for (const auto& flag : literal ? Call(literal->words).build_flags : Strings()) {
    if (flag.ends_with("=true")) tags.push_back(flag.substr(1, flag.find('=') - 1));
    if (!flag.starts_with("-tags=")) continue;
    const std::string spaced = text::replace_all(flag.substr(flag.find('=') + 1), ",", " ");
    for (const auto tag : text::words(spaced)) tags.emplace_back(tag);
  }
  sort_unique(tags);
  return tags;
}

}  // namespace

std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  const auto literal = LiteralCall::read(command.line);
  if (!literal || literal->words.front() != "go") return std::nullopt;
  const Call call(literal->words);
  if (call.verb != "test" || call.patterns != Strings{"./..."}) return std::nullopt;
  const auto folder = tree.resolve(command.folder, call.folder);
  const auto module = std::ranges::find_if(packages, [&](const Package& each) {
    return each.type == "go" && each.is_project && each.path == folder;
  });
  if (module == packages.end()) return std::nullopt;
  const Strings tags = tags_set_by(command.line);
  std::erase_if(module->unrun, [&](const UnrunTests& unrun) {
    const Strings needed = tags_set_by(unrun.command.line);
    return !needed.empty() && std::ranges::includes(tags, needed);
  });
  return RunParts{{static_cast<size_t>(module - packages.begin()), {command}}};
}

}  // namespace testwake::tools::go
