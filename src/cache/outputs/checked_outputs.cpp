#include "testwake/cache/checked_outputs.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "testwake/base/codec.hpp"
#include "testwake/base/version.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kCheckedFile = "outputs";
// Past this, those that a run did not use are dropped.
constexpr size_t kMostTokens = 4096;

}  // namespace

CheckedOutputs::~CheckedOutputs() {
  if (!has_news_) return;
  Encoder out(source_version());
  for (const auto& [token, is_used] : tokens_) {
    if (is_used || tokens_.size() <= kMostTokens) out.number(token);
  }
  state_.save(kCheckedFile, std::move(out).seal());
}

std::optional<std::uint64_t> CheckedOutputs::token_of(const std::string& root,
                                                      const Outputs& outputs,
                                                      const FileStamp& ledger) {
  const std::int64_t now = wall_clock_ns();
  // A use of the ledger changes its times, and a change replaces it.
  std::uint64_t token = quick_hash(outputs.checkout.raw(), ledger.inode ^ (ledger.size << 32U));
  const auto add_stamp = [&](int folder, const char* name) {
    struct stat status {};
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
    const FileStamp stamp = FileStamp::of(status);
    const std::array<std::uint64_t, 4> fields{stamp.inode, stamp.size, stamp.mode,
                                              static_cast<std::uint64_t>(stamp.changed_ns)};
    token = quick_hash({reinterpret_cast<const char*>(fields.data()), sizeof fields}, token);
    return stamp.settled_at(now);
  };
  Descriptor opened;
  std::string_view folder;
  for (const auto& file : outputs.files) {
    if (!opened || folder != path::parent(file.path)) {
      folder = path::parent(file.path);
      opened = files::open_to_read(path::join(root, folder));
    }
    token = quick_hash(file.content.raw(), quick_hash(file.path, token + file.mode));
    if (!add_stamp(opened.get(), path::name(file.path).data())) return std::nullopt;
  }
  if (!opened || !files::device_that_stamps_folders(opened.get())) return std::nullopt;
  for (const auto& each : outputs.folders) {
    if (!add_stamp(AT_FDCWD, path::join(root, each).c_str())) return std::nullopt;
  }
  for (const auto& each : outputs.unrelated_files) token = quick_hash(each, token);
  return token;
}

bool CheckedOutputs::has(std::uint64_t token) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_loaded_, true)) {
    const auto bytes = state_.load(kCheckedFile);
    for (auto in = Decoder::open(source_version(), *bytes); in && in->more();)
      tokens_.emplace(in->number(), false);
  }
  const auto found = tokens_.find(token);
  if (found != tokens_.end()) found->second = true;
  return found != tokens_.end();
}

void CheckedOutputs::add(std::uint64_t token) {
  const std::lock_guard lock(mutex_);
  tokens_[token] = has_news_ = true;
}

}  // namespace testwake::cache
