// Events for changes in folders: from inotify on Linux, and by polling elsewhere.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "testwake/base/files.hpp"

namespace testwake {

// Folders are named from a top, and those below them are not included.
class FolderEvents {
 public:
  struct Event {
    std::string folder;
    std::string name;
    bool is_folder = false;
  };
  struct Batch {
    std::vector<Event> events;
    // There was more than the system could hold, or a folder has moved with all below it.
    bool is_incomplete = false;
  };

  // This and follow() throw Error with the cure.
  explicit FolderEvents(std::string top);
  ~FolderEvents();

  // True if it was not followed until now.
  bool follow(std::string_view folder);
  void forget_all();
  // Readable when there may be events.
  int descriptor() const;
  // Those of all changes until now. Never waits for more.
  Batch take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace testwake
