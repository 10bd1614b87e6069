#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

std::optional<Work> crate_of(const Process& process) {
  auto folder = process.variable("CARGO_MANIFEST_DIR");
  if (!folder) return std::nullopt;
  const std::string& program = process.program;
  return Work{std::move(*folder), program == "rustc" || program.starts_with("build-script-") ||
                                      program.starts_with("build_script_") ||
                                      process.variable("OPT_LEVEL")};
}

// Cargo looks at every member's targets first, and at times only once it has opened a fingerprint.
bool is_fingerprint(std::string_view path) {
  return path::name(path).starts_with("dep-") && text::has(path, "fingerprint/");
}

// Cargo makes its lock there before it touches a store.
bool is_cargo_home(std::string_view folder) {
  return path::name(folder) == ".cargo" || files::is_file(path::join(folder, ".package-cache"));
}

// Cargo unpacks crates and checks out repositories there, as Cargo.lock pins them.
bool is_store(const std::string& folder) {
  return text::is_one_of(path::name(folder), {"registry", "git"}) &&
         is_cargo_home(path::parent(folder));
}

// Locks, the times at which crates were last used, the index, and what the stores are unpacked
// from. Cargo.lock names the last by content, and holds all that was taken from the index.
bool is_kept_in_cargo_home(std::string_view file) {
  const auto name = path::name(file);
  if (name.starts_with(".global-cache") || name.starts_with(".package-cache")) return true;
  return text::is_one_of(name, {"index", "cache", "db", "CACHEDIR.TAG"}) &&
         is_store(std::string(path::parent(file)));
}

// rustc checks what it keeps there against the sources, which it reads.
bool is_incremental_state(std::string_view file) {
  return path::name(file) == "incremental" && files::is_folder(path::join(file, "../.fingerprint"));
}

// A downloaded crate never changes, and Cargo.lock says which it is. So its library cannot be
// stale.
bool is_built_from_a_download(std::string_view file) {
  constexpr size_t kLongestFirstRule = 2048;
  static const Pattern downloaded(
      R"(^[^\n:]*: /(?:[^ \n]|\\ )*/(?:registry/src|git/checkouts)/[^/ ]+-[0-9a-f]{16}/)");
  const auto extension = path::extension(file);
  auto name = path::name(file);
  if (!text::is_one_of(extension, {".rlib", ".rmeta", ".so"}) || !name.starts_with("lib") ||
      path::name(path::parent(file)) != "deps")
    return false;
  name = name.substr(3, name.size() - 3 - extension.size());
  return downloaded.found_in(
      files::read_start(path::join(path::parent(file), name) + ".d", kLongestFirstRule));
}

}  // namespace

ReadRules reads() {
  return {
      .installed = {"Cargo.lock"},
      .marked_folders = {{"target", "../Cargo.toml"}},
      .toolchain_files = {"Cargo.toml"},
      .drivers = {"cargo", "rustup"},
      .launchers = {"cargo-nextest"},
      // They list the folder of built libraries only to find those that they then read.
      .incremental = {"rustc", "rustdoc"},
      .work_of = {crate_of},
      .shows_incremental = {is_fingerprint},
      .downloads = {is_store},
      .is_bookkeeping = {is_kept_in_cargo_home, is_incremental_state, is_built_from_a_download}};
}

}  // namespace testwake::tools::cargo
