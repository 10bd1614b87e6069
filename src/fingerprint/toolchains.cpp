#include "testwake/fingerprint/toolchains.hpp"

#include <fmt/format.h>

#include <set>

#include "named_programs.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/shebang.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/fingerprint/variables.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/tools/environments.hpp"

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

Digest distribution_in(const std::string& home, const tools::Disk& disk) {
  Hasher hasher;
  for (const auto file : tools::program_rules().release_files)
    hasher.field(disk.digest_of(path::join(home, file)).raw());
  return hasher.finish();
}

bool has_any_part(std::string_view whole, const tools::Names& parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text::has(whole, part); });
}

std::string without_forwarders(std::string search_path) {
  const std::string whole = search_path;
  for (const auto folder : text::split(whole, ':')) {
    if (has_any_part(folder, tools::program_rules().forwarding_folders))
      search_path = text::replace_all(search_path, std::string(folder) + ':', "");
  }
  return search_path;
}

// A shim's own bytes do not say what it will run, so it is asked, on every run.
bool is_version_shim(std::string_view name, const std::string& file, const std::string& real,
                     bool is_outside_script) {
  if (path::name(path::parent(file)) == "shims") return true;
  const tools::KnownProgram* known = tools::known_program(path::name(name));
  if (known == nullptr) return false;
  const tools::ProgramRules& rules = tools::program_rules();
  const bool is_the_program = known->is_script || has_any_part(real, rules.script_folders);
  const auto lies_beside = [&](std::string_view manager) {
    return files::is_file(path::join(path::parent(file), manager));
  };
  return rules.version_managers.has(path::name(real)) || (is_outside_script && !is_the_program) ||
         std::ranges::any_of(rules.managers_of_their_folder, lies_beside);
}

// Such a command runs the same programs whether or not a virtual environment has been activated.
bool chooses_its_environment(const std::string& line, const std::string& folder) {
  const auto chooses = [&](const Strings& written) {
    const Strings words = shell::without_prefixes(written);
    if (words.size() > 1 && words[0] == "uv" && words[1] == "run")
      return !contains(words, "--active") && !contains(words, "--no-project");
    return !words.empty() && text::has(words[0], "/bin/") &&
           tools::is_environment(path::join(folder, words[0] + "/../.."));
  };
  const auto commands = shell::commands(line);
  return !commands.empty() && std::ranges::all_of(commands, chooses);
}

std::string without_environments(std::string_view search_path) {
  Strings kept;
  for (const auto folder : text::split(search_path, ':')) {
    if (!tools::is_environment(path::join(folder, ".."))) kept.emplace_back(folder);
  }
  return text::join(kept, ":");
}

}  // namespace

Toolchains::Toolchains(std::string root, std::string top, FileTree tree, Environment environment,
                       DiskDigests& digests)
    : disk_{std::move(root), std::move(top), std::move(tree), std::move(environment),
            std::bind_front(&DiskDigests::of, &digests)} {
  for (const auto& [name, value] : tools::program_rules().offline)
    disk_.environment.set(name, value);
}

Tools Toolchains::of(const std::vector<Command>& commands, const Strings& types, bool built) {
  Tools used;
  for (const auto& command : commands) {
    Strings pending = named_programs(command, disk_.tree, disk_.environment, built);
    for (const auto& type : types) {
      for (auto& name : tools::toolchain_of_type(type)) pending.push_back(std::move(name));
    }
    const bool has_own_environment =
        chooses_its_environment(command.line, path::join(disk_.root, command.folder));
    for (std::set<std::string> seen; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (!seen.insert(name).second) continue;
      const Program& found = program(name, command.folder, has_own_environment);
      if (found.file.empty()) continue;
      Digest& digest = used.programs[std::string(path::name(name))];
      digest = digest.empty() ? found.digest
                              : Hasher().field(digest.raw()).field(found.digest.raw()).finish();
      pending.insert(pending.end(), found.needs.begin(), found.needs.end());
      used.package_folders.insert(used.package_folders.end(), found.package_folders.begin(),
                                  found.package_folders.end());
    }
  }
  return used;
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
    if (const tools::KnownProgram* known = tools::known_program(words.front())) {
      if (known->is_optional_in != nullptr && known->is_optional_in(words)) continue;
      needed.insert(needed.end(), known->needs.begin(), known->needs.end());
    }
    for (const auto& name : needed) {
      const std::string folder = path::join(disk_.root, command.folder);
      if (program(name, command.folder).file.empty() &&
          !process::find_program(name, disk_.environment.get("PATH"), folder))
        missing.push_back(name);
    }
  }
  return missing;
}

