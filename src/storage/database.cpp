#include "testwake/storage/database.hpp"

#include <sqlite3.h>
#include <unistd.h>

#include "late_library.hpp"
#include "testwake/base/units.hpp"

#ifdef TESTWAKE_LINK_SQLITE
#define TESTWAKE_SQLITE(name) (&::name)
#else
#define TESTWAKE_SQLITE(name) TESTWAKE_LATE(library, name)
#endif

namespace testwake::storage {
namespace {

struct SqliteLibrary {
  LateLibrary library{{"libsqlite3.so.0"}, "libsqlite3-0"};
  decltype(&sqlite3_open_v2) open = TESTWAKE_SQLITE(sqlite3_open_v2);
  decltype(&sqlite3_close) close = TESTWAKE_SQLITE(sqlite3_close);
  decltype(&sqlite3_busy_handler) busy_handler = TESTWAKE_SQLITE(sqlite3_busy_handler);
  decltype(&sqlite3_errstr) errstr = TESTWAKE_SQLITE(sqlite3_errstr);
  decltype(&sqlite3_prepare_v2) prepare = TESTWAKE_SQLITE(sqlite3_prepare_v2);
  decltype(&sqlite3_finalize) finalize = TESTWAKE_SQLITE(sqlite3_finalize);
  decltype(&sqlite3_reset) reset = TESTWAKE_SQLITE(sqlite3_reset);
  decltype(&sqlite3_step) step = TESTWAKE_SQLITE(sqlite3_step);
  decltype(&sqlite3_bind_int64) bind_int64 = TESTWAKE_SQLITE(sqlite3_bind_int64);
  decltype(&sqlite3_bind_double) bind_double = TESTWAKE_SQLITE(sqlite3_bind_double);
  decltype(&sqlite3_bind_text) bind_text = TESTWAKE_SQLITE(sqlite3_bind_text);
  decltype(&sqlite3_bind_blob) bind_blob = TESTWAKE_SQLITE(sqlite3_bind_blob);
  decltype(&sqlite3_column_int64) column_int64 = TESTWAKE_SQLITE(sqlite3_column_int64);
  decltype(&sqlite3_column_double) column_double = TESTWAKE_SQLITE(sqlite3_column_double);
  decltype(&sqlite3_column_blob) column_blob = TESTWAKE_SQLITE(sqlite3_column_blob);
  decltype(&sqlite3_column_bytes) column_bytes = TESTWAKE_SQLITE(sqlite3_column_bytes);
};

const SqliteLibrary& sqlite() {
  static const SqliteLibrary loaded;
  return loaded;
}

// SQLite's own timeout starts anew for each lock.
int wait_until_timeout(void* timeout, int /*tries*/) {
  constexpr useconds_t kPauseMicroseconds = 2000;
  double& seconds_left = *static_cast<double*>(timeout);
  if (seconds_left <= 0) return 0;
  const double started = units::steady_seconds();
  usleep(kPauseMicroseconds);
  seconds_left -= units::steady_seconds() - started;
  return 1;
}

// A null pointer would bind NULL, and an empty view may have one.
struct ValueBinder {
  sqlite3_stmt* statement;
  int place;

  int operator()(std::int64_t value) const { return sqlite().bind_int64(statement, place, value); }
  int operator()(double value) const { return sqlite().bind_double(statement, place, value); }
  int operator()(std::string_view text) const {
    return sqlite().bind_text(statement, place, text.empty() ? "" : text.data(),
                              static_cast<int>(text.size()), SQLITE_STATIC);
  }
  int operator()(Database::Blob blob) const {
    return sqlite().bind_blob(statement, place, blob.bytes.empty() ? "" : blob.bytes.data(),
                              static_cast<int>(blob.bytes.size()), SQLITE_STATIC);
  }
};

}  // namespace

std::int64_t Database::Row::integer(int column) const {
  return sqlite().column_int64(statement_, column);
}

double Database::Row::real(int column) const { return sqlite().column_double(statement_, column); }

std::string Database::Row::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite().column_blob(statement_, column));
  if (start == nullptr) return "";
  return {start, static_cast<size_t>(sqlite().column_bytes(statement_, column))};
}

Database::Database(const std::string& file, double timeout_seconds)
    : timeout_seconds_(timeout_seconds) {
  sqlite3* opened = nullptr;
  const int code =
      sqlite().open(file.c_str(), &opened,
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_ = Owned<sqlite3>(opened, sqlite().close);
  check(code);
  sqlite().busy_handler(opened, wait_until_timeout, &timeout_seconds_);
}

void Database::run(std::string_view sql, std::initializer_list<Value> values,
                   const std::function<void(const Row&)>& each_row) {
  const Owned<sqlite3_stmt> running(compiled(sql), sqlite().reset);
  int place = 0;
  for (const Value& value : values) check(std::visit(ValueBinder{running.get(), ++place}, value));
  int code = sqlite().step(running.get());
  for (; code == SQLITE_ROW; code = sqlite().step(running.get())) {
    if (each_row) each_row(Row(running.get()));
  }
  if (code != SQLITE_DONE) check(code);
}

std::int64_t Database::integer(std::string_view sql, std::initializer_list<Value> values) {
  std::int64_t found = 0;
  run(sql, values, [&](const Row& row) { found = row.integer(0); });
  return found;
}

sqlite3_stmt* Database::compiled(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end())
    return known->second.get();
  sqlite3_stmt* statement = nullptr;
  check(sqlite().prepare(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement,
                         nullptr));
  statements_.emplace(sql, Owned<sqlite3_stmt>(statement, sqlite().finalize));
  return statement;
}

// The statements are fixed, so one that does not fit the tables shows damage too.
void Database::check(int code) {
  using Kind = DatabaseError::Kind;
  if (code == SQLITE_OK) return;
  const bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
                          code == SQLITE_CONSTRAINT;
  throw DatabaseError(code == SQLITE_BUSY ? Kind::Busy
                      : is_damaged        ? Kind::Damaged
                                          : Kind::Other,
                      sqlite().errstr(code));
}

}  // namespace testwake::storage
