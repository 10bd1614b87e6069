#include "testwake/git/trial_worktree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "backend.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"

namespace testwake::git {
namespace {

// The lock goes with the process, however that ends.
Descriptor wait_for_turn(const Location& location) {
  const std::string file = path::join(location.common_folder, "testwake/batch.lock");
  files::make_folders(std::string(path::parent(file)));
  Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (lock && errno == EWOULDBLOCK) {
    log::warn("waiting for another `testwake batch` in this repository to end");
    if (flock(lock.get(), LOCK_EX) == 0) return lock;
  }
  throw Error(fmt::format("cannot lock {}: {}. `batch` needs to write to git's folder", file,
                          std::strerror(errno)));
}

// Outside the checkout, where no tool would find the user's packages or settings above it. The
// path is the same each time, so that compilers' caches serve the next batch too.
Location place_for_trials(const Location& users, const Environment& environment) {
  std::string parent = environment.get("TMPDIR");
  if (!parent.starts_with('/') || path::within(parent, users.top)) parent = "/tmp";
  const std::string name = fmt::format(
      "testwake-batch-{:.12}",
      Hasher().field(users.common_folder).field(std::to_string(geteuid())).finish().hex());
  return {path::join(files::real_path(parent).value_or(parent), name),
          path::join(users.common_folder, "worktrees/" + name), users.common_folder};
}

// A test may leave a read-only folder.
void make_folders_writable(const std::string& top) {
  for (Strings pending{top}; !pending.empty();) {
    const std::string place = std::move(pending.back());
    pending.pop_back();
    if (!S_ISDIR(files::link_stamp(place).value_or(FileStamp()).mode)) continue;
    chmod(place.c_str(), S_IRWXU);
    for (const auto& name : files::names_in(place)) pending.push_back(path::join(place, name));
  }
}

void remove_if_own(const std::string& folder) {
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0 || status.st_uid != geteuid()) return;
  std::error_code trouble;
  std::filesystem::remove_all(folder, trouble);
  if (trouble) {
    make_folders_writable(folder);
    std::filesystem::remove_all(folder, trouble);
  }
  if (trouble) log::warn(fmt::format("cannot remove {}: {}", folder, trouble.message()));
}

}  // namespace

TrialWorktree::TrialWorktree(const Repository& repository, const Digest& base)
    : base_(base),
      environment_(repository.environment()),
      location_(place_for_trials(repository.location(), environment_)),
      lock_(wait_for_turn(repository.location())) {
  for (const std::string role : {"AUTHOR", "COMMITTER"}) {
    environment_.set("GIT_" + role + "_NAME", "testwake");
    environment_.set("GIT_" + role + "_EMAIL", "testwake@localhost");
  }
  remove();
  // Another user may have taken the name, so the folder has to be new.
  if (mkdir(top().c_str(), S_IRWXU) != 0) {
    throw Error(fmt::format("cannot make {}: {}. Set TMPDIR to a folder of your own", top(),
                            std::strerror(errno)));
  }
  try {
    ask(repository.location(), {"worktree", "add", "--quiet", "--detach", top(), base.hex()});
  } catch (const Error&) {
    remove();
    throw;
  }
}

TrialWorktree::~TrialWorktree() {
  try {
    remove();
  } catch (const std::exception& error) {
    log::warn(error.what());
  }
}

// By hand, since `git worktree prune` would also drop the user's worktrees on unmounted disks.
void TrialWorktree::remove() const {
  // An earlier run may have had another TMPDIR.
  const std::string pointer = files::read(location_.git_folder + "/gitdir").value_or("");
  const std::string earlier = path::join(location_.git_folder, path::parent(text::trim(pointer)));
  if (path::name(earlier) == path::name(top())) remove_if_own(earlier);
  remove_if_own(top());
  remove_if_own(location_.git_folder);
  rmdir(std::string(path::parent(location_.git_folder)).c_str());
}

std::string TrialWorktree::ask(const Location& where, const Strings& arguments) const {
  // Nothing of the user's runs, and nothing that worktrees share is changed or tidied, and every
  // file is checked out.
  Strings words;
  for (const char* setting :
       {"core.hooksPath=/dev/null", "core.fsmonitor=", "rerere.enabled=false", "gc.auto=0",
        "maintenance.auto=false", "submodule.recurse=false", "merge.autoStash=false",
        "core.sparseCheckout=false", "index.sparse=false"}) {
    words.insert(words.end(), {"-c", setting});
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  return ask_git(where, environment_, std::move(words));
}

void TrialWorktree::reset(const std::function<bool(const RepoPath&)>& keeps) const {
  // Not `reset`, which would move a branch that a test has checked out here.
  ask(location_, {"checkout", "--quiet", "--force", "--detach", base_.hex()});
  ask(location_, {"clean", "--quiet", "--force", "--force", "-d"});
  const std::string listed = ask(location_, {"status", "--porcelain", "-z", "--ignored=matching",
                                             "--untracked-files=normal", "--no-renames"});
  constexpr std::string_view kIgnored = "!! ";
  for (const auto entry : text::split(listed, '\0')) {
    if (!entry.starts_with(kIgnored)) continue;
    const RepoPath ignored = path::join("", entry.substr(kIgnored.size()));
    if (!keeps(ignored)) remove_if_own(path::join(top(), ignored));
  }
}

std::vector<RepoPath> TrialWorktree::merge(const Digest& commit) const {
  try {
    ask(location_, {"merge", "--quiet", "--ff", "--no-edit", "--no-gpg-sign",
                    "--no-verify-signatures", commit.hex()});
    return {};
  } catch (const Error&) {
    const std::string listed = ask(location_, {"diff", "--name-only", "-z", "--diff-filter=U"});
    const auto conflicts = text::split(listed, '\0');
    if (conflicts.empty()) throw;
    ask(location_, {"reset", "--quiet", "--hard"});
    return {conflicts.begin(), conflicts.end()};
  }
}

}  // namespace testwake::git
