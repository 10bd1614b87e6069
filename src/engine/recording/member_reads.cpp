#include "member_reads.hpp"

#include "testwake/tools/source_files.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {
namespace {

bool is_data(std::string_view file) {
  const auto name = path::name(file);
  return !name.starts_with('.') && !path::extension(name).empty() && !is_code(name) &&
         !tools::is_runner_setting(name);
}

}  // namespace

bool is_code(std::string_view file) {
  return trace::is_toolchain_file(path::name(file)) || tools::is_source(file);
}

bool looks_like_a_tests_read(const Read& read, const TracedPath& traced) {
  if (read.kind == Read::Kind::Content)
    return traced.first_seen ? !is_code(read.path) : is_data(read.path);
  if (read.kind == Read::Kind::Presence) return !traced.first_seen && is_data(read.path);
  return std::any_of(traced.names.begin(), traced.names.end(), is_data) &&
         std::none_of(traced.names.begin(), traced.names.end(), is_code);
}

bool has_computed_import(std::string_view file, const std::string& on_disk) {
  return is_code(file) && tools::has_computed_import(files::read(on_disk).value_or(""));
}

}  // namespace testwake::engine
