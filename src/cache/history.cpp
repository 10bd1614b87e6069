#include "testwake/cache/history.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstring>

#include "testwake/base/log.hpp"
#include "testwake/base/path.hpp"

namespace testwake::cache {
namespace {

using storage::Database;
using storage::DatabaseError;

constexpr std::int64_t kHistoryVersion = 1;
constexpr std::array kHistorySchema{
    "CREATE TABLE results (id INTEGER PRIMARY KEY, repository TEXT NOT NULL,"
    " project TEXT NOT NULL, time INTEGER NOT NULL, status TEXT NOT NULL, seconds REAL NOT NULL,"
    " key TEXT NOT NULL, passed BLOB NOT NULL)",
    "CREATE INDEX results_by_project ON results (repository, project)",
    "CREATE TABLE failures (result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,"
    " kind TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (result, kind, name)) WITHOUT ROWID",
    "PRAGMA user_version = 1"};

constexpr double kReadTimeoutSeconds = 0.05;
constexpr double kWriteTimeoutSeconds = 0.25;
constexpr std::int64_t kResultsOfAProject = 50;
// Older ones have faded too far to change the order of a run.
constexpr std::int64_t kRecentResults = 20;
constexpr std::int64_t kHistoryBytes = 32 << 20;
// Of one run's names and tags.
constexpr size_t kDetailBytes = 4U << 20U;

// False if the file has no tables yet.
bool has_history_tables(Database& database) {
  const std::int64_t version = database.integer("PRAGMA user_version");
  if (version > kHistoryVersion)
    throw DatabaseError(DatabaseError::Kind::Newer, "a newer testwake wrote it");
  return version == kHistoryVersion;
}

std::string bytes_of_tags(const std::vector<std::uint32_t>& tags) {
  return {reinterpret_cast<const char*>(tags.data()), tags.size() * sizeof(std::uint32_t)};
}

std::vector<std::uint32_t> tags_in(const std::string& bytes) {
  std::vector<std::uint32_t> tags(bytes.size() / sizeof(std::uint32_t));
  if (!tags.empty()) std::memcpy(tags.data(), bytes.data(), tags.size() * sizeof(std::uint32_t));
  return tags;
}

PastResult past_result_in(const Database::Row& row) {
  const auto status = status_named(row.bytes(1));
  const double seconds = row.real(2);
  if (!status || !std::isfinite(seconds) || seconds < 0)
    throw DatabaseError(DatabaseError::Kind::Damaged, "a result makes no sense");
  return {*status, seconds, row.integer(3), row.bytes(4)};
}

void read_past_tests(Database& database, std::int64_t id, PastResult& result) {
  database.run("SELECT passed FROM results WHERE id = ?", {id},
               [&](const Database::Row& row) { result.passed = tags_in(row.bytes(0)); });
  database.run("SELECT kind, name FROM failures WHERE result = ?", {id},
               [&](const Database::Row& row) {
                 result.failed.push_back({row.bytes(0), row.bytes(1)});
               });
}

// Freed pages are used again, so the file stops growing.
void make_room_in_history(Database& database) {
  constexpr std::string_view kUsedBytes =
      "SELECT (page_count - freelist_count) * page_size"
      " FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
  while (database.integer(kUsedBytes) > kHistoryBytes) {
    database.run(
        "DELETE FROM results WHERE id IN"
        " (SELECT id FROM results ORDER BY id LIMIT (SELECT count(*) / 8 + 1 FROM results))");
    if (database.integer("SELECT changes()") == 0)
      throw DatabaseError(DatabaseError::Kind::Damaged, "it is full of something else");
  }
}

}  // namespace

History::History(const std::string& store_folder, const Digest& repository)
    : store_(store_folder),
      file_(path::join(store_folder, "history.sqlite")),
      repository_(repository.hex().substr(0, 16)) {}

std::vector<PastResults> History::read(const Strings& projects, Detail detail) {
  const bool with_tests = detail == Detail::WithTests;
  std::vector<PastResults> found(projects.size());
  const auto read_all = [&](Database& database) {
    for (size_t at = 0; at < projects.size(); ++at) {
      database.run(
          "SELECT id, status, seconds, time, key FROM results"
          " WHERE repository = ? AND project = ? ORDER BY id DESC LIMIT ?",
          {repository_, projects[at], with_tests ? kResultsOfAProject : kRecentResults},
          [&](const Database::Row& row) {
            PastResult& result = found[at].emplace_back(past_result_in(row));
            if (with_tests && result.status != Status::Passed)
              read_past_tests(database, row.integer(0), result);
          });
    }
  };
  if (files::link_stamp(file_) && !transact(Access::Read, read_all))
    found.assign(projects.size(), {});
  return found;
}

void History::add(const std::map<std::string, PastResult>& results) {
  transact(Access::Write, [&](Database& database) {
    make_room_in_history(database);
    size_t detail_bytes = 0;
    const auto fits = [&](const std::string& detail) {
      return (detail_bytes += detail.size()) <= kDetailBytes;
    };
    for (const auto& [project, result] : results) {
      std::string passed = bytes_of_tags(result.passed);
      if (!fits(passed)) passed.clear();
      database.run("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                   {repository_, project, result.time, name_of(result.status), result.seconds,
                    result.key, Database::Blob{passed}});
      for (const auto& test : result.failed) {
        if (!fits(test.name)) break;
        database.run("INSERT OR IGNORE INTO failures VALUES (last_insert_rowid(), ?, ?)",
                     {test.kind, test.name});
      }
      database.run(
          "DELETE FROM results WHERE id IN (SELECT id FROM results"
          " WHERE repository = ? AND project = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
          {repository_, project, kResultsOfAProject});
    }
  });
}

