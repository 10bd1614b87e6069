#include "member_reads.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {
namespace {

bool is_data(std::string_view file) {
  const auto name = path::name(file);
  return !name.starts_with('.') && !path::extension(name).empty() && !is_code(name) &&
         !text::is_one_of(name, {"pyvenv.cfg", "pytest.ini", "pytest.toml", "tox.ini"});
}

}  // namespace

bool is_code(std::string_view file) {
  return trace::is_toolchain_file(path::name(file)) ||
         text::is_one_of(
             path::extension(file),
             {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte",
              ".snap", ".map", ".py", ".pyi", ".rs", ".go", ".java", ".kt", ".dart"});
}

bool looks_like_a_tests_read(const Read& read, const TracedPath& traced) {
  if (read.kind == Read::Kind::Content)
    return traced.first_seen ? !is_code(read.path) : is_data(read.path);
  if (read.kind == Read::Kind::Presence) return !traced.first_seen && is_data(read.path);
  return std::any_of(traced.names.begin(), traced.names.end(), is_data) &&
         std::none_of(traced.names.begin(), traced.names.end(), is_code);
}

bool has_computed_import(std::string_view file, const std::string& on_disk) {
  static const Pattern call(
      R"(\b(?:import|require|(?:import|require)Actual|import_module|__import__|run_path|run_module))"
      R"(\(\s*(?:[^'"\s)]|['"][^'"\n]*['"]\s*[+%.])|\bspec_from_file_location\()");
  return is_code(file) && call.found_in(files::read(on_disk).value_or(""));
}

}  // namespace testwake::engine
