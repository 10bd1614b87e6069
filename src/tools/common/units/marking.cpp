#include "marking.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <tuple>

#include "testwake/model/intact_contexts.hpp"

namespace testwake::tools::mark {
namespace {

void send_mark(const std::string& line) {
  // The call's result does not matter, only that the tracer sees it.
  std::ignore = access((std::string(marks::kMarkFolder) + line).c_str(), F_OK);
}

}  // namespace

std::string keyed(std::string_view unit, const Digest& key) {
  return of_unit(unit).append(kKeySign).append(key.hex().substr(0, kKeyDigits));
}

void work_for(std::string_view context) { send_mark(fmt::format("in/{}", context)); }

void judge() { send_mark("judge"); }

void done(std::string_view context) { send_mark(fmt::format("done/{}", context)); }

void need(std::string_view context, std::string_view needed) {
  send_mark(fmt::format("need/{}\n{}", context, needed));
}

void take(std::string_view context, std::string_view place) {
  send_mark(fmt::format("take/{}\n{}", context, place));
}

void read(std::string_view context, std::string_view file) {
  send_mark(fmt::format("read/{}\n{}", context, file));
}

void probe(std::string_view context, std::string_view file) {
  send_mark(fmt::format("probe/{}\n{}", context, file));
}

void list(std::string_view context, std::string_view folder) {
  send_mark(fmt::format("list/{}\n{}", context, folder));
}

void unknown(std::string_view context, std::string_view what) {
  send_mark(fmt::format("unknown/{}\n{}", context, what));
}

void start(std::string_view context, const std::string& folder, const Strings& command) {
  Hasher hasher;
  hasher.field(folder);
  for (const auto& word : command) hasher.field(word);
  send_mark(fmt::format("start/{}\n{}", context, hasher.finish().hex()));
}

void thread(std::string_view context, std::string_view name) {
  send_mark(fmt::format("thread/{}\n{}", context, name));
}

void made(std::string_view context, std::string_view file) {
  send_mark(fmt::format("made/{}\n{}", context, file));
}

}  // namespace testwake::tools::mark
