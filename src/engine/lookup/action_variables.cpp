#include "testwake/engine/action_variables.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/ci/systems.hpp"
#include "testwake/git/repository.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::engine {
namespace {

// Each job may reach the shared cache with credentials of its own. That it has some still counts.
Environment environment_in_key(const Session& session) {
  Environment environment = git::without_hook_variables(session.environment);
  for (const auto& name : session.shared ? session.shared->credential_variables() : Strings()) {
    if (!environment.get(name).empty()) environment.set(name, "set");
  }
  return environment;
}

// Where testwake is not the one that splits the work, an installed plug-in of the runner may split
// it by the job's number, and no input would name that.
std::vector<std::string_view> job_variables_of(const Session& session) {
  auto names = ci::job_variables(session.environment);
  if (session.request.shard) return names;
  const auto numbers = ci::shard_variables(session.environment);
  std::erase_if(names, [&](std::string_view name) { return contains(numbers, name); });
  return names;
}

struct FoundWords {
  std::string words;
  // They are those of the bytes that the file's id names.
  bool can_be_kept = false;
};

FoundWords words_in(const FileTree& tree, const FileEntry& file,
                    const fingerprint::VariableFinder& finder) {
  try {
    const std::string bytes = tree.bytes_to_scan(file);
    return {finder.in_file(bytes), has_bytes(file, bytes)};
  } catch (const TooLarge&) {
    return {"", true};
  } catch (const Error&) {
    // A test cannot read it either.
    return {};
  }
}

}  // namespace

ActionVariables::ActionVariables(const Session& session)
    : session_(session),
      variables_(
          fingerprint::variables_in_key(environment_in_key(session), session.place.registry.env,
                                        session.place.checkout.top, job_variables_of(session))),
      finder_(ci::variable_lists()),
      scans_(session.cache ? session.state() : StateFolder(), "variable-names") {}

ActionVariables::~ActionVariables() { scans_.save(); }

ActionVariables::Naming ActionVariables::scan(const std::vector<const FileEntry*>& files) {
  Naming naming;
  if (variables_.if_named.empty()) return naming;
  const auto note = [&](const FileEntry* file, std::string_view words) {
    if (words.empty() || !fingerprint::VariableFinder::may_name_variables(file->path)) return;
    NamedDigests named;
    fingerprint::add_named(words, variables_.if_named, named);
    if (!named.empty()) naming.emplace_back(file, std::move(named));
  };
  const std::lock_guard lock(scanning_);
  std::vector<const FileEntry*> unknown;
  for (const FileEntry* file : files) {
    if (file->absent || file->kind == FileKind::Symlink || file->kind == FileKind::Submodule)
      continue;
    if (const auto known = scans_.find(file->id, 0)) {
      note(file, *known);
    } else if (fingerprint::VariableFinder::may_name_variables(file->path)) {
      unknown.push_back(file);
    }
  }
  if (unknown.empty()) return naming;
  std::vector<FoundWords> found(unknown.size());
  parallel_for(unknown.size(),
               [&](size_t at) { found[at] = words_in(session_.tree(), *unknown[at], finder_); });
  for (size_t at = 0; at < unknown.size(); ++at) {
    if (found[at].can_be_kept) scans_.add(unknown[at]->id, 0, found[at].words);
    note(unknown[at], found[at].words);
  }
  return naming;
}

void ActionVariables::scan_inputs(const graph::InputGraph::Order& order,
                                  const std::vector<const FileEntry*>& files) {
  const graph::InputGraph& graph = session_.graph;
  reached_.clear();
  reached_in_scripts_.clear();
  std::vector<graph::NodeId> groups;
  for (const auto& [file, named] : scan(files)) {
    groups.clear();
    graph.groups_of(file->path, graph::InputGraph::Lockfiles::Narrowed, groups);
    Reach& reach = graph.is_standalone_script(file->path) ? reached_in_scripts_ : reached_;
    for (const auto& [name, digest] : named) {
      auto& by_node = reach.try_emplace(name, graph.size()).first->second;
      for (const graph::NodeId group : groups) by_node[group] = digest;
    }
  }
  for (Reach* reach : {&reached_, &reached_in_scripts_}) {
    for (auto& [name, by_node] : *reach) by_node = graph.fold(order, by_node);
  }
}

NamedDigests ActionVariables::reached_from(graph::NodeId inputs, const Reach& reach) const {
  NamedDigests named;
  for (const auto& [name, by_node] : reach) {
    if (!by_node[inputs].empty()) named.insert(*variables_.if_named.find(name));
  }
  return named;
}

NamedDigests ActionVariables::named_by_scripts(graph::NodeId inputs) const {
  return reached_from(inputs, reached_in_scripts_);
}

NamedDigests ActionVariables::named_in(const FileEntry& file) {
  Naming naming = scan({&file});
  return naming.empty() ? NamedDigests() : std::move(naming.front().second);
}

NamedDigests ActionVariables::named_by(const Action& action, graph::NodeId inputs,
                                       const NamedDigests& programs) {
  if (variables_.if_named.empty()) return {};
  NamedDigests named = reached_from(inputs, reached_);
  const auto add = [&](std::string_view words) {
    fingerprint::add_named(words, variables_.if_named, named);
  };
  const Place& place = session_.place;
  for (const auto& command : action.commands) {
    add(finder_.in_command(command.line));
    if (command.membership) add(finder_.in_command(command.membership->run.line));
    add(fingerprint::variables_read_by(programs, session_.environment,
                                       path::join(place.root, command.folder), place.checkout.top));
    // A script in the project's own folder is among its inputs.
    if (!text::has(command.line, "/") &&
        command.folder == session_.workspace->projects[action.project].path)
      continue;
    for (const auto& words : shell::commands(command.line)) {
      for (const auto& word : words) {
        if (const FileEntry* script = session_.tree().find(path::join(command.folder, word)))
          named.merge(named_in(*script));
      }
    }
  }
  return named;
}

}  // namespace testwake::engine