std::optional<size_t> History::forget(const std::string& project) {
  size_t removed = 0;
  const auto remove = [&](Database& database) {
    database.run("DELETE FROM results WHERE repository = ? AND ? IN ('', project)",
                 {repository_, project});
    removed = database.integer("SELECT changes()");
  };
  if (files::link_stamp(file_) && !transact(Access::Write, remove)) return std::nullopt;
  return removed;
}

bool History::transact(Access access, const Work& work) {
  const auto trouble = [&](const Error& error, std::string_view cure) {
    warn(fmt::format("the history in {} is not used: {}. {}", file_, error.what(), cure));
  };
  // A damaged file makes way for a new one, which a writer then fills.
  for (int tries = access == Access::Write ? 2 : 1; tries > 0; --tries) {
    const auto opened = files::link_stamp(file_);
    try {
      attempt(access, work);
      return true;
    } catch (const DatabaseError& error) {
      if (error.kind == DatabaseError::Kind::Busy) {
        was_locked_ = true;
        log::debug(fmt::format("going on without {}, which is locked", file_));
      } else if (error.kind == DatabaseError::Kind::Newer) {
        trouble(error, "Upgrade testwake");
      } else if (error.kind == DatabaseError::Kind::Other) {
        trouble(error, "Mend that, or set TESTWAKE_CACHE_DIR");
      } else {
        warn(fmt::format("the history in {} is damaged, and starts again", file_));
        // Another run may have replaced it already.
        const auto now = files::link_stamp(file_);
        if (opened && now && now->inode == opened->inode) unlink(file_.c_str());
        continue;
      }
    } catch (const Error& error) {
      trouble(error, "Tests run as usual");
    }
    break;
  }
  return false;
}

void History::attempt(Access access, const Work& work) const {
  const bool writes = access == Access::Write;
  if (writes) store_.prepare();
  // Opening a named pipe could wait for ever.
  if (files::stamp(file_) && !files::is_file(file_))
    throw DatabaseError(DatabaseError::Kind::Damaged, "it is not a file");
  Database database(file_, writes ? kWriteTimeoutSeconds : kReadTimeoutSeconds);
  // Before all else, since a newer version's tables may not even parse.
  has_history_tables(database);
  // The journal makes a killed run harmless. What a power cut damages is not worth a wait.
  database.run("PRAGMA synchronous = OFF");
  database.run("PRAGMA foreign_keys = ON");
  database.run(writes ? "BEGIN IMMEDIATE" : "BEGIN");
  if (!has_history_tables(database)) {
    if (!writes) return;
    for (const char* statement : kHistorySchema) database.run(statement);
  }
  work(database);
  database.run("COMMIT");
}

void History::warn(const std::string& message) {
  if (!std::exchange(warned_, true)) log::warn(message);
}

}  // namespace testwake::cache
