#include "parts.hpp"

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

}  // namespace

ReadRules reads() {
  return {.installed = {"Cargo.lock"},
          .marked_folders = {{"target", "../Cargo.toml"}},
          .toolchain_files = {"Cargo.toml"},
          .drivers = {"cargo", "rustup"},
          .work_of = {crate_of},
          .shows_incremental = {is_fingerprint}};
}

}  // namespace testwake::tools::cargo