const RepoPath& Toolchains::version_folder(const RepoPath& folder) {
  if (const auto known = version_folders_.find(folder); known != version_folders_.end()) {
    return known->second;
  }
  const Strings names = files::names_in(path::join(disk_.root, folder));
  const auto is_pin = [](const std::string& name) {
    return tools::program_rules().version_files.has(name);
  };
  const bool pins = folder.empty() || std::ranges::any_of(names, is_pin);
  return version_folders_[folder] = pins ? folder : version_folder(RepoPath(path::parent(folder)));
}

const Program& Toolchains::program(const std::string& name, const RepoPath& folder,
                                   bool skips_environments) {
  const std::string& search_path = disk_.environment.get("PATH");
  const bool by_folder = (text::has(name, "/") && !name.starts_with('/')) ||
                         has_any_part(':' + search_path, tools::program_rules().paths_by_folder);
  const auto [known, is_new] = programs_.try_emplace(
      {name, by_folder ? folder : version_folder(folder), skips_environments});
  if (!is_new) return known->second;
  const tools::KnownProgram* rules = tools::known_program(name);
  const bool has_variable = rules != nullptr && !rules->home_variable.empty();
  const std::string home =
      has_variable ? disk_.environment.get(std::string(rules->home_variable)) : "";
  std::string folders = without_forwarders(search_path);
  if (skips_environments) folders = without_environments(folders);
  const auto file = process::find_program(name, home.empty() ? folders : home + "/bin",
                                          path::join(disk_.root, folder));
  if (file) known->second = inspect(name, *file, std::get<1>(known->first));
  return known->second;
}

Program Toolchains::inspect(const std::string& name, const std::string& file,
                            const RepoPath& folder) {
  const std::string real = files::real_path(file).value_or(file);
  const auto short_name = path::name(name);
  const tools::KnownProgram* known = tools::known_program(short_name);
  const auto interpreter = interpreter_of(real);
  const std::string active = tools::active_environment(disk_.environment, disk_.top);
  const auto portable = [&](const std::string& text) {
    return without_places(active.empty() ? text : text::replace_all(text, active, "@"),
                          disk_.environment, disk_.top);
  };
  if (!path::within(real, disk_.top)) stamps_[file] = files::stamp(file);

  Program program{.file = file};
  if (known != nullptr) program.needs = known->needs;
  if (interpreter) program.needs.push_back(*interpreter);
  Hasher hasher;
  hasher.field(disk_.digest_of(real, interpreter ? portable : DiskDigests::Filter()).raw());
  const std::string home = path::join(real, "../..");
  if (!path::within(real, disk_.top)) hasher.field(distribution_in(home, disk_).raw());
  if (known != nullptr && known->settings != nullptr)
    hasher.field(known->settings(disk_, home).raw());

  const bool is_shim =
      is_version_shim(name, file, real, interpreter && !path::within(real, disk_.top));
  if (is_shim || (known != nullptr && known->always_ask)) {
    Strings arguments =
        known != nullptr ? known->version_arguments : tools::KnownProgram().version_arguments;
    arguments.insert(arguments.begin(), file);
    const auto answer = process::capture(arguments, path::join(disk_.root, folder),
                                         disk_.environment, kProbeSeconds);
    log::debug(fmt::format("asked {} for its version: {:.80}", file, text::trim(answer.out)));
    if (answer.code == 0 && !answer.out.empty() && known != nullptr &&
        known->read_answer != nullptr) {
      tools::Answer read = known->read_answer(answer.out);
      hasher.field(read.version);
      // The records of one environment's files say nothing of another's.
      for (const auto& needed : read.needs) hasher.field(portable(needed));
      program.package_folders = std::move(read.package_folders);
      program.needs.insert(program.needs.end(), read.needs.begin(), read.needs.end());
    } else {
      hasher.field(portable(answer.out + answer.err)).field(std::to_string(answer.code));
    }
    if (is_shim && known != nullptr)
      program.needs.insert(program.needs.end(), known->needs_behind_shim.begin(),
                           known->needs_behind_shim.end());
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
