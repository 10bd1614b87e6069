// Which programs a test uses shows only as it runs, so every step of the build gets a context.
#include <set>

#include "../common/units/marking.hpp"
#include "cmake_build.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"

namespace testwake::tools::cmake {
namespace {

constexpr std::string_view kWholeBuild = "the whole build";

bool is_object(std::string_view file) { return file.ends_with(".o"); }

bool has_linkable_name(std::string_view file) {
  return text::is_one_of(path::extension(file), {".a", ".o", ".so"}) ||
         text::has(path::name(file), ".so.");
}

bool holds_machine_code(const std::string& file) {
  constexpr size_t kMagicSize = 4;
  return text::is_one_of(files::read_start(file, kMagicSize), {"\177ELF", "!<ar"});
}

class BuildClaims {
 public:
  BuildClaims(const Build& build, const std::string& root)
      : build_(build), root_(root), real_folder_(files::real_path(build.folder).value_or("")) {}

  void send() const {
    for (const auto& file : build_.configuration) {
      if (!is_system_file(file)) mark::read(marks::kShared, file);
    }
    mark::made(kWholeBuild, build_.folder);
    for (const auto& [output, step] : build_.steps) {
      if (is_object(output) || (step.inputs.empty() && !step.makes_file)) continue;
      const std::string context = context_of(output);
      mark::need(kWholeBuild, context);
      if (step.makes_file && files::is_file(output)) mark::made(context, output);
      if (is_built_elsewhere(output, step)) mark::need(context, kWholeBuild);
      for (const auto& input : with_objects_opened(step.inputs)) claim_input(context, input);
    }
  }

 private:
  static bool is_system_file(std::string_view file) {
    return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
           file.starts_with("/usr/share/");
  }

  std::string context_of(const std::string& output) const {
    return "the build of " + path::relative(output, build_.folder);
  }

  const Build::Step* step_for(const std::string& output) const {
    const auto found = build_.steps.find(output);
    const bool exists =
        found != build_.steps.end() && (found->second.makes_file || !found->second.inputs.empty());
    return exists ? &found->second : nullptr;
  }

  // A program's objects share most of their headers, so they get no contexts of their own.
  Strings with_objects_opened(Strings inputs) const {
    std::set<std::string> seen(inputs.begin(), inputs.end());
    for (size_t at = 0; at < inputs.size(); ++at) {
      const Build::Step* object = is_object(inputs[at]) ? step_for(inputs[at]) : nullptr;
      if (object == nullptr) continue;
      for (const auto& input : object->inputs) {
        if (!is_system_file(input) && seen.insert(input).second) inputs.push_back(input);
      }
    }
    return {seen.begin(), seen.end()};
  }

  // As by an external project, whose compiler may have read any header that another step claims.
  static bool is_built_elsewhere(const std::string& output, const Build::Step& step) {
    return std::none_of(step.inputs.begin(), step.inputs.end(), is_object) &&
           (step.makes_file || has_linkable_name(output)) && !files::link_target(output) &&
           holds_machine_code(output);
  }

  bool is_imported_from_nearby(const std::string& input) const {
    if (!has_linkable_name(input) || text::has(input, "/vcpkg_installed/")) return false;
    const std::string real = files::real_path(input).value_or(input);
    return path::within(real, root_) || path::within(real, real_folder_);
  }

  void claim_input(const std::string& context, const std::string& input) const {
    const Build::Step* step = step_for(input);
    if (step == nullptr ? is_imported_from_nearby(input) : is_object(input) && !step->has_includes)
      mark::need(context, kWholeBuild);
    if (step != nullptr && !is_object(input)) mark::need(context, context_of(input));
    if (!is_system_file(input) && (step == nullptr || !path::within(input, build_.folder)))
      mark::read(context, input);
  }

  const Build& build_;
  const std::string& root_;
  std::string real_folder_;
};

}  // namespace

void claim_build(const Build& build, const std::string& root) { BuildClaims(build, root).send(); }

}  // namespace testwake::tools::cmake
