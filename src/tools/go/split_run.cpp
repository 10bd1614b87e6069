// A root's `go test ./...` tests one module, since the pattern stops at a nested go.mod.
#include "../common/discovery/literal_call.hpp"
#include "go_call.hpp"
#include "parts.hpp"

namespace testwake::tools::go {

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
  return RunParts{{static_cast<size_t>(module - packages.begin()), {command}}};
}

}  // namespace testwake::tools::go
