#include "parts.hpp"

namespace testwake::tools::node {
namespace {

// npm renames itself; the others are the script that Node was given.
std::optional<Use> as_package_manager(const Process& process) {
  if (!process.program.starts_with("node")) return std::nullopt;
  const auto words = text::split(process.command_line, '\0');
  const auto script = process.script();
  const bool is_npm = !words.empty() && (words[0] == "npm" || words[0].starts_with("npm "));
  const bool is_yarn_release =
      script.starts_with("yarn-") && text::has(words[1], ".yarn/releases/");
  if (is_npm || is_yarn_release ||
      text::is_one_of(script, {"npm", "npm-cli", "npx", "npx-cli", "pnpm", "yarn", "corepack"}))
    return Use{.by = Use::By::Toolchain};
  return std::nullopt;
}

Role role_in_runner(const Process& process) {
  if (process.program.starts_with("node") || process.program == "bun")
    return process.is_main_thread() ? Role::Script : Role::Pool;
  if (process.program == "esbuild") return Role::Transformer;
  return process.program == "find" ? Role::Find : Role::Other;
}

// Vitest looks for test files until it starts a worker. Jest indexes every file from when it
// opens its haste map until it orders the tests, transforms one or loads what runs them.
Phase phase_after(Phase phase, std::string_view path) {
  const auto name = path::name(path);
  if (phase == Phase::Tests) {
    if (name == "vitest.mjs") return Phase::Finding;
    return name.starts_with("haste-map-") ? Phase::Crawling : phase;
  }
  const bool starts_tests = name.starts_with("perf-cache-") || name == "jestAdapterInit.js" ||
                            text::has(path, "/jest-transform-cache-") ||
                            text::has(path, "/vitest/dist/workers/") ||
                            text::has(path, "/tinypool/dist/entry/");
  return starts_tests ? Phase::Tests : phase;
}

}  // namespace

ReadRules reads() {
  return {
      .installed = {"node_modules", ".yarn", ".pnp.*"},
      .caches = {".turbo", ".nx", ".eslintcache"},
      .products = {".nyc_output", "*.tsbuildinfo"},
      .managers_folders = {".bin", ".pnpm", ".store", ".bun", ".deno"},
      .caches_among_packages = {".vite", ".vite-temp"},
      .named_caches = {".npm", "node-compile-cache", "v8-compile-cache*", "jiti", "tsx-*", "jest_*",
                       "babel-loader", "corepack", "pnpm", ".vite", ".vite-temp"},
      .compile_caches = {"/jest-transform-cache-", "/node-compile-cache/"},
      .left_out_of_inputs = {"node_modules"},
      .toolchain_files = {"tsconfig*", "jsconfig*", "vitest.*", "vite.config.*", "jest.config.*",
                          "package.json", "package-lock.json", "npm-shrinkwrap.json",
                          "pnpm-lock.yaml", "pnpm-workspace.yaml", ".npmrc"},
      .drivers = {"pnpm"},
      .daemon_clients = {"nx", "turbo"},
      .work_without_io_uring = {"node*"},
      .as_driver = {as_package_manager},
      .role_of = {role_in_runner},
      .phase_after = {phase_after}};
}

}  // namespace testwake::tools::node
