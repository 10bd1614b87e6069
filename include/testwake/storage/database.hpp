// A connection to SQLite, which is loaded when the first one is made.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace testwake::storage {

class DatabaseError : public Error {
 public:
  enum class Kind : std::uint8_t { Busy, Damaged, Newer, Other };

  DatabaseError(Kind what_kind, const std::string& message) : Error(message), kind(what_kind) {}

  Kind kind;
};

// Every function throws Error. A transaction that is still open at the end is rolled back.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::int64_t, double, std::string_view, Blob>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    std::int64_t integer(int column) const;
    double real(int column) const;
    // Of a text or a blob.
    std::string bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // Makes the file if there is none. All its waits for locks take `timeout_seconds` together.
  Database(const std::string& file, double timeout_seconds);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  // One statement, which is compiled once. `sql` must outlive the connection.
  void run(std::string_view sql, std::initializer_list<Value> values = {},
           const std::function<void(const Row&)>& each_row = {});
  // The first column of its last row, else 0.
  std::int64_t integer(std::string_view sql, std::initializer_list<Value> values = {});

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<Handle, int (*)(Handle*)>;

  sqlite3_stmt* compiled(std::string_view sql);
  static void check(int code);

  double timeout_seconds_;
  Owned<sqlite3> connection_{nullptr, nullptr};
  std::map<std::string_view, Owned<sqlite3_stmt>> statements_;
};

}  // namespace testwake::storage
