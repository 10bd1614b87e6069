#include "testwake/engine/fingerprinter.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <future>
#include <numeric>

#include "../selection/selection.hpp"
#include "outlines.hpp"
#include "read_lists.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/version.hpp"
#include "testwake/git/repository.hpp"
#include "testwake/trace/probe.hpp"

namespace testwake::engine {
namespace {

using graph::InputGraph;
using graph::NodeId;

constexpr std::string_view kProducersPart = "builds";

const Digest& platform() {
  static const Digest digest = [] {
    utsname system{};
    uname(&system);
    Hasher hasher;
    hasher.field(system.sysname).field(system.machine);
    // Such a build can neither check nor renew a traced record, so none may spare it a test.
    if (!trace::is_built_in()) hasher.field("without a tracer");
    return hasher.finish();
  }();
  return digest;
}

std::vector<bool> members_of(const InputGraph::Order& order, size_t nodes) {
  std::vector<bool> members(nodes);
  for (const auto& cycle : order) {
    for (const NodeId node : cycle) members[node] = true;
  }
  return members;
}

void set_part(NamedDigests& parts, std::string_view name, const Digest& digest) {
  if (!digest.empty()) parts[std::string(name)] = digest;
}

void set_keys(Fingerprint& fingerprint, const std::optional<Digest>& own_files) {
  fingerprint.key = digest_of(fingerprint.parts);
  if (!own_files) return;
  NamedDigests own = fingerprint.parts;
  for (const auto part : {kFilesPart, kProducersPart, kProducerInputsPart})
    own.erase(std::string(part));
  own["own input files"] = *own_files;
  fingerprint.own_key = digest_of(own);
}

std::vector<size_t> with_producers_first(const std::vector<Action>& actions,
                                         const std::vector<size_t>& wanted) {
  Adjacency arcs;
  arcs.reserve(actions.size());
  for (const auto& action : actions) arcs.push_back(action.after);
  std::vector<size_t> order;
  for (const auto& alone : components(arcs, wanted)) order.push_back(alone.front());
  return order;
}

std::vector<size_t> projects_of(const std::vector<Action>& actions,
                                const std::vector<size_t>& wanted) {
  std::vector<size_t> projects;
  projects.reserve(wanted.size());
  for (const size_t at : wanted) projects.push_back(actions[at].project);
  return projects;
}

}  // namespace

Digest digest_of(const NamedDigests& parts) {
  std::string joined(source_version());
  for (const auto& [name, digest] : parts) joined.append(name).append(1, '\0').append(digest.raw());
  return Digest::of(joined);
}

Digest digest_of_set(std::vector<Digest> digests) {
  sort_unique(digests);
  std::erase(digests, Digest());
  if (digests.size() <= 1) return digests.empty() ? Digest() : digests.front();
  Hasher hasher;
  for (const auto& digest : digests) hasher.field(digest.raw());
  return hasher.finish();
}

graph::NodeId inputs_of(const Session& session, const Action& action) {
  // A build's trace shows which test files it reads. One with declared outputs may have no trace.
  return action.is_build() && !action.outputs ? session.graph.build_inputs_of(action.project)
                                              : session.graph.inputs_of(action.project);
}

std::vector<bool> built_projects(const Session& session, const std::vector<Action>& actions) {
  std::vector<bool> is_built(session.workspace->projects.size());
  for (const auto& action : actions) {
    if (action.is_build() && (!action.commands.empty() || action.same_as))
      is_built[action.project] = true;
  }
  return is_built;
}

NamedDigests command_parts(const Session& session, const Action& action) {
  NamedDigests parts;
  Hasher commands;
  commands.field(session.workspace->projects[action.project].path).field(action.task);
  for (const auto& each : action.commands) {
    commands.field(each.folder).field(each.line);
    commands.field(each.membership ? each.membership->run.line_for({each.membership->words}) : "");
  }
  parts[action.is_test() ? "test command" : "command"] = commands.finish();
  if (action.outputs) parts["outputs"] = Digest::of(text::join(*action.outputs, "\n"));
  Hasher arguments;
  const bool takes_arguments =
      action.is_goal && (action.is_test() || session.place.registry.for_tasks);
  for (const auto& argument : takes_arguments ? session.request.test_arguments : Strings())
    arguments.field(argument);
  parts[std::string(kArgumentsPart)] = arguments.finish();
  parts["namespace"] = Digest::of(session.place.registry.cache.name_space);
  parts["platform"] = platform();
  parts[std::string(kVersionPart)] = Digest::of(source_version());
  return parts;
}

Fingerprinter::Fingerprinter(const Session& session)
    : session_(session),
      digests_(session.cache ? session.state() : StateFolder()),
      output_digests_(session.cache ? session.state() : StateFolder(), "output-digests"),
      checked_outputs_(session.cache ? session.state() : StateFolder()),
      toolchains_(session.place.root, session.place.checkout.top, session.tree(),
                  git::without_hook_variables(session.environment), digests_),
      variables_(session),
      variables_digest_(digest_of(variables_.in_every_key())),
      unlisted_(session, digests_),
      lists_(std::make_unique<ReadLists>(session)),
      outlines_(std::make_unique<Outlines>(session)) {}

Fingerprinter::~Fingerprinter() {
  digests_.save();
  output_digests_.save();
}

NamedDigests Fingerprinter::variables(const Fingerprint& fingerprint) const {
  NamedDigests all = variables_.in_every_key();
  all.insert(fingerprint.named_variables.begin(), fingerprint.named_variables.end());
  return all;
}

Digest Fingerprinter::variables_named_in(const FileEntry& file) {
  const NamedDigests named = variables_.named_in(file);
  return named.empty() ? Digest() : digest_of(named);
}

Digest Fingerprinter::resolutions_digest(const Project& project, const RepoPath& lockfile) const {
  const InputGraph& graph = session_.graph;
  const auto& projects = session_.workspace->projects;
  const auto reached = graph.reached_from({session_.project_named(project.name)});
  std::vector<Digest> digests;
  for (size_t at = 0; at < projects.size(); ++at) {
    for (const auto& each : projects[at].resolutions) {
      if (each.file == lockfile && reached[graph.resolutions_of(at, each.test_only)])
        digests.push_back(each.digest);
    }
  }
  return digest_of_set(std::move(digests));
}

std::vector<NamedDigests> Fingerprinter::unlisted_parts() {
  if (unlisted_.empty()) return {};
  const InputGraph& graph = session_.graph;
  std::vector<NamedDigests> found(session_.workspace->projects.size());
  std::vector<size_t> all(found.size());
  std::iota(all.begin(), all.end(), 0);
  const Order order = graph.order_for(all);
  const auto ignored = graph.fold(order, unlisted_.ignored_digests());
  const auto env_files = graph.fold(order, unlisted_.env_file_digests());
  for (const size_t project : all) {
    set_part(found[project], kIgnoredInputsPart, ignored[graph.inputs_of(project)]);
    set_part(found[project], kEnvFilesPart, env_files[graph.inputs_of(project)]);
  }
  return found;
}

// By node, and not yet folded. The same files are scanned for the variables that they name.
std::vector<Digest> Fingerprinter::file_digests(const Order& order) {
  const InputGraph& graph = session_.graph;
  const std::vector<bool> wanted = members_of(order, graph.size());
  std::vector<std::optional<Hasher>> hashers(graph.size());
  const auto add = [&](NodeId group, std::string_view record) {
    if (!wanted[group]) return;
    if (!hashers[group]) hashers[group].emplace();
    hashers[group]->bytes(record);
  };
  std::vector<NodeId> groups;
  std::string record;
  std::vector<const FileEntry*> inputs;
  for (const auto& entry : session_.tree().files()) {
    groups.clear();
    graph.groups_of(entry.path, InputGraph::Lockfiles::Narrowed, groups);
    if (std::none_of(groups.begin(), groups.end(), [&](NodeId group) { return wanted[group]; }))
      continue;
    inputs.push_back(&entry);
    record.assign(entry.path)
        .append({'\0', static_cast<char>(entry.kind), entry.absent ? '-' : '+'});
    record += entry.id.raw();
    for (const NodeId group : groups) add(group, record);
  }
  variables_.scan_inputs(order, inputs);
  const auto& projects = session_.workspace->projects;
  for (size_t at = 0; at < projects.size(); ++at) {
    for (const auto& each : projects[at].resolutions) {
      if (graph.is_ignored(each.file)) continue;
      add(graph.resolutions_of(at, each.test_only),
          fmt::format("{}\n{}", each.file, each.digest.hex()));
    }
  }
  std::vector<Digest> own(graph.size());
  for (NodeId node = 0; node < own.size(); ++node) {
    if (hashers[node]) own[node] = hashers[node]->finish();
  }
  return own;
}

// For each of `actions_wanted`.
std::vector<Digest> Fingerprinter::installed_digests(const Order& order,
                                                     const std::vector<Action>& actions,
                                                     const std::vector<size_t>& actions_wanted) {
  const InputGraph& graph = session_.graph;
  const std::vector<bool> wanted = members_of(order, graph.size());
  const auto& projects = session_.workspace->projects;
  fingerprint::InstalledPackages installed(session_.place.root, session_.place.checkout.top,
                                           session_.tree(), session_.environment, digests_);
  std::vector<Digest> own(graph.size());
  for (size_t at = 0; at < projects.size(); ++at) {
    // A dependency's part must not depend on whether it is being tested too.
    if (wanted[graph.exports_of(at)]) own[graph.exports_of(at)] = installed.of(projects[at], {});
  }
  const std::vector<Digest> folded = graph.fold(order, own);
  std::vector<Digest> found;
  for (const size_t at : actions_wanted) {
    const Digest for_tools = installed.of(projects[actions[at].project], known_[at].tools);
    Digest& digest = found.emplace_back(folded[inputs_of(session_, actions[at])]);
    if (!for_tools.empty()) digest = Hasher().field(digest.raw()).field(for_tools.raw()).finish();
  }
  return found;
}

void Fingerprinter::add_own_parts(const Action& action, Known& known) {
  Fingerprint& made = known.fingerprint;
  NamedDigests& parts = made.parts;
  parts.merge(command_parts(session_, action));
  const NodeId inputs = inputs_of(session_, action);
  const auto of_variables = [&] {
    return made.named_variables.empty() ? variables_digest_ : digest_of(variables(made));
  };
  made.named_variables = variables_.named_by(action, inputs, known.tools.programs);
  made.variables_for_reuse = of_variables();
  made.named_variables.merge(variables_.named_by_scripts(inputs));
  parts[std::string(kVariablesPart)] = of_variables();
  for (const auto& [name, digest] : known.tools.programs) parts["program " + name] = digest;
  const Project& project = session_.workspace->projects[action.project];
  for (const auto& [file, digest] : unlisted_.env_files_of(project))
    parts[std::string(kEnvFilePart) + file] = digest;
}

// Sorted, since the places of actions differ with what was asked for.
void Fingerprinter::add_producer_parts(const std::vector<Action>& actions, size_t action,
                                       NamedDigests& parts) {
  std::vector<Digest> recipes;
  std::vector<Digest> keys;
  for (const size_t producer : actions[action].after) {
    const Known& before = known_.at(producer);
    recipes.push_back(before.recipe);
    keys.push_back(before.fingerprint.key);
    known_[action].has_too_many_inputs |= before.has_too_many_inputs;
  }
  set_part(parts, kProducersPart, digest_of_set(std::move(recipes)));
  set_part(parts, kProducerInputsPart, digest_of_set(std::move(keys)));
}

std::vector<std::optional<Fingerprint>> Fingerprinter::of(const std::vector<Action>& actions,
                                                          const std::vector<size_t>& wanted) {
  if (wanted.empty()) return {};
  const InputGraph& graph = session_.graph;
  const std::vector<size_t> all = with_producers_first(actions, wanted);
  const Order order = graph.order_for(projects_of(actions, all));
  // This takes only the processor, and the rest mostly waits for the disk and for tools.
  auto digesting = std::async(std::launch::async, [&] {
    std::vector<Digest> own = file_digests(order);
    std::vector<NodeId> consumers;
    for (const size_t at : all) {
      if (!actions[at].after.empty()) consumers.push_back(inputs_of(session_, actions[at]));
    }
    return std::pair(graph.fold(order, own),
                     consumers.empty() ? std::vector<Digest>()
                                       : graph.fold_without_built(
                                             consumers, built_projects(session_, actions), own));
  });
  const auto ignored = graph.fold(order, unlisted_.ignored_digests());
  const auto outside = graph.fold(order, unlisted_.key_only_digests());
  const auto env_files = graph.fold(order, unlisted_.env_file_digests());
  for (const size_t at : all) {
    const Action& action = actions[at];
    known_[at] = {};
    if (action.commands.empty()) continue;
    known_[at].tools = toolchains_.of(
        action.commands, session_.workspace->projects[action.project].types, !action.after.empty());
  }
  const auto installed = installed_digests(order, actions, all);

  std::vector<Digest> too_many(graph.size());
  for (const auto& group : unlisted_.oversized_groups()) {
    too_many[group.node] = Digest::of(group.path);
    log::warn(fmt::format(
        "{} has more than {} files that git does not list, so what uses it is not cached",
        group.path, fingerprint::kMostUnlistedFiles));
  }
  too_many = graph.fold(order, too_many);
  const auto [files, own_files] = digesting.get();

  for (size_t place = 0; place < all.size(); ++place) {
    const Action& action = actions[all[place]];
    Known& known = known_[all[place]];
    NamedDigests& parts = known.fingerprint.parts;
    add_producer_parts(actions, all[place], parts);
    if (action.commands.empty()) {
      known.recipe = parts[std::string(kProducersPart)];
      known.fingerprint.key = parts[std::string(kProducerInputsPart)];
      continue;
    }
    const NodeId node = inputs_of(session_, action);
    known.has_too_many_inputs |= !too_many[node].empty();
    add_own_parts(action, known);
    // No key holds that of a test, unless a task comes after it.
    if (actions.size() > session_.workspace->projects.size() || !action.is_test()) {
      NamedDigests recipe = parts;
      for (const auto part : {kProducerInputsPart, kVariablesPart}) recipe.erase(std::string(part));
      known.recipe = digest_of(recipe);
    }
    set_part(parts, kFilesPart, files[node]);
    set_part(parts, kIgnoredInputsPart, ignored[node]);
    set_part(parts, kUnlistedPart, outside[node]);
    set_part(parts, kEnvFilesPart, env_files[node]);
    known.fingerprint.installed = installed[place];
    known.fingerprint.declared_by_hand = files[graph.declared_by_hand(action.project)];
    if (!action.after.empty()) known.own_files = own_files[node];
    set_keys(known.fingerprint, known.own_files);
  }
  std::vector<std::optional<Fingerprint>> found;
  found.reserve(wanted.size());
  for (const size_t at : wanted) {
    found.push_back(known_[at].has_too_many_inputs ? std::nullopt
                                                   : std::optional(known_[at].fingerprint));
  }
  return found;
}

std::vector<InputGraph::Seed> Fingerprinter::modified_inputs(
    const std::vector<RepoPath>& modified) {
  const Graphed today{session_.tree(), *session_.workspace, session_.graph};
  std::vector<InputGraph::Seed> seeds;
  for (const auto& file : modified) {
    today.graph.add_seeds(file, InputGraph::Lockfiles::Whole, seeds);
    if (today.tree.has_file(file)) add_feature_seeds(today, file, seeds);
  }
  unlisted_.add_modified(modified, seeds);
  return seeds;
}

std::vector<Fingerprinter::Check> Fingerprinter::recheck(const std::vector<Action>& actions,
                                                         const std::vector<size_t>& wanted,
                                                         const std::vector<RepoPath>& modified) {
  const InputGraph& graph = session_.graph;
  const auto reasons = graph.reach(modified_inputs(modified));
  const auto installed =
      installed_digests(graph.order_for(projects_of(actions, wanted)), actions, wanted);
  const auto program = toolchains_.modified_program();
  std::vector<Check> checks;
  for (size_t place = 0; place < wanted.size(); ++place) {
    const Known& known = known_.at(wanted[place]);
    Check check{known.fingerprint,
                program.value_or(reasons[actions[wanted[place]].project].subject)};
    // With none before, the command made the first install itself, as some package managers do.
    const Digest before = std::exchange(check.fingerprint.installed, installed[place]);
    check.are_packages_modified = !before.empty() && before != installed[place];
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace testwake::engine
