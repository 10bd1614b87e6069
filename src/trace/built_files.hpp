// Which part of a build has made a file, as an adapter's `made` marks tell.
#pragma once

#include <map>
#include <tuple>

#include "testwake/trace/tracer.hpp"

namespace testwake::trace {

class BuiltFiles {
 public:
  explicit BuiltFiles(const Scope& scope) : scope_(scope) {}

  // A folder's maker answers for the files that have none of their own.
  void add(Context maker, const std::string& file);
  std::vector<Context> makers_of(const std::string& file);

 private:
  // Holds under any name, and not for a later file that gets the same inode.
  using Identity = std::tuple<std::uint64_t, std::uint64_t, std::int64_t>;

  bool may_be_built(const std::string& file, const FileStamp& stamp) const;

  const Scope& scope_;
  std::map<Identity, std::vector<Context>> makers_;
  std::string folder_;
  Context folders_maker_ = kSharedContext;
  std::int64_t oldest_ns_ = INT64_MAX;
};

}  // namespace testwake::trace
