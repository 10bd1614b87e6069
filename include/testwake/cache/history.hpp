// Earlier results on this machine, in one SQLite file for all repositories. It is never a reason
// to fail or to wait: any trouble is one warning at most, and an empty answer.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "testwake/model/history.hpp"
#include "testwake/storage/database.hpp"
#include "testwake/storage/folder_store.hpp"

namespace testwake::cache {

class History {
 public:
  enum class Detail : std::uint8_t { Outcomes, WithTests };

  // Opens nothing yet. `repository` tells its projects from others of the same name.
  History(const std::string& store_folder, const Digest& repository);

  const std::string& file() const { return file_; }
  // One for each project.
  std::vector<PastResults> read(const Strings& projects, Detail detail);
  // Whether a read or a write was given up for another run's lock.
  bool was_locked() const { return was_locked_; }
  // By project, in one transaction.
  void add(const std::map<std::string, PastResult>& results);
  // One project's results, or with no name the repository's. How many went; nothing on trouble.
  std::optional<size_t> forget(const std::string& project);

 private:
  enum class Access : std::uint8_t { Read, Write };
  using Work = std::function<void(storage::Database&)>;

  // False if the work was not done.
  bool transact(Access access, const Work& work);
  void attempt(Access access, const Work& work) const;
  void warn(const std::string& message);

  storage::FolderStore store_;
  std::string file_;
  std::string repository_;
  bool warned_ = false;
  bool was_locked_ = false;
};

}  // namespace testwake::cache
