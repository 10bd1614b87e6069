// Where a path in a source leads.
#include "resolver.hpp"

namespace testwake::sources {
namespace {

using Type = Target::Type;

// A computed part may hold slashes, so "data/*.json" becomes "data/**/*.json".
std::string at_any_depth(std::string_view pattern) {
  const auto start = Glob::fixed_prefix(pattern);
  const std::string rest = path::relative(pattern, start);
  const bool needs_depth = rest.starts_with('*') && !rest.starts_with("**");
  return path::join(start, needs_depth ? "**/" + rest : rest);
}

}  // namespace

void Resolver::path_literal(const Mention& mention, const Asker& asker, Targets& found) const {
  const auto written = mention.text;
  const std::string_view home = asker.project.path;
  if (mention.kind != Kind::ProjectPath) path_from(asker.folder, written, asker, found);
  if (mention.kind == Kind::FilePath) return;
  const size_t from_file = found.size();
  // In a sibling's file, a path that stays inside is meant from that sibling's folder.
  const auto owners = owners_of(asker.folder);
  const bool is_in_sibling = mention.kind != Kind::ProjectPath && !owners.empty() &&
                             workspace_.projects[owners.front()].path != home;
  if (is_in_sibling) path_from(workspace_.projects[owners.front()].path, written, asker, found);
  if (is_in_sibling ? written.starts_with("../")
                    : mention.kind == Kind::ProjectPath || home != asker.folder) {
    path_from(home, written, asker, found);
  }
  if (mention.kind == Kind::ProjectPath) return;
  file_from_above(written, asker, found);
  if (mention.kind != Kind::BasedPath) return;
  // With both ends unknown, `join(folder, "..", name)` is no sign that it leaves the project.
  const auto is_computed = [](const Target& each) { return each.type == Type::Computed; };
  found.erase(
      std::remove_if(found.begin() + static_cast<long>(from_file), found.end(), is_computed),
      found.end());
  // An unknown base is often the workspace root, if what follows is a folder in a sibling.
  if (!is_in_sibling && text::has(written, "/") && tree_.has_folder(written) &&
      !owners_of(written).empty() && sources_.at_or_below(path::join(home, written)).empty()) {
    path_from("", written, asker, found);
  }
}

void Resolver::file_name(std::string_view written, const Asker& asker, Targets& found) const {
  for (const std::string_view base : {asker.folder, std::string_view(asker.project.path)}) {
    auto place = tree_.resolve(base, written);
    if (place && tree_.has_file(*place)) found.push_back({std::move(*place)});
  }
  file_from_above(written, asker, found);
}

// Other code may join the string to any folder above the project.
void Resolver::file_from_above(std::string_view written, const Asker& asker, Targets& found) const {
  const std::string_view home = asker.project.path;
  if (home.empty() || written.starts_with("../")) return;
  for (auto folder = home; !folder.empty();) {
    folder = path::parent(folder);
    const FileEntry* file = tree_.find(folder.empty() ? written : path::join(folder, written));
    if (file == nullptr) continue;
    // "package.json" or "README.md" means the project's own, if it has one.
    if (!text::has(written, "/") && tree_.has_file(path::join(home, written))) return;
    found.push_back({RepoPath(file->path)});
  }
}

void Resolver::folder_variable(std::string_view written, const Asker& asker, Targets& found) const {
  std::call_once(python_imports_listed_, [&] {
    for (const auto& file : tree_.files()) {
      if (sources_.language(file) != Language::Python) continue;
      for_each_mention(sources_.mentions(file), [&](const Mention& each) {
        if (each.kind != Kind::PythonImport) return;
        python_imports_.insert(path::name(each.text));
        python_imports_.insert(each.text.substr(path::parent(each.text).rfind('/') + 1));
      });
    }
  });
  const size_t end_of_name = written.find('\n');
  const std::string module(path::name(python_module_at(asker.file)));
  if (python_imports_.contains(module) || python_imports_.contains(module + "/__init__") ||
      python_imports_.contains(path::join(module, written.substr(0, end_of_name)))) {
    path_from(asker.folder, written.substr(end_of_name + 1), asker, found);
  }
}

void Resolver::path_from(std::string_view base, std::string_view written, const Asker& asker,
                         Targets& found) const {
  auto place = tree_.resolve(base, written);
  if (!place) return;
  const std::string_view home = asker.project.path;
  const bool is_computed = text::has(written, "*");
  // `folder/*` is the folder.
  while (is_computed && text::is_one_of(path::name(*place), {"*", "**"}))
    *place = path::parent(*place);
  if (is_computed && text::has(*place, "*")) {
    const auto start = Glob::fixed_prefix(*place);
    if (!path::within(start, home) && written.starts_with("../"))
      found.push_back({at_any_depth(*place), Type::Computed});
    // `../**/*.ts` does not say that the sources which it matches are run.
    if (path::within(home, start) && path::relative(*place, start).starts_with("**")) return;
    return found.push_back({std::move(*place), Type::Pattern});
  }
  if (path::within(asker.folder, *place) || path::within(home, *place) ||
      path::name(*place) == "..") {
    if (is_computed && !path::within(*place, home))
      found.push_back({std::move(*place), Type::Computed});
    return;
  }
  // As `require` would read it.
  if (written.starts_with("../") && sources_.at_or_below(*place).empty()) {
    if (auto module = find_js_module(tree_, *place)) found.push_back({std::move(*module)});
  }
  found.push_back({std::move(*place)});
}

}  // namespace testwake::sources
