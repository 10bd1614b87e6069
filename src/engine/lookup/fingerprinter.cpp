#include "testwake/engine/fingerprinter.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <future>
#include <numeric>

#include "../selection/selection.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/version.hpp"
#include "testwake/ci/systems.hpp"
#include "testwake/fingerprint/variables.hpp"
#include "testwake/git/repository.hpp"

namespace testwake::engine {
namespace {

using graph::InputGraph;
using graph::NodeId;

constexpr std::string_view kInstalledPart = "installed packages";

const Digest& platform() {
  static const Digest digest = [] {
    utsname system{};
    uname(&system);
    return Hasher().field(system.sysname).field(system.machine).finish();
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

// Each job may reach the shared cache with credentials of its own. That it has some still counts.
Environment environment_in_key(const Session& session) {
  Environment environment = git::without_hook_variables(session.environment);
  for (const auto& name : session.shared ? session.shared->credential_variables() : Strings()) {
    if (!environment.get(name).empty()) environment.set(name, "set");
  }
  return environment;
}

void set_part(NamedDigests& parts, std::string_view name, const Digest& digest) {
  if (!digest.empty()) parts[std::string(name)] = digest;
}

}  // namespace

Digest digest_of(const NamedDigests& parts) {
  std::string joined(source_version());
  for (const auto& [name, digest] : parts) joined.append(name).append(1, '\0').append(digest.raw());
  return Digest::of(joined);
}

NamedDigests command_parts(const Session& session, const Project& project) {
  NamedDigests parts;
  Hasher commands;
  commands.field(project.path);
  for (const auto& test : project.tests) {
    commands.field(test.folder).field(test.line);
    commands.field(test.membership ? test.membership->run.line_for({test.membership->words}) : "");
  }
  parts["test command"] = commands.finish();
  Hasher arguments;
  for (const auto& argument : session.request.test_arguments) arguments.field(argument);
  parts["extra arguments"] = arguments.finish();
  parts["namespace"] = Digest::of(session.place.registry.cache.name_space);
  parts["platform"] = platform();
  parts["testwake's version"] = Digest::of(source_version());
  return parts;
}

Fingerprinter::Fingerprinter(const Session& session)
    : session_(session),
      digests_(session.cache ? session.state() : StateFolder()),
      toolchains_(session.place.root, session.place.checkout.top, session.tree(),
                  git::without_hook_variables(session.environment), digests_),
      variables_(fingerprint::variables_in_key(
          environment_in_key(session), session.place.registry.env, session.place.checkout.top,
          ci::job_variables(session.environment))),
      variables_digest_(digest_of(variables_)),
      unlisted_(session, digests_),
      tools_(session.workspace->projects.size()),
      fingerprints_(session.workspace->projects.size()) {}

Fingerprinter::~Fingerprinter() { digests_.save(); }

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
  for (const auto& entry : session_.tree().files()) {
    groups.clear();
    graph.groups_of(entry.path, InputGraph::Lockfiles::Narrowed, groups);
    record.assign(entry.path)
        .append({'\0', static_cast<char>(entry.kind), entry.absent ? '-' : '+'});
    record += entry.id.raw();
    for (const NodeId group : groups) add(group, record);
  }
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
  return graph.fold(order, own);
}

std::vector<Digest> Fingerprinter::build_digests(const Order& order) {
  const InputGraph& graph = session_.graph;
  const std::vector<bool> wanted = members_of(order, graph.size());
  const auto& projects = session_.workspace->projects;
  std::vector<Digest> own(graph.size());
  for (size_t at = 0; at < projects.size(); ++at) {
    const auto& build = projects[at].build;
    if (!build || !wanted[graph.exports_of(at)]) continue;
    const auto tools = toolchains_.of({*build}, projects[at].types, true);
    own[graph.exports_of(at)] = Hasher()
                                    .field(build->folder)
                                    .field(build->line)
                                    .field(digest_of(tools.programs).raw())
                                    .finish();
  }
  return graph.fold(order, own);
}

std::vector<Digest> Fingerprinter::installed_digests(const Order& order) {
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
  std::vector<Digest> folded = graph.fold(order, own);
  for (size_t at = 0; at < projects.size(); ++at) {
    if (!wanted[graph.inputs_of(at)]) continue;
    const Digest for_tools = installed.of(projects[at], tools_[at]);
    Digest& digest = folded[graph.inputs_of(at)];
    if (!for_tools.empty()) digest = Hasher().field(digest.raw()).field(for_tools.raw()).finish();
  }
  return folded;
}

void Fingerprinter::add_own_parts(size_t project, NamedDigests& parts) {
  const Project& own = session_.workspace->projects[project];
  parts.merge(command_parts(session_, own));
  parts[std::string(kVariablesPart)] = variables_digest_;
  for (const auto& [name, digest] : tools_[project].programs) parts["program " + name] = digest;
  for (const auto& [file, digest] : unlisted_.env_files_of(own)) parts["file " + file] = digest;
}

std::vector<std::optional<Fingerprint>> Fingerprinter::of(const std::vector<size_t>& projects) {
  if (projects.empty()) return {};
  const InputGraph& graph = session_.graph;
  const Order order = graph.order_for(projects);
  // This takes only the processor, and the rest mostly waits for the disk and for tools.
  auto digesting = std::async(std::launch::async, [&] { return file_digests(order); });
  const auto ignored = graph.fold(order, unlisted_.ignored_digests());
  const auto outside = graph.fold(order, unlisted_.key_only_digests());
  const auto env_files = graph.fold(order, unlisted_.env_file_digests());
  const auto builds = build_digests(order);
  for (const size_t project : projects) {
    const Project& own = session_.workspace->projects[project];
    tools_[project] =
        toolchains_.of(own.tests, own.types, !builds[graph.inputs_of(project)].empty());
  }
  const auto installed = installed_digests(order);

  std::vector<Digest> too_many(graph.size());
  for (const auto& group : unlisted_.oversized_groups()) {
    too_many[group.node] = Digest::of(group.path);
    log::warn(fmt::format(
        "{} has more than {} files that git does not list, so what uses it is not cached",
        group.path, fingerprint::kMostUnlistedFiles));
  }
  too_many = graph.fold(order, too_many);
  const auto files = digesting.get();

  std::vector<std::optional<Fingerprint>> found;
  for (const size_t project : projects) {
    const NodeId node = graph.inputs_of(project);
    NamedDigests parts;
    set_part(parts, kFilesPart, files[node]);
    set_part(parts, kIgnoredInputsPart, ignored[node]);
    set_part(parts, "shared or linked files that git does not list", outside[node]);
    set_part(parts, kEnvFilesPart, env_files[node]);
    set_part(parts, "builds", builds[node]);
    set_part(parts, kInstalledPart, installed[node]);
    add_own_parts(project, parts);
    fingerprints_[project] = {digest_of(parts), std::move(parts)};
    found.push_back(too_many[node].empty() ? std::optional(fingerprints_[project]) : std::nullopt);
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

std::vector<Fingerprinter::Check> Fingerprinter::recheck(const std::vector<size_t>& projects,
                                                         const std::vector<RepoPath>& modified) {
  const InputGraph& graph = session_.graph;
  const auto reasons = graph.reach(modified_inputs(modified));
  const auto installed = installed_digests(graph.order_for(projects));
  const auto program = toolchains_.modified_program();
  std::vector<Check> checks;
  for (const size_t project : projects) {
    Check check{fingerprints_[project], program.value_or(reasons[project].subject)};
    NamedDigests& parts = check.fingerprint.parts;
    const Digest& now = installed[graph.inputs_of(project)];
    if (const auto before = parts.find(kInstalledPart); before == parts.end()) {
      // The command made the first install itself, as some package managers do.
      set_part(parts, kInstalledPart, now);
      check.fingerprint.key = digest_of(parts);
    } else if (before->second != now) {
      check.modified = "the " + before->first;
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

}  // namespace testwake::engine
