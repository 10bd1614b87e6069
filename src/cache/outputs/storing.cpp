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

// Empty for a value so short that any file may hold it. A commit's id is often cut short.
std::string_view sign_of(std::string_view value) {
  constexpr size_t kShortest = 7;
  if (value.size() < kShortest) return "";
  return Digest::from_hex(value) ? value.substr(0, kShortest) : value;
}

}  // namespace

void store_outputs(const Site& site, OutputStore& store,
                   const std::function<bool(const ChunkSource&)>& is_secret, bool is_shipped,
                   Outputs& outputs) {
  std::uint64_t size = 0;
  for (const auto& file : outputs.files) size += file.size;
  const bool stores = !outputs.partial && store.has_room_for(size);
  std::atomic<bool> holds_path = false;
  std::atomic<bool> has_failed = false;
  std::mutex holding;
  std::set<std::string> held;
  parallel_for(outputs.files.size(), [&](size_t at) {
    const OutputFile& file = outputs.files[at];
    if (text::has(file.target, site.top)) holds_path = true;
    if (file.kind != OutputFile::Kind::File) return;
    const Descriptor opened = files::open_to_read(path::join(site.root, file.path));
    const ChunkSource bytes = [&](const ChunkSink& sink) {
      files::read_chunks(opened.get(), sink);
    };
    if (!holds_path && holds_text(bytes, site.top)) holds_path = true;
    for (const auto& [name, value] : is_shipped ? site.variables.all() : Environment::Variables()) {
      if (sign_of(value).empty() || !holds_text(bytes, sign_of(value))) continue;
      const std::lock_guard lock(holding);
      held.insert(name);
    }
    if (!stores || has_failed || is_secret(bytes)) return;
    try {
      store.add(file.content, bytes);
    } catch (const Error& error) {
      has_failed = true;
      log::debug(error.what());
    }
  });
  for (const auto& name : held)
    outputs.variables.push_back({name, Digest::of(site.variables.get(name))});
  if (holds_path) outputs.checkout = Digest::of(site.top);
}

}  // namespace testwake::cache
