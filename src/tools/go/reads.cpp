#include <cctype>

#include "go_call.hpp"
#include "parts.hpp"

namespace testwake::tools::go {
namespace {

const std::string& own_variable(std::string_view name) {
  static const Environment environment = Environment::of_this_process();
  return environment.get(name);
}

// go unpacks there the versions that go.mod names, and checks them against go.sum.
bool is_module_cache(const std::string& folder) {
  return folder.ends_with("/pkg/mod") || folder == own_variable("GOMODCACHE");
}

// The archives that modules are unpacked from, with their locks, and the checksum database's tiles.
// go.sum names all that is used of them by content.
bool is_kept_for_downloads(std::string_view file) {
  return file.ends_with("/pkg/sumdb") ||
         (path::name(file) == "cache" && is_module_cache(std::string(path::parent(file))));
}

// Its entries are named by the digests of sources that go has read. Where a command sets GOCACHE
// itself, the folder is known by the note that go leaves there.
bool is_in_build_cache(std::string_view file) {
  if (file == own_variable("GOCACHE")) return true;
  const auto name = path::name(file);
  const auto is_digit = [](unsigned char each) { return std::isxdigit(each) != 0; };
  const bool may_be_entry = (name.size() == 2 && std::ranges::all_of(name, is_digit)) ||
                            text::is_one_of(name, {"trim.txt", "testexpire.txt"});
  constexpr std::string_view kNote = "This directory holds cached build artifacts from the Go";
  return may_be_entry && files::read_start(path::join(file, "../README"), kNote.size()) == kNote;
}

// rerun_tests() and the adapter both prevent this, unless a command replaces GOFLAGS and PATH.
std::string_view may_use_result_cache(const Process& process) {
  if (process.program != "go") return "";
  const auto words = text::split(process.command_line, '\0');
  Call call(Strings(words.begin(), words.end()));
  if (call.verb != "test" || call.patterns.empty()) return "";
  call.add_defaults(process.variable("GOFLAGS").value_or(""));
  return call.is_never_cached ? "" : "go test may answer from its own cache";
}

}  // namespace

ReadRules reads() {
  // The counters in `telemetry` are go's own, and it maps them at every start.
  return {.installed = {"go.work.sum"},
          .named_caches = {"go-build", "telemetry"},
          .program_caches = {"go-build"},
          .compile_caches = {"/go-build/"},
          .toolchain_files = {"go.mod", "go.sum", "go.work", "go.work.sum"},
          .drivers = {"go"},
          .hides_reads = {may_use_result_cache},
          .downloads = {is_module_cache},
          .is_bookkeeping = {is_kept_for_downloads, is_in_build_cache}};
}

}  // namespace testwake::tools::go
