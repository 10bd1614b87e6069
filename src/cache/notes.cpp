#include "notes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"

namespace testwake::cache::notes {
namespace {

std::string note_on(const std::string& folder, const std::string& entry) {
  return path::join(folder, path::name(entry));
}

}  // namespace

bool add(const std::string& folder, const std::string& entry) {
  if (folder.empty()) return false;
  mkdir(folder.c_str(), ACCESSPERMS);
  const Descriptor made(open(note_on(folder, entry).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  return has(folder, entry);
}

bool has(const std::string& folder, const std::string& entry) {
  return !folder.empty() && files::is_file(note_on(folder, entry));
}

void remove(const std::string& folder, const std::string& entry) {
  if (!folder.empty()) unlink(note_on(folder, entry).c_str());
}

bool can_add(const std::string& folder) {
  if (folder.empty()) return false;
  const std::string holder(files::is_folder(folder) ? folder : path::parent(folder));
  return access(holder.c_str(), W_OK) == 0;
}

}  // namespace testwake::cache::notes
