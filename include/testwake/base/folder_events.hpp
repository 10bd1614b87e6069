// The system's events for changes in folders. Only Linux has it here.
#pragma once

#include <map>
#include <set>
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

  // True if it was not followed until now.
  bool follow(std::string_view folder);
  void forget_all();
  // Readable while there are events.
  int descriptor() const { return queue_.get(); }
  // Never waits.
  Batch take();

 private:
  std::string top_;
  Descriptor queue_;
  std::map<int, std::string> by_watch_;
  std::set<std::string, std::less<>> followed_;
};

}  // namespace testwake
