// Locks that hold between the runs of one user on one machine.
//
// Each is a file under flock(), which the system releases however its holder ends. A job takes all
// of its locks or none, so runs cannot deadlock by the order of their locks.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "testwake/base/files.hpp"

namespace testwake::schedule {

// A locked file, which is removed when it is released.
class LockFile {
 public:
  // Nothing if another holds it. Throws Error if the file cannot be made or locked.
  static std::optional<LockFile> take(const std::string& file);
  LockFile(LockFile&&) noexcept = default;
  LockFile& operator=(LockFile&&) = delete;
  ~LockFile();

  // Replaces the line that other runs read from it.
  void write(const std::string& line) const;

 private:
  LockFile(std::string file, Descriptor opened)
      : file_(std::move(file)), opened_(std::move(opened)) {}

  std::string file_;
  Descriptor opened_;
};

struct LockScope {
  // Names that start with "./" are shared by the runs in this folder.
  std::string checkout;
  // Other names are shared by the runs for which this gives the same text.
  std::function<std::string()> repository;
};

class Locks {
 public:
  using Held = std::vector<LockFile>;

  explicit Locks(LockScope scope) : scope_(std::move(scope)) {}

  // Never waits. Gives nothing, and says what it waits for, if another run holds one of them.
  std::optional<Held> take(Strings names);
  // Lets a testwake inside this command know that the locks are held on its behalf.
  void name_command(const Held& held, pid_t command) const;
  // Ends a round of take() calls, and tells other runs which commands this one now waits for.
  void publish_waits();

 private:
  bool take_one(const std::string& name, Held& held);
  std::string file_of(const std::string& name);
  const std::string& folder();
  // This process's ancestors and their sessions, among which is any command that it runs inside.
  const std::set<pid_t>& enclosing();
  bool waits_for_this_run(pid_t command);

  LockScope scope_;
  std::optional<std::string> repository_;
  std::string folder_;
  std::set<pid_t> enclosing_;
  // Of this round.
  std::set<std::string> refused_;
  std::set<pid_t> awaited_;
  std::optional<LockFile> waits_;
};

}  // namespace testwake::schedule
