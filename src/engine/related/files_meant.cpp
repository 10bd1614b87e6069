#include <fmt/format.h>
#include <charconv>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/log.hpp"
#include "testwake/engine/related.hpp"

namespace testwake::engine {
namespace {

// 0 if it names no line. A file whose own name ends that way comes first.
unsigned take_line(std::string& file) {
  const size_t colon = file.rfind(':');
  if (colon == std::string::npos || files::link_stamp(file)) return 0;
  unsigned line = 0;
  const char* end = file.data() + file.size();
  if (std::from_chars(file.data() + colon + 1, end, line).ptr != end || line == 0) return 0;
  file.resize(colon);
  return line;
}

}  // namespace

AskedFiles files_meant(const Session& session, const Strings& written) {
  const Place& place = session.place;
  const FileTree& tree = session.tree();
  AskedFiles asked;
  std::vector<RepoPath> whole;
  for (const auto& each : written) {
    if (each.empty()) throw Error("related: a file's name is empty");
    std::string file = path::join(session.request.working_folder, each);
    const unsigned line = take_line(file);
    if (!path::within(file, place.checkout.top)) file = files::real_path(file).value_or(file);
    if (!path::within(file, place.checkout.top)) {
      throw Error(
          fmt::format("related: '{}' is outside the repository at {}", each, place.checkout.top));
    }
    const RepoPath named = path::relative(file, place.root);
    if (!tree.has_file(named) && !files::link_stamp(file)) {
      log::warn(fmt::format("there is no {}, so it is taken as deleted", named));
    }
    std::vector<RepoPath> meant;
    if (tree.has_file(named)) meant.push_back(named);
    const RepoPath real = tree.follow_links(named).value_or(named);
    if (!tree.has_folder(real)) meant.push_back(real);
    for (const FileEntry* entry : tree.under(real)) meant.emplace_back(entry->path);
    asked.files.insert(asked.files.end(), meant.begin(), meant.end());
    if (line != 0 && tree.has_file(real)) {
      asked.lines[real].push_back(line);
    } else {
      whole.insert(whole.end(), meant.begin(), meant.end());
    }
  }
  for (const auto& file : whole) asked.lines.erase(file);
  sort_unique(asked.files);
  return asked;
}

}  // namespace testwake::engine
