#include "workspace_codec.hpp"

#include "testwake/base/fields.hpp"

namespace testwake {

void each_field(Is<Origin> auto& value, auto&& visit) {
  auto& [file, line] = value;
  visit(file, line);
}

void each_field(Is<Batch> auto& value, auto&& visit) {
  auto& [runner, folder, line, separator, whole_line, may_stop_early] = value;
  visit(runner, folder, line, separator, whole_line, may_stop_early);
}

void each_field(Is<Membership> auto& value, auto&& visit) {
  auto& [run, words, label] = value;
  visit(run, words, label);
}

void each_field(Is<Command> auto& value, auto&& visit) {
  auto& [line, folder, membership] = value;
  visit(line, folder, membership);
}

void each_field(Is<Reference> auto& value, auto&& visit) {
  auto& [path, origin, is_glob, test_only, with_ignored, is_computed] = value;
  visit(path, origin, is_glob, test_only, with_ignored, is_computed);
}

void each_field(Is<Edge> auto& value, auto&& visit) {
  auto& [project, origin, test_only, uses_tests, declared] = value;
  visit(project, origin, test_only, uses_tests, declared);
}

void each_field(Is<Import> auto& value, auto&& visit) {
  auto& [type, name, test_only] = value;
  visit(type, name, test_only);
}

void each_field(Is<Resolution> auto& value, auto&& visit) {
  auto& [file, digest, test_only] = value;
  visit(file, digest, test_only);
}

void each_field(Is<EcosystemFile> auto& value, auto&& visit) {
  auto& [path, type] = value;
  visit(path, type);
}

void each_field(Is<TraceSettings> auto& value, auto&& visit) {
  auto& [trace, reuse, audit, unit] = value;
  visit(trace, reuse, audit, unit);
}

void each_field(Is<UnrunTests> auto& value, auto&& visit) {
  auto& [command, origin] = value;
  visit(command, origin);
}

void each_field(Is<RootScript::Step> auto& value, auto&& visit) {
  auto& [command, names, folders, root_names, is_request, is_filtered, in_dependency_order,
         has_task_order, joins_previous, is_serial, name, role, makers, commands] = value;
  visit(command, names, folders, root_names, is_request, is_filtered, in_dependency_order,
        has_task_order, joins_previous, is_serial, name, role, makers, commands);
}

void each_field(Is<Suite> auto& value, auto&& visit) {
  auto& [root, script] = value;
  auto& [members, steps] = script;
  visit(root, members, steps);
}

void each_field(Is<Task> auto& value, auto&& visit) {
  auto& [project, name, command, after, outputs, cacheable, is_requested, prepares_all] = value;
  visit(project, name, command, after, outputs, cacheable, is_requested, prepares_all);
}

void each_field(Is<Project> auto& value, auto&& visit) {
  auto& [name, path, types, unused_types, tests, build, edges, references, imports, resolutions,
         test_only_files, fences, holds, problem, lacks_command, unrun, own_tests, left_to, always,
         cacheable, locks, timeout, retries, tracing, quarantined, build_outputs, build_is_guessed,
         build_is_doubted] = value;
  visit(name, path, types, unused_types, tests, build, edges, references, imports, resolutions,
        test_only_files, fences, holds, problem, lacks_command, unrun, own_tests, left_to, always,
        cacheable, locks, timeout, retries, tracing, quarantined, build_outputs, build_is_guessed,
        build_is_doubted);
}

void each_field(Is<Workspace> auto& value, auto&& visit) {
  auto& [projects, ignore, shared, understood, ecosystem_files, unknown_suites, warnings, suites,
         steps, unrun] = value;
  visit(projects, ignore, shared, understood, ecosystem_files, unknown_suites, warnings, suites,
        steps, unrun);
}

}  // namespace testwake

namespace testwake::engine {

constexpr std::string_view kFieldsFormat = "testwake workspace fields";

std::string encode(const Workspace& workspace) { return seal_fields(kFieldsFormat, workspace); }

std::optional<Workspace> decode_workspace(std::string_view bytes) {
  auto workspace = open_fields<Workspace>(kFieldsFormat, bytes);
  if (!workspace) return std::nullopt;
  for (const auto& project : workspace->projects) {
    for (const auto& edge : project.edges) {
      if (edge.project >= workspace->projects.size()) return std::nullopt;
    }
  }
  for (size_t at = 0; at < workspace->steps.size(); ++at) {
    const Task& step = workspace->steps[at];
    if (step.project >= workspace->projects.size() ||
        std::ranges::any_of(step.after, [&](size_t earlier) { return earlier >= at; })) {
      return std::nullopt;
    }
  }
  return workspace;
}

}  // namespace testwake::engine
