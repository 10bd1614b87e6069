#include "shared_reads.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"

namespace testwake::engine {

bool could_be_recorded(const Session& session, const Read& read) {
  const git::Checkout& checkout = session.place.checkout;
  // Files of the kernel's may be endless.
  if (read.kind == Read::Kind::Derived)
    return !read.path.starts_with("/proc/") && !read.path.starts_with("/sys/");
  if (read.kind != Read::Kind::Program) {
    return !path::leaves_root(path::join(checkout.prefix, read.path));
  }
  if (!text::has(read.path, "/")) return true;
  const std::string written = read.path.starts_with("~/")
                                  ? session.environment.get("HOME") + read.path.substr(1)
                                  : read.path;
  if (!written.starts_with('/')) return false;
  // A program may be asked for its version, so none may be one that a commit or the cache brought.
  const std::string store = session.shared ? session.shared->folder() : "";
  const auto is_brought = [&](const std::string& file) {
    return path::within(file, checkout.top) || (!store.empty() && path::within(file, store));
  };
  return !is_brought(path::join("", written)) &&
         !is_brought(files::real_path(written).value_or(written));
}

std::vector<SeenRead> with_shared_reads(const Session& session, const ActionId& action,
                                        std::vector<SeenRead> own) {
  if (!session.shared) return own;
  for (auto& read : session.shared->trigger_reads(action)) {
    if (could_be_recorded(session, read)) own.push_back({std::move(read)});
  }
  std::stable_sort(own.begin(), own.end(), [](const SeenRead& left, const SeenRead& right) {
    return left.read < right.read;
  });
  const auto same = [](const SeenRead& left, const SeenRead& right) {
    return left.read == right.read;
  };
  own.erase(std::unique(own.begin(), own.end(), same), own.end());
  return own;
}

void fetch_blobs(const Session& session, std::vector<Digest> names) {
  std::erase_if(names,
                [&](const Digest& name) { return name.empty() || session.outputs->has(name); });
  sort_unique(names);
  if (names.empty()) return;
  const Strings blobs = session.shared->blobs(names);
  try {
    for (size_t at = 0; at < names.size(); ++at) {
      if (!blobs[at].empty()) session.outputs->add(names[at], one_chunk(blobs[at]));
    }
  } catch (const Error& error) {
    log::debug(std::string("some of the shared cache's files are not kept: ") + error.what());
  }
}

}  // namespace testwake::engine
