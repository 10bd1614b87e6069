#include "meanings.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::tools::node {
namespace {

using Words = std::vector<std::string_view>;

// The name of the package manager and the words after it. Nothing for any other program.
std::optional<Words> call_of_manager(const Process& process) {
  Words words = text::split(process.command_line, '\0');
  if (words.empty()) return std::nullopt;
  if (process.program == "pnpm") return words;
  if (!process.program.starts_with("node")) return std::nullopt;
  // npm renames itself; the others are the script that Node was given.
  if (words[0] == "npm" || words[0].starts_with("npm ")) return text::words(words[0]);
  const auto script = process.script();
  const bool is_yarn_release =
      script.starts_with("yarn-") && text::has(words[1], ".yarn/releases/");
  if (!is_yarn_release &&
      !text::is_one_of(script, {"npm", "npm-cli", "npx", "npx-cli", "pnpm", "yarn", "corepack"}))
    return std::nullopt;
  words.erase(words.begin(), words.begin() + (script == "corepack" && words.size() > 2 ? 2 : 1));
  return words;
}

std::optional<Use> as_package_manager(const Process& process) {
  if (!call_of_manager(process)) return std::nullopt;
  return Use{.by = Use::By::Toolchain};
}

std::string nearest_manifest(const std::string& folder) {
  const std::string inside = path::any_file_in(folder);
  for (const auto above : path::ancestors(inside)) {
    if (std::string file = path::join(above, "package.json"); files::is_file(file)) return file;
  }
  return "";
}

// pnpm and Yarn take a word that is none of their commands for a script or an installed program.
bool is_script_or_program(std::string_view word, const std::string& folder) {
  static const NameSet commands{"add",     "audit",  "deploy", "dedupe",  "dlx", "fetch",   "i",
                                "install", "ci",     "link",   "list",    "ls",  "pack",    "pkg",
                                "publish", "update", "up",     "version", "why", "licenses"};
  if (commands.has(word)) return false;
  const std::string inside = path::any_file_in(folder);
  for (const auto above : path::ancestors(inside)) {
    if (files::is_file(path::join(path::join(above, "node_modules/.bin"), word))) return true;
  }
  // None of their commands has such a name.
  return word.starts_with("test") || word == "build" || text::has(word, ":");
}

bool only_starts_a_script(const Words& call, const Process& process) {
  static const NameSet take_a_value{"--filter", "-F",    "--dir",       "-C",
                                    "--prefix", "--cwd", "--workspace", "workspace"};
  if (path::name(call[0]).starts_with("npx")) return true;
  for (size_t at = 1; at < call.size(); ++at) {
    if (take_a_value.has(call[at])) {
      ++at;
    } else if (!call[at].starts_with('-')) {
      return text::is_one_of(call[at], {"run", "run-script", "test", "t", "exec", "start"}) ||
             is_script_or_program(call[at], process.working_folder().value_or("/"));
    }
  }
  return false;
}

// Under Node's permission model, the plug-ins stand aside.
bool loads_plugins(const Process& process) {
  if (!process.program.starts_with("node")) return false;
  const std::string options = process.command_line + process.variable("NODE_OPTIONS").value_or("");
  return text::has(options, kPluginFolder) && !text::has(options, "-permission");
}

bool is_esbuild_service(const Process& process) {
  return process.program == "esbuild" && text::has(process.command_line, "--ping");
}

std::optional<Runtime> as_runtime(const Process& process) {
  using Kind = Runtime::Kind;
  if (const auto call = call_of_manager(process))
    return Runtime{only_starts_a_script(*call, process) ? Kind::StartsScripts : Kind::ReadsInFull};
  // Node reads a manifest before it loads any plug-in.
  if (loads_plugins(process)) return Runtime{Kind::Claims, is_claimed_by_plugins};
  if (is_esbuild_service(process)) return Runtime{Kind::ServesParent, is_claimed_by_plugins};
  return std::nullopt;
}

// What stands between a package manager and its script's runner, and what such a runner starts.
bool ignores_variables(const Process& process) {
  static const Pattern reads_more(R"(npm_package_|(?:^|[\s;&|(])(?:\.|source|eval)\s)");
  const Words words = text::split(process.command_line, '\0');
  static const NameSet utilities{"env",  "dirname", "basename", "readlink", "sed",  "uname",
                                 "find", "getconf", "cat",      "grep",     "sort", "uniq",
                                 "wc",   "cut",     "tr",       "head",     "tail", "ls",
                                 "cp",   "mv",      "rm",       "mkdir",    "git"};
  if (words.size() > 1 && words[1].ends_with("/vitest/dist/workers/watchdog.js")) return true;
  if (!text::is_one_of(process.program, {"sh", "dash", "bash", "busybox"}))
    return utilities.has(process.program) || process.program == path::name(platform::own_program());
  if (words.size() > 2 && words[1] == "-c") return !reads_more.found_in(words[2]);
  // Yarn writes a launcher for each program to a temporary folder.
  return words.size() > 1 &&
         (text::has(words[1], "node_modules/.bin/") || text::has(words[1], "/xfs-") ||
          text::has(words[1], "/yarn--") || path::name(words[1]) == "ldd");
}

// A package manager gives a script the fields of its package.json, as npm_package_version and the
// like. Any program may read those, and only the plug-ins can tell whether one does.
std::optional<std::string> manifest_in_variables(const Process& process) {
  if (ignores_variables(process)) return std::nullopt;
  if (auto named = process.variable("npm_package_json")) return named;
  if (!process.variable("npm_package_name")) return std::nullopt;
  const auto folder = process.variable("PNPM_SCRIPT_SRC_DIR");
  return nearest_manifest(folder ? *folder : process.working_folder().value_or("/"));
}

bool is_bookkeeping(std::string_view file) {
  const auto name = path::name(file);
  // testwake's own plug-ins, npm's notes, and its downloads, which are named by their content.
  return file.ends_with(kPluginFolder) || name == "_update-notifier-last-checked" ||
         name == "_cacache" ||
         // Vitest's type check keeps this in its package. tsc checks each entry against the source.
         (name == "tsconfig.tmp.tsbuildinfo" && text::has(file, "/vitest/"));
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
      // The tracer would see their daemons. But they also replay passes from caches of their own,
      // and then nothing shows what the tests had read.
      .daemon_clients = {"nx", "turbo"},
      .work_without_io_uring = {"node*"},
      .as_driver = {as_package_manager},
      .as_runtime = {as_runtime},
      .source_of_variables = {manifest_in_variables},
      .is_bookkeeping = {is_bookkeeping},
      .meanings = meanings()};
}

}  // namespace testwake::tools::node
