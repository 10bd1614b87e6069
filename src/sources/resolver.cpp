// Packages by name. import_resolution.cpp has each language's rules, and path_resolution.cpp paths.
#include "resolver.hpp"

#include "other_case.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::sources {

Resolver::Resolver(const Workspace& workspace, const std::vector<Package>& packages,
                   const ScannedTree& sources)
    : workspace_(workspace),
      sources_(sources),
      tree_(sources.tree()),
      index_(workspace.projects),
      js_scopes_(sources, packages),
      python_modules_(python_modules(sources, index_, workspace.projects)),
      headers_(headers(sources)) {
  for (const auto& package : packages) {
    const bool is_used = package.is_project || package.type == "go" ||
                         (!package.path.empty() && !index_.at(package.path).empty());
    if (!is_used || package.name.empty()) continue;
    packages_[package.name].push_back(&package);
    for (const auto& program : package.programs) programs_[program].push_back(&package);
  }
  for (const size_t root : index_.at("")) {
    const auto& holds = workspace.projects[root].holds;
    held_by_root_.insert(holds.begin(), holds.end());
  }
}

std::span<const size_t> Resolver::owners_of(std::string_view place) const {
  const auto around = index_.around(place);
  if (around.empty() || !workspace_.projects[around.front()].path.empty()) return around;
  for (; !place.empty(); place = path::parent(place)) {
    if (held_by_root_.contains(place)) return around;
  }
  return {};
}

void Resolver::resolve(const Mention& mention, const Asker& asker, Targets& found) const {
  const size_t before = found.size();
  resolve_as_spelled(mention, asker, found);
  if (!platform::may_ignore_case()) return;
  // Both count, since this volume may be one that tells capitals apart.
  for (size_t at = before, end = found.size(); at < end; ++at) {
    const Target::Type type = found[at].type;
    for (auto& place : in_other_case(tree_, found[at].path)) {
      if (type == Target::Type::Code) place = find_js_module(tree_, place).value_or(place);
      found.push_back({std::move(place), type});
    }
  }
}

void Resolver::resolve_as_spelled(const Mention& mention, const Asker& asker,
                                  Targets& found) const {
  switch (mention.kind) {
    case Kind::JsImport:
      return js_import(mention.text, asker, found);
    case Kind::Extends:
      // The scope has the files. A package's `exports` may hide them.
      if (!is_relative(mention.text)) js_package(mention.text, asker, found);
      return;
    case Kind::PythonImport:
      return python_import(mention.text, asker, found);
    case Kind::GoImport:
      return go_import(mention.text, asker, found);
    case Kind::DartImport:
      return dart_import(mention.text, asker, found);
    case Kind::Include:
    case Kind::SystemInclude:
      return include(mention, asker, found);
    case Kind::CodeFile:
      return code_at(asker.folder, mention.text, found);
    case Kind::Member:
      return member(mention.text, found);
    case Kind::Program:
      return program(mention.text, asker, found);
    case Kind::FileName:
      return file_name(mention.text, asker, found);
    case Kind::FolderVariable:
      return folder_variable(mention.text, asker, found);
    default:
      if (is_path(mention.kind)) path_literal(mention, asker, found);
  }
}

void Resolver::code_at(std::string_view folder, std::string_view written, Targets& found) const {
  if (auto place = tree_.resolve(folder, written)) {
    found.push_back({std::move(*place), Target::Type::Code});
  }
}

void Resolver::member(std::string_view name, Targets& found) const {
  const auto add = [&](const Packages& packages) {
    for (const Package* each : packages) found.push_back({each->path, Target::Type::Package});
  };
  if (const auto exact = packages_.find(name); exact != packages_.end()) return add(exact->second);
  // pnpm lets the scope be left out.
  const std::string pattern(name);
  for (const auto& [known, packages] : packages_) {
    if (text::has(name, "*") ? wildcard_matches(pattern, std::string(known))
                             : known.starts_with('@') && path::name(known) == name) {
      add(packages);
    }
  }
}

void Resolver::program(std::string_view name, const Asker& asker, Targets& found) const {
  const auto known = programs_.find(name);
  if (known == programs_.end()) return;
  for (const Package* each : known->second) package_named(each->type, each->name, "", asker, found);
}

bool Resolver::package_named(std::string_view type, std::string_view name, std::string_view subpath,
                             const Asker& asker, Targets& found) const {
  const auto named = packages_.find(name);
  if (named == packages_.end()) return false;
  const Packages& all = named->second;
  const auto add_those = [&](const auto& is_wanted) {
    const size_t before = found.size();
    for (const Package* each : all) {
      if (each->type != type || !is_wanted(*each)) continue;
      found.push_back(
          {subpath.empty() ? each->path : path::join(each->path, subpath), Target::Type::Package});
    }
    return found.size() > before;
  };
  const Project& project = asker.project;
  if (add_those([&](const Package& each) { return each.path == project.path; })) return true;
  if (add_those([&](const Package& each) { return declares_edge(project, each.path); }))
    return true;
  add_those([&](const Package& each) { return !requires_published(project, each); });
  return std::any_of(all.begin(), all.end(),
                     [&](const Package* each) { return each->type == type; });
}

bool Resolver::declares_edge(const Project& project, std::string_view place) const {
  const auto holders = index_.around(place);
  return std::any_of(holders.begin(), holders.end(), [&](size_t holder) {
    const auto edge = std::partition_point(project.edges.begin(), project.edges.end(),
                                           [&](const Edge& each) { return each.project < holder; });
    return edge != project.edges.end() && edge->project == holder;
  });
}

// The manifest names the package, and discovery saw that it does not mean the one here.
bool Resolver::requires_published(const Project& project, const Package& package) const {
  const FileEntry* manifest = tree_.find(path::join(project.path, path::name(package.manifest)));
  if (manifest == nullptr || index_.at(package.path).empty()) return false;
  bool named = false;
  for_each_mention(sources_.mentions(*manifest), [&](const Mention& mention) {
    named = named || (mention.kind == Kind::Requires && mention.text == package.name);
  });
  return named;
}

// The project's own, else its declared dependencies', else all.
void Resolver::choose_among(const std::vector<const FileEntry*>& files, const Asker& asker,
                            Targets& found) const {
  const size_t before = found.size();
  const auto add = [&](const FileEntry* file) {
    found.push_back({RepoPath(file->path), Target::Type::Code});
  };
  const RepoPath& home = asker.project.path;
  auto own = std::partition_point(files.begin(), files.end(),
                                  [&](const FileEntry* file) { return file->path < home; });
  for (; own != files.end() && (*own)->path.starts_with(home); ++own) {
    const auto holders = index_.around((*own)->path);
    if (!holders.empty() && workspace_.projects[holders.front()].path == home) add(*own);
  }
  if (found.size() > before) return;
  for (const FileEntry* file : files) {
    if (declares_edge(asker.project, file->path)) add(file);
  }
  if (found.size() == before) std::for_each(files.begin(), files.end(), add);
}

}  // namespace testwake::sources
