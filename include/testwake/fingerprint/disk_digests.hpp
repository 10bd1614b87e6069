#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>

#include "testwake/base/digest.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/state_folder.hpp"

namespace testwake::fingerprint {

// Digests of files that git does not list, remembered by stamp. Safe to use from many threads.
class DiskDigests {
 public:
  // Takes what is particular to one checkout out of a file's content.
  using Filter = std::function<std::string(std::string)>;

  // `name` is that of the file that they are remembered in.
  explicit DiskDigests(StateFolder state, std::string name = "unlisted");

  // Follows symlinks. Empty if there is no such file. One path always takes the same filter.
  Digest of(const std::string& path, const Filter& filter = {});
  // The same for a regular file whose stamp has just been taken.
  Digest of_stamped(const std::string& path, const FileStamp& stamp, const Filter& filter);
  void save();

 private:
  struct Record {
    FileStamp stamp;
    Digest digest;
    bool used = false;
  };

  void load();

  StateFolder state_;
  std::string name_;
  std::once_flag loaded_;
  std::mutex mutex_;
  std::unordered_map<std::string, Record> records_;
  bool learned_ = false;
};

}  // namespace testwake::fingerprint
