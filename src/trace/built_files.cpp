#include "built_files.hpp"

namespace testwake::trace {

void BuiltFiles::add(Context maker, const std::string& file) {
  const auto stamp = files::stamp(file);
  if (!stamp) return;
  if (S_ISDIR(stamp->mode)) {
    folder_ = files::real_path(file).value_or(file);
    folders_maker_ = maker;
    return;
  }
  makers_[{stamp->inode, stamp->size, stamp->changed_ns}].push_back(maker);
  oldest_ns_ = std::min(oldest_ns_, stamp->changed_ns);
}

std::vector<Context> BuiltFiles::makers_of(const std::string& file) {
  const auto stamp = files::stamp(file);
  if (!stamp || !S_ISREG(stamp->mode)) return {};
  const auto [known, is_new] = makers_.try_emplace({stamp->inode, stamp->size, stamp->changed_ns});
  if (is_new && may_be_built(file, *stamp)) known->second.push_back(folders_maker_);
  return known->second;
}

// Elsewhere, a copy of a built file, as an install makes, is no older than the build.
bool BuiltFiles::may_be_built(const std::string& file, const FileStamp& stamp) const {
  const std::string real = files::real_path(file).value_or(file);
  if (path::within(real, scope_.top)) {
    return !scope_.tree.has_file(path::relative(real, path::join(scope_.top, scope_.prefix)));
  }
  for (const auto* folder : {"/proc/", "/sys/", "/etc/"}) {
    if (real.starts_with(folder)) return false;
  }
  return (!folder_.empty() && path::within(real, folder_)) || stamp.changed_ns >= oldest_ns_;
}

}  // namespace testwake::trace
