#include "testwake/git/push_hook.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::git {
namespace {

constexpr std::string_view kBlockStart =
    "# testwake: `testwake hook uninstall` removes from here\n";
constexpr std::string_view kBlockEnd = "# to here.\n";
constexpr std::string_view kOwnHeader = "#!/bin/sh\n";
// A hook that cannot take shell lines is kept under this ending, and started after them.
constexpr std::string_view kSetAside = ".before-testwake";
constexpr std::string_view kChain = "exec \"$0.before-testwake\" \"$@\"\n";
// Where many repositories have one hook, each keeps its calls under this name in its git folder.
constexpr std::string_view kOptIn = "testwake-pre-push";
constexpr mode_t kRunnable = 0755;

struct HookPlace {
  std::string file;
  // A core.hooksPath outside the repository may serve others.
  bool serves_others = false;
  // Husky starts it with sh, whatever its mode.
  bool is_huskys = false;
};

HookPlace place_of_hook(const Repository& repository) {
  const Location& location = repository.location();
  const std::string folder = repository.setting("core.hooksPath").value_or("").empty()
                                 ? location.common_folder + "/hooks"
                                 : repository.user_file("core.hooksPath", "");
  if (files::link_stamp(folder) && !files::is_folder(folder)) {
    throw Error(fmt::format("core.hooksPath is {}, which is no folder. Unset it", folder));
  }
  // Husky writes that folder anew at every install, and runs the hooks beside it.
  const bool is_huskys = path::name(folder) == "_" && files::is_file(folder + "/h");
  return {path::join(is_huskys ? path::parent(folder) : folder, "pre-push"),
          !path::within(folder, location.top) && !path::within(folder, location.common_folder),
          is_huskys};
}

// The calls that `script` has for other workspaces of the repository, and then this one.
std::string calls_with(const std::string& command, std::string_view script) {
  static const Pattern call(
      R"((?s)  printf '%s\\n' "\$testwake_refs" \| .*? hook run(.*?) \|\| exit\n)");
  std::string calls;
  for (const auto& known : call.all(script)) {
    if (!command.ends_with(fmt::format(" hook run{}", known[1]))) calls += known[0];
  }
  return calls + fmt::format("  printf '%s\\n' \"$testwake_refs\" | {} || exit\n", command);
}

// What follows gets the refs too, as if git had written them.
std::string block_for(std::string_view calls) {
  return fmt::format(R"({}testwake_refs=$(cat)
if [ -n "$testwake_refs" ]; then
{}fi
[ -z "$testwake_refs" ] || exec <<TESTWAKE
$testwake_refs
TESTWAKE
{})",
                     kBlockStart, calls, kBlockEnd);
}

// Gives the lines that make the repository's own calls.
std::string opt_in(const Repository& repository, const std::string& command) {
  const std::string file = path::join(repository.location().common_folder, kOptIn);
  files::write_atomically(file, calls_with(command, files::read(file).value_or("")));
  return fmt::format(R"(  testwake_calls="$(git rev-parse --git-common-dir)/{}"
  [ ! -e "$testwake_calls" ] || . "$testwake_calls"
)",
                     kOptIn);
}

std::string without_block(std::string script, const std::string& file) {
  const size_t start = script.find(kBlockStart);
  if (start == std::string::npos) return script;
  const size_t end = script.find(kBlockEnd, start);
  if (end == std::string::npos) {
    throw Error(fmt::format("{}: testwake's lines have lost their end. Remove them by hand", file));
  }
  return script.erase(start, end + kBlockEnd.size() - start);
}

[[noreturn]] void fail_on_hook(std::string_view verb, const std::string& file) {
  throw Error(
      fmt::format("cannot {} {}: {}. Check its permissions", verb, file, std::strerror(errno)));
}

void write_hook(const std::string& file, const std::string& script, mode_t mode) {
  const std::string draft = file + ".testwake-draft";
  files::write_atomically(draft, script);
  if (chmod(draft.c_str(), mode) != 0 || rename(draft.c_str(), file.c_str()) != 0)
    fail_on_hook("write", file);
}

