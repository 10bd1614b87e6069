// What a build leaves for the tests that it starts, as the marks `builds` and `output` tell.
// docs/development/adapters.md has the rules.
#pragma once

#include <unordered_map>

#include "testwake/trace/tracer.hpp"

namespace testwake::trace {

class Products {
 public:
  explicit Products(const Scope& scope) : scope_(scope) {}

  void start(pid_t builder, Context others);
  void add(Context context, const std::string& place);

  // The process that builds; 0 if there is none.
  pid_t builder() const { return builder_; }
  // Stands for whatever else the build has made.
  Context others() const { return others_; }
  // That of the nearest output around the path.
  std::optional<Context> context_of(const std::string& path) const;
  // An output outside the repository, such as a library, may be no work of this build.
  bool is_counted_by_context(const std::string& path) const {
    return path::within(path, scope_.top) && context_of(path);
  }
  // For a path that exists, and that no output holds.
  bool may_be_one(const std::string& real, const FileStamp& stamp, Use::Way way) const;

 private:
  const Scope& scope_;
  pid_t builder_ = 0;
  Context others_ = kSharedContext;
  std::int64_t started_ns_ = 0;
  std::unordered_map<std::string, Context> outputs_;
};

}  // namespace testwake::trace
