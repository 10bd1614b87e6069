#include "testwake/fingerprint/toolchains.hpp"

#include <fmt/core.h>

#include <set>

#include "known_tools.hpp"
#include "named_programs.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/shebang.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/fingerprint/variables.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::fingerprint {
namespace {

constexpr double kProbeSeconds = 30;

std::optional<std::string> interpreter_of(const std::string& file) {
  const std::string line = shebang::line_of(file).value_or("");
  for (const auto word : text::words(line)) {
    if (path::name(word) != "env" && !word.starts_with('-') && !text::has(word, "=")) {
      return std::string(word);
    }
  }
  return std::nullopt;
}

// The files beside bin/ in which distributions state their version.
Digest distribution_of(const std::string& real, DiskDigests& digests) {
  const std::string home = path::join(real, "../..");
  Hasher hasher;
  for (const char* file :
       {"release", "VERSION", "version", "package.json", "bin/internal/engine.version"}) {
    hasher.field(digests.of(path::join(home, file)).raw());
  }
  if (text::is_one_of(path::name(real), {"mvn", "gradle"})) {
    hasher.field(text::join(files::names_in(home + "/lib"), "/"));
  }
  return hasher.finish();
}

// A stand-in's own bytes do not say what it will run, so it is asked, on every run.
bool stands_in(std::string_view name, const std::string& file, const std::string& real,
               bool is_outside_script) {
  if (path::name(path::parent(file)) == "shims") return true;
  if (known_tool(path::name(name)) == nullptr) return false;
  // These scripts are the tools themselves, and are slow to start.
  const bool is_the_tool =
      text::has(real, "/node_modules/") ||
      text::is_one_of(path::name(name), {"mvn", "gradle", "flutter", "pytest"});
  return is_version_manager(path::name(real)) || (is_outside_script && !is_the_tool) ||
         files::is_file(path::join(file, "../rustup"));
}

}  // namespace

Toolchains::Toolchains(std::string root, std::string top, FileTree tree, Environment environment,
                       DiskDigests& digests)
    : root_(std::move(root)),
      top_(std::move(top)),
      tree_(std::move(tree)),
      environment_(std::move(environment)),
      digests_(digests) {
  // Asking for a version must not start a download.
  environment_.set("RUSTUP_AUTO_INSTALL", "0");
  environment_.set("COREPACK_ENABLE_NETWORK", "0");
}

Tools Toolchains::of(const std::vector<Command>& commands, const Strings& types, bool built) {
  Tools tools;
  for (const auto& command : commands) {
    Strings pending = named_programs(command, tree_, environment_, built);
    for (const auto& type : types) {
      for (auto& name : toolchain_of_type(type)) pending.push_back(std::move(name));
    }
    for (std::set<std::string> seen; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (!seen.insert(name).second) continue;
      const Program& found = program(name, command.folder);
      if (found.file.empty()) continue;
      Digest& digest = tools.programs[std::string(path::name(name))];
      digest = digest.empty() ? found.digest
                              : Hasher().field(digest.raw()).field(found.digest.raw()).finish();
      pending.insert(pending.end(), found.needs.begin(), found.needs.end());
      tools.package_folders.insert(tools.package_folders.end(), found.package_folders.begin(),
                                   found.package_folders.end());
    }
  }
  return tools;
}

Strings Toolchains::missing_for(const Command& command) {
  const auto is_shell_word = [](std::string_view word) {
    return text::is_one_of(
        word, {".",  ":",   "}",    "case", "cd",    "done", "esac",   "eval",  "exit",  "export",
               "fi", "for", "read", "set",  "shift", "trap", "ulimit", "umask", "unset", "wait"});
  };
  Strings missing;
  for (auto words : shell::commands(command.line)) {
    words = shell::without_prefixes(std::move(words));
    // A path may name what an earlier step builds, and a variable may name anything.
    if (words.empty() || is_shell_word(words.front()) ||
        words.front().find_first_of("/$") != std::string::npos) {
      continue;
    }
    Strings needed{words.front()};
    if (const KnownTool* known = known_tool(words.front())) {
      needed.insert(needed.end(), known->needs.begin(), known->needs.end());
    }
    for (const auto& name : needed) {
      if (program(name, command.folder).file.empty()) missing.push_back(name);
    }
  }
  return missing;
}

