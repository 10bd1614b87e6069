#pragma once

#include <string>

#include "testwake/engine/session.hpp"

namespace testwake::engine {

// A private folder outside the work tree, which is removed with all that is in it. If the run is
// killed, a later one removes it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Session& session);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  // Empty if no folder is to be had.
  std::string path_of(std::string_view name) const;

 private:
  std::string path_;
  Descriptor lock_;
};

}  // namespace testwake::engine