std::string read_hook(const std::string& file) {
  auto script = files::read(file);
  if (!script) fail_on_hook("read", file);
  return std::move(*script);
}

// Nothing if shell lines cannot go into the script.
std::optional<size_t> place_for_block(const std::string& script, bool is_huskys) {
  static const Pattern shell(
      R"(^#![ \t]*(?:\S*/env[ \t]+|\S*/)(?:ba|da|k|z)?sh(?:[ \t][^\r\n]*)?\n)");
  if (const auto first = shell.first(script)) return (*first)[0].size();
  return is_huskys && !script.starts_with("#!") ? std::optional<size_t>(0) : std::nullopt;
}

// One script may serve as every hook. Renamed, it would do nothing, and say nothing.
bool goes_by_its_name(std::string_view script) {
  static const Pattern own_name(
      R"((?i)\$\{0##|basename\W{1,8})"
      R"((?:0|BASH_SOURCE|PROGRAM_NAME|__file(?:__|name)|sys\.argv\[0|process\.argv\[1))");
  return own_name.found_in(script);
}

}  // namespace

bool is_push_hook_shared(const Repository& repository) {
  const std::string file = place_of_hook(repository).file;
  return path::within(file, repository.location().top) &&
         !path::within(file, repository.location().common_folder);
}

std::string install_push_hook(const Repository& repository, const std::string& command) {
  const auto [file, serves_others, is_huskys] = place_of_hook(repository);
  const std::string present = files::read(file).value_or("");
  const std::string block =
      block_for(serves_others ? opt_in(repository, command) : calls_with(command, present));
  const auto stamp = files::link_stamp(file);
  if (!stamp) {
    write_hook(file, std::string(kOwnHeader) + block, kRunnable);
    return "Wrote " + file;
  }
  // A link's target is not ours to edit, and a hook that git does not run must stay off.
  const bool runs = is_huskys || access(file.c_str(), X_OK) == 0;
  if (runs && S_ISREG(stamp->mode)) {
    std::string script = without_block(read_hook(file), file);
    if (const auto place = place_for_block(script, is_huskys)) {
      write_hook(file, script.insert(*place, block), stamp->mode & ALLPERMS);
      return "Added testwake to " + file;
    }
  }
  if (runs && goes_by_its_name(present)) {
    throw Error(
        fmt::format("{} goes by its own name, so it cannot be moved aside. Have it run `testwake "
                    "hook run` with git's input",
                    file));
  }
  const std::string aside = file + std::string(kSetAside);
  if (files::link_stamp(aside))
    throw Error(fmt::format("{} is in the way of moving {}. Remove one of them", aside, file));
  if (rename(file.c_str(), aside.c_str()) != 0) fail_on_hook("move", file);
  write_hook(file, std::string(kOwnHeader) + block + std::string(runs ? kChain : ""), kRunnable);
  return fmt::format("Wrote {}. The hook that was there is now {}, and {}", file, aside,
                     runs ? "runs after testwake" : "stays off");
}

std::string uninstall_push_hook(const Repository& repository) {
  const auto [file, serves_others, is_huskys] = place_of_hook(repository);
  const bool had_opted_in =
      unlink(path::join(repository.location().common_folder, kOptIn).c_str()) == 0;
  if (serves_others && had_opted_in) {
    return fmt::format(
        "testwake no longer runs before a push from here. Its lines stay in {}, which other "
        "repositories may use; uninstall again to remove them",
        file);
  }
  const auto stamp = files::link_stamp(file);
  const std::string script = stamp && S_ISREG(stamp->mode) ? read_hook(file) : "";
  const std::string rest = without_block(script, file);
  if (rest == script) return "testwake is not in " + file;
  if (rest != kOwnHeader && rest != std::string(kOwnHeader) + std::string(kChain)) {
    write_hook(file, rest, stamp->mode & ALLPERMS);
  } else if (const std::string aside = file + std::string(kSetAside); files::link_stamp(aside)) {
    if (rename(aside.c_str(), file.c_str()) != 0) fail_on_hook("move", aside);
  } else if (unlink(file.c_str()) != 0) {
    fail_on_hook("remove", file);
  }
  return "Removed testwake from " + file;
}

}  // namespace testwake::git
