// A runner's search for tests counts by the files that it could find, and not by every name.
#pragma once

#include <set>

#include "testwake/engine/session.hpp"

namespace testwake::engine {

class Search {
 public:
  // Of a Read::Kind::Search, which must outlive it.
  explicit Search(const Read& read);
  static Read as_read(const RepoPath& folder, const std::set<std::string>& patterns);

  std::string_view folder() const { return folder_; }
  bool could_find(std::string_view file) const;
  // Of all such files on disk, whether or not git lists them, but for the outputs among `reads`.
  Digest state(const Session& session, const ReadSet& reads) const;

 private:
  std::string_view folder_;
  Strings patterns_;
};

}  // namespace testwake::engine