const RepoPath& Toolchains::version_folder(const RepoPath& folder) {
  if (const auto known = version_folders_.find(folder); known != version_folders_.end()) {
    return known->second;
  }
  const Strings names = files::names_in(path::join(root_, folder));
  const bool pins = folder.empty() || std::any_of(names.begin(), names.end(), is_version_file);
  return version_folders_[folder] = pins ? folder : version_folder(RepoPath(path::parent(folder)));
}

const Program& Toolchains::program(const std::string& name, const RepoPath& folder) {
  const std::string& search_path = environment_.get("PATH");
  // Volta pins versions in package.json, and a relative PATH entry differs by folder.
  const bool by_folder = (text::has(name, "/") && !name.starts_with('/')) ||
                         text::has(search_path, ".volta") || text::has(':' + search_path, ":.") ||
                         text::has(':' + search_path, ":node_modules");
  const auto [known, is_new] =
      programs_.try_emplace({name, by_folder ? folder : version_folder(folder)});
  if (!is_new) return known->second;
  const std::string& java_home = environment_.get("JAVA_HOME");
  const auto file = process::find_program(
      name, name == "java" && !java_home.empty() ? java_home + "/bin" : search_path,
      path::join(root_, folder));
  if (file) known->second = inspect(name, *file, known->first.second);
  return known->second;
}

Program Toolchains::inspect(const std::string& name, const std::string& file,
                            const RepoPath& folder) {
  const std::string real = files::real_path(file).value_or(file);
  const auto short_name = path::name(name);
  const KnownTool* known = known_tool(short_name);
  const auto interpreter = interpreter_of(real);
  const auto portable = [&](const std::string& text) {
    return without_places(text, environment_, top_);
  };
  if (!path::within(real, top_)) stamps_[file] = files::stamp(file);

  Program program{.file = file};
  if (known != nullptr) program.needs = known->needs;
  if (interpreter) program.needs.push_back(*interpreter);
  Hasher hasher;
  hasher.field(digests_.of(real, interpreter ? portable : DiskDigests::Filter()).raw());
  if (!path::within(real, top_)) hasher.field(distribution_of(real, digests_).raw());
  if (short_name == "go") {
    hasher.field(
        digests_.of(environment_.xdg_folder("XDG_CONFIG_HOME", ".config") + "/go/env").raw());
  }

  const bool is_shim = stands_in(name, file, real, interpreter && !path::within(real, top_));
  if (is_shim || (known != nullptr && known->always_ask)) {
    Strings arguments = known != nullptr ? known->version_arguments : KnownTool().version_arguments;
    arguments.insert(arguments.begin(), file);
    const auto answer =
        process::capture(arguments, path::join(root_, folder), environment_, kProbeSeconds);
    log::debug(fmt::format("asked {} for its version: {:.80}", file, text::trim(answer.out)));
    const auto lines = text::lines(answer.out);
    if (answer.code == 0 && !lines.empty() && is_python(short_name)) {
      hasher.field(lines.front());
      program.package_folders.assign(lines.begin() + 1, lines.end());
    } else if (answer.code == 0 && short_name == "poetry") {
      program.needs.push_back(fmt::format("{}/bin/python", text::trim(answer.out)));
    } else {
      hasher.field(portable(answer.out + answer.err)).field(std::to_string(answer.code));
    }
    if (is_shim && short_name == "pytest") program.needs.emplace_back("python3");
  }
  program.digest = hasher.finish();
  return program;
}

std::optional<std::string> Toolchains::modified_program() const {
  for (const auto& [file, stamp] : stamps_) {
    if (files::stamp(file) != stamp) return file;
  }
  return std::nullopt;
}

}  // namespace testwake::fingerprint
