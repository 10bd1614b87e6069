#include "batches.hpp"
#include "parts.hpp"
#include "units/adapters.hpp"

namespace testwake::tools {

Tool cargo_tool() {
  return {
      .ecosystem = cargo::ecosystem(),
      .lockfiles = {.formats = {{"Cargo.lock", cargo::read_cargo_lock},
                                {"Cargo.toml", cargo::read_cargo_workspace}}},
      .runners = {cargo::cargo_runner(cargo::kWorkspaceRunner),
                  cargo::cargo_runner(cargo::kSelectionRunner),
                  cargo::nextest_runner(cargo::kNextestWorkspaceRunner),
                  cargo::nextest_runner(cargo::kNextestSelectionRunner)},
      .log_reader = cargo::log_reader,
      .adapters = {cargo::cargo_adapter(), cargo::nextest_adapter()},
      .sources = {.extensions = {".rs"},
                  .test_files = R"((?:^|/)tests/[^/]*\.rs$)",
                  .compiled_manifest = "Cargo.toml"},
      .joint_resolution = {cargo::kUnifiedFeatures, cargo::add_unified_features,
                           cargo::unified_with},
      .reads = cargo::reads(),
      .programs = {.known = {{.names = {"cargo"}, .needs = {"rustc", "cc"}},
                             {.names = {"rustc"}, .version_arguments = {"-vV"}}},
                   .version_managers = {"rustup", "rustup-init"},
                   .managers_of_their_folder = {"rustup"},
                   .version_files = {"rust-toolchain", "rust-toolchain.toml"},
                   .offline = {{"RUSTUP_AUTO_INSTALL", "0"}}},
      .installation = {.toolchain = {"cargo"}, .lockfiles = {"Cargo.lock"}},
  };
}

}  // namespace testwake::tools
