#include "builder.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::sources {
namespace {

FileGraph::Family family_of(const FileEntry& file, Language language) {
  using Family = FileGraph::Family;
  switch (language) {
    case Language::None:
    case Language::Stylesheet:
    case Language::Settings:
      return text::is_one_of(
                 path::name(file.path),
                 {"go.sum", "go.work", "Cargo.lock", "package-lock.json", "yarn.lock",
                  "pnpm-lock.yaml", "uv.lock", "poetry.lock", "pytest.ini", ".pytest.ini",
                  "pytest.toml", ".pytest.toml", "tox.ini", "setup.cfg", "registry.toml", ".env"})
                 ? Family::Settings
                 : Family::Data;
    case Language::JavaScript:
    case Language::Markup:
      return Family::JavaScript;
    case Language::JsConfig:
    case Language::JsPlugins:
      return Family::Settings;
    case Language::Python:
      return file.path.ends_with(".pyx") ? Family::Other : Family::Python;
    case Language::Go:
      return Family::Go;
    case Language::Rust:
      return Family::Rust;
    default:
      return is_program(language) ? Family::Other : Family::Settings;
  }
}

}  // namespace

Glob loose_glob(std::string_view pattern) {
  static const Pattern repeated(R"([*!]\([^()]*\))");
  static const Pattern optional(R"(\?\(([^()]*)\))");
  static const Pattern choice(R"([@+]\(([^()]*)\))");
  static const Pattern bare_choice(R"(\(([^()]*\|[^()]*)\))");
  std::string plain = repeated.replace(std::string(pattern), "*");
  plain = choice.replace(optional.replace(std::move(plain), "{,\\1}"), "{\\1}");
  try {
    return Glob(text::replace_all(bare_choice.replace(std::move(plain), "{\\1}"), "|", ","));
  } catch (const Error&) {
    return Glob(path::join(Glob::fixed_prefix(pattern), "**"), Glob::Braces::Literal);
  }
}

GraphBuilder::GraphBuilder(const Workspace& workspace, const std::vector<Package>& all_packages,
                           const FileTree& files, ScanCache& cache)
    : packages(all_packages),
      tree(files),
      sources(files, cache),
      resolver(workspace, all_packages, sources),
      workspace_(workspace),
      details_(scan_details(sources, cache)) {
  for (const auto& file : tree.files()) {
    graph.nodes.push_back({RepoPath(file.path), family_of(file, sources.language(file))});
  }
}

std::vector<const FileEntry*> GraphBuilder::files_of(Family wanted) const {
  std::vector<const FileEntry*> found;
  for (const auto& file : tree.files()) {
    if (family(file) == wanted) found.push_back(&file);
  }
  return found;
}

bool GraphBuilder::has_detail(const FileEntry& file, Kind kind) const {
  bool found = false;
  for_each_mention(details(file), [&](const Mention& each) { found = found || each.kind == kind; });
  return found;
}

const FileEntry* GraphBuilder::find(std::string_view place) const {
  if (const FileEntry* file = tree.find(place)) return file;
  const auto real = tree.follow_links(place);
  return real && *real != place ? tree.find(*real) : nullptr;
}

Targets GraphBuilder::resolve(const Mention& mention, const FileEntry& file) const {
  static const Project none;
  const auto folder = path::parent(file.path);
  const auto holders = resolver.index().around(folder);
  const Project& project = holders.empty() ? none : workspace_.projects[holders.front()];
  Targets found;
  resolver.resolve(mention, {project, folder, nullptr, file.path}, found);
  return found;
}

void GraphBuilder::link(size_t from, size_t to, const Way& way, int line) {
  if (from != to) graph.nodes[from].arcs.push_back({to, line, &way});
}

void GraphBuilder::link(size_t from, const FileEntry* to, const Way& way, int line) {
  if (to != nullptr) link(from, node_of(*to), way, line);
}

size_t GraphBuilder::folder(std::string_view place) {
  return group("folder " + std::string(place), [&](size_t node) {
    for (const auto& file : sources.at_or_below(place)) link(node, &file, kHolds);
  });
}

size_t GraphBuilder::matching(const std::string& glob) {
  return group("glob " + glob, [&](size_t node) {
    const Glob pattern = loose_glob(glob);
    auto start = Glob::fixed_prefix(glob);
    if (text::has(start, "(")) start = path::parent(start.substr(0, start.find('(') + 1));
    for (const auto& file : sources.at_or_below(start)) {
      if (pattern.covers(file.path)) link(node, &file, kHolds);
    }
  });
}

void GraphBuilder::link_path(size_t from, const Target& target, const FileEntry& file, int line) {
  static constexpr Way kNamesFolder{"may read", "names a folder outside its project"};
  const bool is_pattern = target.type == Target::Type::Pattern ||
                          (target.type == Target::Type::Computed && text::has(target.path, "*"));
  if (const FileEntry* named = is_pattern ? nullptr : find(target.path)) {
    return link(from, named, kNames, line);
  }
  const auto start = is_pattern ? Glob::fixed_prefix(target.path) : std::string_view(target.path);
  if (!tree.has_folder(start)) return;
  const auto& index = resolver.index();
  const bool is_own = index.around(start).data() == index.around(file.path).data();
  link(from, is_pattern ? matching(target.path) : folder(start), is_own ? kNames : kNamesFolder,
       line);
}

void GraphBuilder::leave_gap(const FileEntry& file, int line, std::string what,
                             bool may_leave_project) {
  graph.gaps.push_back({node_of(file), line, std::move(what), may_leave_project});
}

size_t GraphBuilder::add_test(const FileEntry& file) {
  tests_.insert(&file);
  graph.nodes.push_back({RepoPath(file.path), family(file), true});
  link(graph.nodes.size() - 1, &file, kHolds);
  return graph.nodes.size() - 1;
}

std::vector<bool> GraphBuilder::imported() const {
  std::vector<bool> found(graph.nodes.size());
  for (const auto& node : graph.nodes) {
    for (const auto& arc : node.arcs) {
      if (arc.way == &kImports) found[arc.to] = true;
    }
  }
  return found;
}

}  // namespace testwake::sources
