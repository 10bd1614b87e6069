#include "test_files.hpp"

#include "testwake/formats/spellings.hpp"

namespace testwake::sources {
namespace {

using text::is_one_of;

bool has_segment(std::string_view place, std::string_view segment) {
  for (size_t at = place.find(segment); at != std::string_view::npos;
       at = place.find(segment, at + 1)) {
    const size_t end = at + segment.size();
    if ((at == 0 || place[at - 1] == '/') && (end == place.size() || place[end] == '/'))
      return true;
  }
  return false;
}

// `a.test.js`, and `a.test` as an import names it. `api.spec.yaml` is data.
bool is_js_test_name(std::string_view name) {
  const auto extension = path::extension(name);
  if (is_one_of(extension, {".test", ".spec", ".snap"})) return true;
  name.remove_suffix(extension.size());
  return (name.ends_with(".test") || name.ends_with(".spec")) &&
         formats::is_js_extension(extension);
}

bool is_js_test(std::string_view place) {
  return is_js_test_name(path::name(place)) || configures_js_runner(place) ||
         has_segment(place, "__tests__") || has_segment(place, "__snapshots__");
}

bool is_top_level_python_test(std::string_view place) {
  return place == "conftest.py" || (place.ends_with(".py") && !text::has(place, "/") &&
                                    (place.starts_with("test_") || place.ends_with("_test.py")));
}

}  // namespace

TestConventions::TestConventions(const Project& project)
    : prefix_size_(project.path.empty() ? 0 : project.path.size() + 1),
      node_(contains(project.types, "node")),
      python_(contains(project.types, "python")),
      go_(contains(project.types, "go")),
      rust_(contains(project.types, "rust")),
      dart_(contains(project.types, "dart")),
      jvm_(contains(project.types, "maven") || contains(project.types, "gradle")) {}

bool TestConventions::covers(std::string_view place) const {
  if (place.size() <= prefix_size_) return false;
  place.remove_prefix(prefix_size_);
  if (!may_name_test_file(place)) return false;
  const auto top = place.substr(0, place.find('/'));
  return ((node_ || python_) && is_one_of(top, {"test", "tests"})) ||
         (node_ && is_js_test(place)) || (python_ && is_top_level_python_test(place)) ||
         (go_ && (place.ends_with("_test.go") || has_segment(place, "testdata"))) ||
         (rust_ && is_one_of(top, {"tests", "benches", "examples"})) ||
         (dart_ && is_one_of(top, {"test", "integration_test"})) ||
         (jvm_ && path::within(place, "src/test"));
}

bool TestConventions::is_among_fixtures(std::string_view place) const {
  if (place.size() <= prefix_size_ || !(node_ || python_ || go_ || rust_ || dart_ || jvm_))
    return false;
  place.remove_prefix(prefix_size_);
  if (!text::has(place, "fixture") && !text::has(place, "testdata")) return false;
  return std::ranges::any_of(text::split(place, '/'), [](std::string_view name) {
    return name.ends_with("-fixtures") || name.ends_with("_fixtures") ||
           is_one_of(name, {"fixture", "fixtures", "__fixtures__", "__testfixtures__",
                            "testfixtures", "testdata"});
  });
}

bool may_name_test_file(std::string_view specifier) {
  for (size_t at = 0; at + 3 <= specifier.size(); ++at) {
    const auto rest = specifier.substr(at);
    if (rest[0] == 'e' &&
        (rest.starts_with("est") || rest.starts_with("examples") || rest.starts_with("enches"))) {
      return true;
    }
    if (rest[0] == 'x' && rest.starts_with("xture")) return true;
    if (rest[0] == 's' && (rest.starts_with("spec") || rest.starts_with("snap"))) return true;
  }
  return false;
}

bool configures_js_runner(std::string_view name) {
  return name.starts_with("vitest.config.") || name.starts_with("vitest.workspace.") ||
         name.starts_with("jest.config.");
}

}  // namespace testwake::sources
