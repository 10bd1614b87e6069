// file://: a folder that is mounted on several machines, or restored by CI.
#include <fmt/format.h>

#include <atomic>
#include <cstring>

#include "backends.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/leftovers.hpp"
#include "testwake/base/path.hpp"

namespace testwake::storage {
namespace {

// With its parent's permissions, so that a folder open to a team stays so under anyone's umask.
void make_folder_like_parent(const std::string& folder) {
  const auto parent = files::stamp(std::string(path::parent(folder)));
  if (parent && mkdir(folder.c_str(), ACCESSPERMS) == 0) {
    chmod(folder.c_str(), parent->mode & (ACCESSPERMS | S_ISGID));
  }
}

class FileStore : public BlobStore {
 public:
  explicit FileStore(const std::string& chosen) : folder_(path::join(chosen, "shared-v1")) {}

  std::optional<std::string> get(const Digest& name) override {
    const Descriptor file = files::open_to_read(path::join(folder_, shelved(name)));
    if (!file && errno == ENOENT) return std::nullopt;
    auto bytes = file ? files::read_part(file.get(), 0, kLargestBlob + 1) : std::nullopt;
    if (!bytes) {
      throw Error(fmt::format("{}; check the folder and its permissions", std::strerror(errno)));
    }
    if (bytes->size() > kLargestBlob) reject_oversized_blob();
    return bytes;
  }

  void put(const Digest& name, std::string_view bytes) override {
    // CI restores only folders inside the work tree, where entries must not count as changes.
    if (const std::string rules = folder_ + "/.gitignore"; !files::is_file(rules)) {
      files::make_folders(std::string(path::parent(folder_)));
      make_folder_like_parent(folder_);
      files::write_atomically(rules, "*\n");
    }
    const std::string file = path::join(folder_, shelved(name));
    make_folder_like_parent(std::string(path::parent(file)));
    // One shelf for each run keeps pace with killed runs, and asks little of a file server.
    if (!has_swept_.exchange(true)) leftovers::remove_drafts(std::string(path::parent(file)));
    files::write_atomically(file, bytes);
  }

 private:
  std::string folder_;
  std::atomic<bool> has_swept_ = false;
};

}  // namespace

std::unique_ptr<BlobStore> open_file_store(const Remote& remote) {
  return std::make_unique<FileStore>(percent_decoded(remote.url.path));
}

}  // namespace testwake::storage
