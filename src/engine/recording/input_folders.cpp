#include "input_folders.hpp"

namespace testwake::engine {

git::FolderTest folders_of_inputs(const Session& session, const std::vector<size_t>& projects,
                                  const std::vector<const Observation*>& observations) {
  const auto folders = std::make_shared<std::set<std::string, std::less<>>>();
  const auto add = [&](std::string_view file) {
    const std::string from_top = path::join(session.place.checkout.prefix, file);
    for (const auto folder : path::ancestors(from_top)) {
      if (!folders->emplace(folder).second) break;
    }
  };
  const auto reached = session.graph.reached_from(projects);
  for (const auto& entry : session.tree().files()) {
    if (session.graph.reaches(reached, entry.path, graph::InputGraph::Lockfiles::Whole))
      add(entry.path);
  }
  for (const Observation* observation : observations) {
    for (const auto& [read, first] : observation->first_seen) add(path::any_file_in(read.path));
  }
  return [folders](std::string_view folder) { return folders->contains(folder); };
}

}  // namespace testwake::engine
