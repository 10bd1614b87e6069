#include <fmt/core.h>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/log.hpp"
#include "testwake/engine/related.hpp"

namespace testwake::engine {

std::vector<RepoPath> files_meant(const Session& session, const Strings& written) {
  const Place& place = session.place;
  const FileTree& tree = session.tree();
  std::vector<RepoPath> meant;
  for (const auto& each : written) {
    if (each.empty()) throw Error("related: a file's name is empty");
    std::string file = path::join(session.request.working_folder, each);
    if (!path::within(file, place.checkout.top)) file = files::real_path(file).value_or(file);
    if (!path::within(file, place.checkout.top)) {
      throw Error(
          fmt::format("related: '{}' is outside the repository at {}", each, place.checkout.top));
    }
    const RepoPath named = path::relative(file, place.root);
    if (!tree.has_file(named) && !files::link_stamp(file)) {
      log::warn(fmt::format("there is no {}, so it is taken as deleted", named));
    }
    if (tree.has_file(named)) meant.push_back(named);
    const RepoPath real = tree.follow_links(named).value_or(named);
    if (!tree.has_folder(real)) meant.push_back(real);
    for (const FileEntry* entry : tree.under(real)) meant.emplace_back(entry->path);
  }
  sort_unique(meant);
  return meant;
}

}  // namespace testwake::engine
