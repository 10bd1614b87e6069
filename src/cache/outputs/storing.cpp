#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/cache/capture.hpp"

namespace testwake::cache {
namespace {

bool holds_text(const ChunkSource& bytes, std::string_view wanted) {
  bool found = false;
  std::string window;
  bytes([&](std::string_view chunk) {
    if (found) return;
    window += chunk;
    found = memmem(window.data(), window.size(), wanted.data(), wanted.size()) != nullptr;
    window.erase(0, window.size() - std::min(window.size(), wanted.size()));
  });
  return found;
}

}  // namespace

void store_outputs(const Site& site, OutputStore& store,
                   const std::function<bool(const ChunkSource&)>& is_secret, Outputs& outputs) {
  std::uint64_t size = 0;
  for (const auto& file : outputs.files) size += file.size;
  const bool stores = !outputs.partial && store.has_room_for(size);
  std::atomic<bool> holds_path = false;
  std::atomic<bool> has_failed = false;
  parallel_for(outputs.files.size(), [&](size_t at) {
    const OutputFile& file = outputs.files[at];
    if (text::has(file.target, site.top)) holds_path = true;
    if (file.kind != OutputFile::Kind::File) return;
    const Descriptor opened = files::open_to_read(path::join(site.root, file.path));
    const ChunkSource bytes = [&](const ChunkSink& sink) {
      files::read_chunks(opened.get(), sink);
    };
    if (!holds_path && holds_text(bytes, site.top)) holds_path = true;
    if (!stores || has_failed || is_secret(bytes)) return;
    try {
      store.add(file.content, bytes);
    } catch (const Error& error) {
      has_failed = true;
      log::debug(error.what());
    }
  });
  if (holds_path) outputs.checkout = Digest::of(site.top);
}

}  // namespace testwake::cache
