// The page's data on how changes reach projects. Its types are in page/data.mjs.
#pragma once

#include <map>

#include "testwake/formats/node.hpp"
#include "testwake/model/plan.hpp"
#include "testwake/report/masker.hpp"

namespace testwake::report {

formats::Node list_of_places(const std::vector<size_t>& places);

class PathData {
 public:
  // The workspace and the masker must outlive it.
  PathData(const Workspace& workspace, const Masker& mask);

  // The place of its first step.
  size_t add_chain(const Step& first);
  formats::Node of_changes(const ChangeSet& changes, const Spread& spread);
  // Those that the two above have named by their places.
  formats::Node steps() && { return std::move(steps_); }

 private:
  formats::Node node_of(const Step& step) const;
  size_t add_lone_step(const Step& step);
  formats::Node nodes_of(const Spread& spread);

  const Masker& mask_;
  std::map<std::string_view, size_t> projects_;
  formats::Node steps_ = formats::Node::list();
  std::map<const Step*, size_t> chained_;
  std::map<std::string, size_t> lone_;
};

}  // namespace testwake::report
