#include "testwake/fingerprint/unlisted_files.hpp"

#include <set>

#include "testwake/base/glob.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::fingerprint {
namespace {

bool is_tool_state(std::string_view name, const Strings& content) {
  const tools::ReadRules& rules = tools::read_rules();
  return rules.left_out_of_inputs.has(name) ||
         std::ranges::any_of(
             content, [&](const std::string& each) { return rules.marks_of_left_out.has(each); });
}

}  // namespace

std::optional<std::vector<UnlistedFile>> unlisted_files(const std::string& root,
                                                        const FileTree& tree,
                                                        const std::string& pattern, bool is_glob) {
  const std::optional<Glob> glob = is_glob ? std::optional(Glob(pattern)) : std::nullopt;
  const std::string start(is_glob ? Glob::fixed_prefix(pattern) : pattern);
  std::vector<UnlistedFile> found;
  std::set<std::string> entered;
  for (Strings pending{start}; !pending.empty();) {
    const std::string place = std::move(pending.back());
    pending.pop_back();
    // A listed symlink brings in its own target.
    if (tree.has_file(place)) continue;
    const std::string on_disk = path::join(root, place);
    const FileStamp stamp = files::stamp(on_disk).value_or(FileStamp{});
    if (S_ISREG(stamp.mode) && (!glob || glob->covers(place))) found.push_back({place, stamp});
    if (found.size() + entered.size() > kMostUnlistedFiles) return std::nullopt;
    if (!S_ISDIR(stamp.mode) || (glob && !glob->may_cover_below(place))) continue;

    const std::string real = files::real_path(on_disk).value_or(on_disk);
    if (path::within(real, "/proc") || path::within(real, "/sys") || path::within(real, "/dev") ||
        !entered.insert(real).second) {
      continue;
    }
    const Strings content = files::names_in(on_disk);
    const auto name = path::name(place);
    if (place != start && is_tool_state(name, content) && !text::has(pattern, name)) continue;
    for (const auto& each : content) {
      if (each != ".git") pending.push_back(path::join(place, each));
    }
  }
  std::sort(found.begin(), found.end(), [](const UnlistedFile& left, const UnlistedFile& right) {
    return left.path < right.path;
  });
  return found;
}

}  // namespace testwake::fingerprint
