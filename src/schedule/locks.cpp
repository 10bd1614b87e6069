#include "testwake/schedule/locks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "testwake/base/digest.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::schedule {
namespace {

// A lock's file holds "COMMAND RUN CHECKOUT", the first two being process ids. A waiting run's
// holds "ENCLOSING... > AWAITED...".
constexpr std::string_view kWaitsPrefix = "waits-";

std::string line_in(const std::string& file) {
  std::string line = files::read(file).value_or("");
  line.resize(std::min(line.size(), line.find('\0')));
  return line;
}

pid_t leading_id(std::string_view word) {
  return static_cast<pid_t>(std::strtol(std::string(word).c_str(), nullptr, 10));
}

std::string ids_as_text(const std::set<pid_t>& ids) {
  std::string words;
  for (const pid_t id : ids) words += fmt::format("{} ", id);
  return words;
}

// " (process 12 in /a/b)", or nothing if the holder has not written its line yet.
std::string describe_holder(std::string_view line) {
  const auto words = text::words(line);
  if (words.size() < 3) return "";
  return fmt::format(" (process {} in {})", words[1], line.substr(words[2].data() - line.data()));
}

// /tmp comes first, since runs that differ in TMPDIR, HOME or their cache must still meet.
std::string make_lock_folder() {
  for (const char* parent : {"/tmp", static_cast<const char*>(std::getenv("TMPDIR"))}) {
    if (parent == nullptr || *parent != '/') continue;
    std::string folder = fmt::format("{}/testwake-locks-{}", parent, geteuid());
    mkdir(folder.c_str(), S_IRWXU);
    struct stat status {};
    if (lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid()) {
      return folder;
    }
  }
  throw Error("no folder for them can be made in /tmp. Set TMPDIR to a writable folder");
}

}  // namespace

std::optional<LockFile> LockFile::take(const std::string& file) {
  while (true) {
    Descriptor opened(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!opened || flock(opened.get(), LOCK_EX | LOCK_NB) != 0) {
      if (opened && errno == EWOULDBLOCK) return std::nullopt;
      throw Error(fmt::format("cannot lock {}: {}", file, std::strerror(errno)));
    }
    // Its last holder may have removed it since it was opened.
    struct stat status {};
    const auto named = files::stamp(file);
    if (fstat(opened.get(), &status) != 0 || (named && named->inode == status.st_ino))
      return LockFile(file, std::move(opened));
  }
}

LockFile::~LockFile() {
  if (opened_) unlink(file_.c_str());
}

// The closing NUL hides the rest of a longer line.
void LockFile::write(const std::string& line) const {
  if (pwrite(opened_.get(), line.c_str(), line.size() + 1, 0) < 0)
    log::debug(fmt::format("cannot write {}: {}", file_, std::strerror(errno)));
}

std::optional<Locks::Held> Locks::take(Strings names) {
  if (std::ranges::any_of(names, [&](const auto& name) { return refused_.contains(name); }))
    return std::nullopt;
  sort_unique(names);
  Held held;
  for (const auto& name : names) {
    try {
      if (take_one(name, held)) continue;
      refused_.insert(name);
      return std::nullopt;
    } catch (const Error& error) {
      log::warn(fmt::format("locks hold only within this run: {}.", error.what()));
    }
  }
  return held;
}

bool Locks::take_one(const std::string& name, Held& held) {
  for (std::string file = file_of(name);;) {
    if (auto lock = LockFile::take(file)) {
      lock->write(fmt::format("0 {} {}", getpid(), scope_.checkout));
      held.push_back(std::move(*lock));
      return true;
    }
    const std::string holder = line_in(file);
    const pid_t command = leading_id(holder);
    // Until its command has started, a holder cannot be told from one that encloses this run.
    if (command <= 0) return false;
    if (enclosing().contains(command)) {
      // The runs inside one command still take turns, on a lock of their own.
      file += fmt::format("-{}", command);
    } else if (waits_for_this_run(command)) {
      log::warn(fmt::format(
          "going on without the lock '{}', since its holder{} waits for this run. Add it to the "
          "`locks` of the test that starts testwake.",
          name, describe_holder(holder)));
      return true;
    } else {
      log::warn(fmt::format("waiting for the lock '{}', which another run holds{}.", name,
                            describe_holder(holder)));
      awaited_.insert(command);
      return false;
    }
  }
}

void Locks::name_command(const Held& held, pid_t command) const {
  for (const auto& lock : held)
    lock.write(fmt::format("{} {} {}", command, getpid(), scope_.checkout));
}

void Locks::publish_waits() {
  refused_.clear();
  const auto awaited = std::exchange(awaited_, {});
  if (awaited.empty()) return waits_.reset();
  try {
    if (!waits_) {
      auto taken = LockFile::take(fmt::format("{}/{}{}", folder(), kWaitsPrefix, getpid()));
      if (taken) waits_.emplace(std::move(*taken));
    }
    if (waits_) waits_->write(ids_as_text(enclosing()) + "> " + ids_as_text(awaited));
  } catch (const Error& error) {
    log::debug(error.what());
  }
}

// A test that holds one lock may start a testwake that needs another, so waits can form a circle.
bool Locks::waits_for_this_run(pid_t command) {
  std::multimap<pid_t, pid_t> waits;
  for (const auto& name : files::names_in(folder())) {
    const std::string file = path::join(folder(), name);
    // One that can be taken was left by a killed run, and goes.
    if (!name.starts_with(kWaitsPrefix) || LockFile::take(file)) continue;
    const std::string line = line_in(file);
    const auto sides = text::split(line, '>');
    if (sides.size() != 2) continue;
    for (const auto waiting : text::words(sides[0])) {
      for (const auto awaited : text::words(sides[1]))
        waits.emplace(leading_id(waiting), leading_id(awaited));
    }
  }
  for (std::vector<pid_t> open{command}; !open.empty();) {
    const pid_t next = open.back();
    open.pop_back();
    if (enclosing().contains(next)) return true;
    while (const auto wait = waits.extract(next)) open.push_back(wait.mapped());
  }
  return false;
}

std::string Locks::file_of(const std::string& name) {
  const bool is_local = name.starts_with("./");
  if (!is_local && !repository_) repository_ = scope_.repository();
  const std::string owner = is_local ? scope_.checkout : repository_.value_or("");
  return path::join(folder(), Hasher().field(owner).field(name).finish().hex());
}

const std::string& Locks::folder() {
  // A cleaner of /tmp may have removed it during a long run.
  if (folder_.empty() || !files::is_folder(folder_)) folder_ = make_lock_folder();
  return folder_;
}

const std::set<pid_t>& Locks::enclosing() {
  if (!enclosing_.empty()) return enclosing_;
  enclosing_ = {getpid(), getppid(), getsid(0)};
  std::map<pid_t, platform::Process> living;
  for (auto& each : platform::living_processes()) living.emplace(each.id, std::move(each));
  // A background job that has lost its parent is still in its command's session.
  for (std::vector<pid_t> open{getpid()}; !open.empty();) {
    const auto found = living.extract(open.back());
    open.pop_back();
    if (!found) continue;
    for (const pid_t id : {found.mapped().parent, found.mapped().session}) {
      enclosing_.insert(id);
      open.push_back(id);
    }
  }
  return enclosing_;
}

}  // namespace testwake::schedule
