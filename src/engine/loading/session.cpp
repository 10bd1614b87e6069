#include "testwake/engine/session.hpp"

#include <fmt/format.h>

#include "base_finding.hpp"
#include "own_output.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/engine/nesting.hpp"
#include "testwake/graph/tasks.hpp"
#include "testwake/sources/scans.hpp"
#include "testwake/tools/tasks.hpp"
#include "workspace_loading.hpp"
#include "workspace_memory.hpp"

namespace testwake::engine {
namespace {

bool asks_for_tasks(const Request& request) {
  return request.tasks != Strings{std::string(kTestTask)};
}

bool is_submodule(const git::Location& checkout) {
  return text::has(checkout.git_folder, "/modules/") &&
         checkout.git_folder == checkout.common_folder &&
         checkout.git_folder != checkout.top + "/.git";
}

// The search stops at a checkout's top, or a clone inside a workspace would test the wrong files.
std::optional<std::string> registry_folder(std::string folder) {
  for (;; folder = path::parent(folder)) {
    if (files::link_stamp(path::join(folder, kRegistryFile))) return folder;
    const auto checkout = git::Location::at(folder);
    if (folder == "/" || (checkout && !is_submodule(*checkout))) return std::nullopt;
  }
}

std::string registry_content(const std::string& folder) {
  const std::string file = path::join(folder, kRegistryFile);
  auto content = files::read(file);
  if (!content) {
    throw Error(fmt::format("cannot read {}; make it a readable file, or remove it", file));
  }
  return std::move(*content);
}

void check_folders(const Place& place, const FileTree& tree) {
  for (const auto& glob : place.registry.shared) {
    if (tree.resolve("", glob)) continue;
    fail_in_registry(place.registry.shared_line,
                     fmt::format("the shared path '{}' leaves the repository; remove it", glob));
  }
  for (const auto& entry : place.registry.entries) {
    if (!entry.path || tree.has_folder(entry.path->text)) continue;
    const std::string folder = path::join(place.root, entry.path->text);
    if (files::is_folder(folder)) continue;
    Strings near;
    for (const auto& name : files::names_in(std::string(path::parent(folder)))) {
      const RepoPath sibling = path::join(path::parent(entry.path->text), name);
      if (tree.has_folder(sibling)) near.push_back(sibling);
    }
    fail_in_registry(
        entry.path->line,
        fmt::format("there is no folder '{}' for the package '{}'.{}", entry.path->text,
                    entry.name.text, text::suggestion(entry.path->text, near)));
  }
}

// For today's workspace alone, since an earlier commit need not have these projects.
void apply_quarantine(const Registry& registry, Workspace& workspace) {
  for (const auto& name : registry.quarantine) {
    const auto found = workspace.find(name.text);
    if (!found) {
      fail_in_registry(name.line,
                       fmt::format("`quarantine` names '{}', which is no project.{}", name.text,
                                   text::suggestion(name.text, workspace.names())));
    }
    workspace.projects[*found].quarantined = true;
  }
}

// Whoever names a project wants it tested, even if a root's suite gives it no command.
void give_named_projects_tests(const Request& request, Workspace& workspace) {
  for (auto& project : workspace.projects) {
    const bool is_named = project.tests.empty() && !project.own_tests.empty() &&
                          graph::is_named(project, request.projects);
    const auto given = request.own_tests.find(project.name);
    if (!is_named && given == request.own_tests.end()) continue;
    project.tests = is_named ? project.own_tests : given->second;
    project.left_to.clear();
    std::erase_if(project.unrun, [&](const UnrunTests& unrun) {
      return std::ranges::find(project.tests, unrun.command.line, &Command::line) !=
             project.tests.end();
    });
  }
}

Session::Loaded todays_workspace(const Place& place, const Request& request,
                                 const StateFolder& state, const FileTree& tree,
                                 sources::ScanCache& scans) {
  check_folders(place, tree);
  Workspace workspace = remembered_workspace(state, "workspace", tree, place.registry, scans);
  apply_quarantine(place.registry, workspace);
  for (auto& project : workspace.projects) {
    // git lists no file of such a folder, so nothing could show that it changed.
    if (tree.has_folder(project.path)) continue;
    project.references.push_back(
        {.path = project.path, .origin = {RepoPath(kRegistryFile)}, .with_ignored = true});
  }
  for (const auto& warning : workspace.warnings) log::warn(warning);
  give_named_projects_tests(request, workspace);
  std::vector<Task> tasks = workspace.steps;
  if (place.registry.for_tasks && !request.tasks.empty()) {
    tasks = graph::list_tasks(workspace, place.registry, tools::task_sources(tree),
                              {request.tasks, request.projects});
  }
  return {std::make_shared<const Workspace>(std::move(workspace)), std::move(tasks)};
}

}  // namespace

Place find_place(const Request& request, const Environment& variables) {
  const Environment environment = cache::without_remote_variables(variables);
  const auto configured = registry_folder(request.working_folder);
  const auto location = git::Location::enclosing(configured.value_or(request.working_folder));
  Place place{.root = configured.value_or(location ? location->top : request.working_folder),
              .registry = load_registry(configured ? registry_content(*configured) : "",
                                        request.ignore, asks_for_tasks(request))};
  place.checkout.top = location ? location->top : place.root;
  place.checkout.prefix = path::relative(place.root, place.checkout.top);
  try {
    if (location) {
      if (request.fetch) fetch_missing_history(*location, request, environment, place.registry);
      place.checkout.repository = std::make_shared<git::Repository>(*location, environment);
    } else {
      place.no_git =
          fmt::format("{} is not in a git repository. Run `git init`, and commit", place.root);
    }
  } catch (const Error& error) {
    place.no_git = fmt::format("the repository cannot be read. {}", error.what());
    place.inputs_unknown = true;
  }
  place.checkout.own_output = find_own_output(
      place.checkout, request, cache::store_folder(environment, request.working_folder));
  return place;
}

Session::Session(Request wanted, const Environment& variables, Purpose aim,
                 const git::WorkTree* known)
    : request(std::move(wanted)),
      purpose(aim),
      environment(marked_as_running(cache::without_remote_variables(variables), request, aim)),
      withheld(cache::remote_variables(variables)),
      place(find_place(request, environment)),
      shared(cache::SharedCache::open(place.registry.cache, variables, place.checkout.top)),
      base(seek_base(*this)),
      scans(state()),
      is_followed(known != nullptr && known->checkout().prefix == place.checkout.prefix),
      work(is_followed ? *known
                       : git::WorkTree(place.checkout,
                                       [this](const FileEntry& file, std::string_view bytes) {
                                         sources::scan_ahead(file, bytes, scans);
                                       })),
      loaded(todays_workspace(place, request, state(), work.tree(), scans)),
      workspace(loaded.workspace),
      tasks(loaded.tasks),
      graph(*workspace, work.tree()) {
  if (request.no_cache) return;
  const std::string folder = cache::store_folder(environment, request.working_folder);
  if (place.inputs_unknown) {
    log::warn("results are not being cached: " + place.no_git);
  } else if (folder.empty()) {
    log::warn("results are not being cached: set HOME or TESTWAKE_CACHE_DIR");
  } else {
    const auto& repository = place.checkout.repository;
    cache.emplace(folder, place.registry.cache,
                  repository ? repository->location().common_folder + "/testwake-withdrawn" : "");
    outputs = std::make_unique<cache::OutputStore>(folder, place.registry.cache.max_size);
  }
}

Session::~Session() { remember_own_output(place.checkout, graph); }

const StateFolder& Session::state() const {
  static const StateFolder none;
  return place.checkout.repository ? place.checkout.repository->state() : none;
}

Strings Session::goal_names() const {
  if (tasks.empty() || !place.registry.for_tasks) return request.tasks;
  Strings names;
  for (const auto& task : tasks) {
    if (task.is_requested && !contains(names, task.name)) names.push_back(task.name);
  }
  const auto rank = [&](const std::string& name) {
    return std::tuple(name != kTestTask, std::ranges::find(request.tasks, name), name);
  };
  std::ranges::sort(names, {}, rank);
  return names;
}

Strings Session::task_names() const {
  return graph::task_names(*workspace, place.registry, tools::task_sources(tree()));
}

size_t Session::project_named(const std::string& name) const {
  if (const auto found = workspace->find(name)) return *found;
  const std::string hint = text::suggestion(name, workspace->names());
  throw Error(fmt::format("there is no project '{}'.{}", name,
                          hint.empty() ? " `testwake graph` lists them." : hint));
}

}  // namespace testwake::engine
