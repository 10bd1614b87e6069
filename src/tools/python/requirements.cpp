#include "requirements.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/formats/spellings.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::python {

void Requirements::add(std::string_view written, const Context& context) {
  static const Pattern editable(R"(^(?:-e|--editable)[\s=]*)");
  static const Pattern named(
      R"(^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*(.+)|[<>=!~;(-]|$))");
  static const Pattern egg(R"([#&]egg=([\w.-]+))");
  static const Pattern local(R"(^(?:\.|file:|\$?\{|[\w.-]+(?:/|$)))");
  const auto trimmed = text::trim(written);
  const std::string line = editable.replace(std::string(trimmed), "");
  const auto match = named.first(line);
  // The pattern also takes the start of `my-libs/core` for a name.
  const bool is_path = local.found_in(line) && text::has(text::words(line).front(), "/");
  const bool is_named = match && !is_path && (line == trimmed || !(*match)[2].empty());
  const auto fragment = egg.first(line);
  const std::string_view name = is_named ? (*match)[1] : fragment ? (*fragment)[1] : "";
  const std::string_view location = is_named ? (*match)[2] : line;
  if (local.found_in(location)) {
    add_path(name, location, context);
  } else if (!name.empty()) {
    keep({formats::normalized_python_name(name),
          {},
          context.origin,
          context.test_only,
          context.option});
  } else {
    return;
  }
  all_.back().is_editable = line != trimmed;
  all_.back().written = line;
}

void Requirements::add_path(std::string_view name, std::string_view written,
                            const Context& context) {
  // PDM and Hatch have placeholders for the package's folder.
  static const Pattern start(R"(^(?:file:(?://)?)?(?:/?\$\{(?:PROJECT_ROOT|PWD)\}|\{root:\w+\})/?)"
                             R"(|^file:(?://)?)");
  static const Pattern end(R"(\s*(?:[\[;#].*| --.*)$)");
  const std::string relative = text::replace_all(
      text::replace_all(end.replace(start.replace(std::string(written), ""), ""), "%20", " "), "\\",
      "/");
  Requirement requirement{
      formats::normalized_python_name(name), {}, context.origin, context.test_only, context.option};
  // pip reads a path from where it is started, which may be any of these.
  for (const auto base : {std::string_view(folder_), path::parent(context.origin.file), {}}) {
    const auto place = tree_->resolve(base, relative);
    if (!place || !(tree_->has_folder(*place) || tree_->has_file(*place))) continue;
    if (base.empty() && !requirement.places.empty()) continue;
    requirement.places.push_back(*place);
  }
  keep(std::move(requirement));
}

void Requirements::add_line(std::string_view line, const Context& context, std::string& problem,
                            size_t depth) {
  static const Pattern include(R"(^(?:-[rc]|--requirement|--constraint)[\s=]*(\S.*))");
  const auto match = include.first(line);
  if (!match) {
    add(line, context);
  } else if (const auto included = tree_->resolve(path::parent(context.origin.file), (*match)[1])) {
    add_file(*included, problem, depth + 1);
  }
}

void Requirements::add_file(const RepoPath& file, std::string& problem, size_t depth) {
  static const Pattern comment(R"((?:^|\s)#.*|\\$)");
  if (known_files_.contains(file)) return;
  if (depth > kDeepestScript) return keep_first(problem, chain_too_long(file));
  known_files_.insert(file);
  files_.push_back(file);
  const std::string content = read_script(*tree_, file, problem);
  Context context{{file}};
  for (const auto written : text::lines(content)) {
    ++context.origin.line;
    add_line(text::trim(comment.replace(std::string(written), "")), context, problem, depth);
  }
}

bool Requirements::is_from_a_file(const Requirement& requirement) const {
  return known_files_.contains(requirement.origin.file);
}

void Requirements::keep(Requirement requirement) {
  const auto best = best_.try_emplace(requirement.name, all_.size()).first;
  if (requirement.option.empty() && !is_from_a_file(requirement)) best->second = all_.size();
  all_.push_back(std::move(requirement));
}

const Requirement* Requirements::find(std::string_view name) const {
  const auto best = best_.find(name);
  return best == best_.end() ? nullptr : &all_[best->second];
}

}  // namespace testwake::tools::python
