#include "coverage.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>

#include "testwake/base/error.hpp"

namespace testwake::tools::go {
namespace {

// Takes the first line off `content`.
std::string_view take_first_line(std::string_view& content) {
  const auto line = content.substr(0, content.find('\n'));
  content.remove_prefix(std::min(line.size() + 1, content.size()));
  return line;
}

}  // namespace

void Coverage::attach(const ShimContext& shim, const UnitReport& unit,
                      const std::string& file) const {
  files::write_atomically(file, fmt::format("{}\n{}\n{}", unit.intact, summary, profile));
  shim.attach(unit.name, file);
}

std::optional<Coverage> Coverage::attached_to(ShimContext& shim, const UnitReport& unit) {
  const auto found = shim.job().attachments.find(unit.name);
  if (found == shim.job().attachments.end()) return std::nullopt;
  const std::string stored = files::read(path::join(shim.folder(), found->second)).value_or("");
  std::string_view rest = stored;
  if (take_first_line(rest) != unit.intact) return std::nullopt;
  std::string summary(take_first_line(rest));
  return Coverage{std::move(summary), std::string(rest)};
}

void add_to_profile(const Call& call, const std::map<std::string, Coverage>& reused, bool is_new) {
  if (call.profile.empty() || reused.empty()) return;
  std::string_view mode;
  std::string blocks;
  for (const auto& [import_path, coverage] : reused) {
    std::string_view rest = coverage.profile;
    if (!rest.empty()) mode = take_first_line(rest);
    blocks += rest;
  }
  const std::string here = files::real_path(call.folder).value_or(call.folder);
  const std::string file = path::join(path::join(here, call.output_folder), call.profile);
  const Descriptor profile(
      open(file.c_str(), O_WRONLY | O_CLOEXEC | (is_new ? O_CREAT | O_TRUNC : O_APPEND), 0666));
  // go has then said why it made none.
  if (!profile && !is_new && errno == ENOENT) return;
  if (!profile ||
      !files::write_all(profile.get(), is_new ? fmt::format("{}\n{}", mode, blocks) : blocks)) {
    throw Error(fmt::format("cannot write {}: {}. Give -coverprofile another file", file,
                            std::strerror(errno)));
  }
}

}  // namespace testwake::tools::go
