#include "trace_packing.hpp"

#include "../lookup/shared_reads.hpp"
#include "testwake/base/fields.hpp"
#include "testwake/cache/packing.hpp"
#include "unlisted_reads.hpp"

namespace testwake {

void each_field(Is<Read> auto& value, auto&& visit) {
  auto& [path, kind] = value;
  visit(path, kind);
}

void each_field(Is<Use> auto& value, auto&& visit) {
  auto& [way, by, owner, incremental, context, claimed, by_meaning, in_runner,
         only_starts_scripts] = value;
  visit(way, by, owner, incremental, context, claimed, by_meaning, in_runner, only_starts_scripts);
}

}  // namespace testwake

namespace testwake::engine {

struct PackedPath {
  std::string path;
  std::vector<Use> uses;
  bool written = false;
};

struct PackedTrace {
  std::vector<PackedPath> paths;
  Strings programs;
  std::vector<Read> lists;
  // From the git folder.
  std::vector<PackedPath> git_data;
  bool builds_members = false;
};

void each_field(Is<PackedPath> auto& value, auto&& visit) {
  auto& [path, uses, written] = value;
  visit(path, uses, written);
}

void each_field(Is<PackedTrace> auto& value, auto&& visit) {
  auto& [paths, programs, lists, git_data, builds_members] = value;
  visit(paths, programs, lists, git_data, builds_members);
}

constexpr std::string_view kTraceFormat = "testwake trace 2";

std::string pack_trace(const Session& session, const Trace& trace) {
  if (!trace.incomplete.empty()) return "";
  PackedTrace kept{.programs = {trace.programs.begin(), trace.programs.end()},
                   .builds_members = trace.builds_members};
  for (const auto& [file, traced] : trace.paths)
    kept.paths.push_back({file, {traced.uses.begin(), traced.uses.end()}, traced.written});
  for (const auto& seen : trace.lists) kept.lists.push_back(seen.read);
  for (const auto& [file, traced] : trace.git_data)
    kept.git_data.push_back(
        {path_in_git_folder(session, file), {traced.uses.begin(), traced.uses.end()}});
  return cache::packed(seal_fields(kTraceFormat, kept));
}

Trace unpack_trace(const Session& session, std::string_view packed) {
  Trace unknown{.incomplete = "a build before it was replayed with no record of its reads"};
  const auto kept = open_fields<PackedTrace>(kTraceFormat, cache::unpacked(packed).value_or(""));
  if (!kept) return unknown;
  Trace trace{.builds_members = kept->builds_members};
  for (const auto& program : kept->programs) {
    if (session.shared && !could_be_recorded(session, {program, Read::Kind::Program}))
      return unknown;
    trace.programs.insert(program);
  }
  for (const auto& list : kept->lists) {
    if (!list.is_list()) return unknown;
    trace.lists.push_back({list});
  }
  for (const auto& [name, uses, written] : kept->git_data) {
    const auto& repository = session.place.checkout.repository;
    if (!repository || path::leaves_root(path::join("", name))) return unknown;
    const std::string file = path::join(repository->location().common_folder, name);
    trace.git_data[name] = {files::link_stamp(file), {}, {uses.begin(), uses.end()}};
  }
  for (const auto& [file, uses, written] : kept->paths) {
    if (file.starts_with('/') || path::join("", file) != file || path::leaves_root(file))
      return unknown;
    TracedPath& traced = trace.paths[file];
    traced.written = written;
    if (written && !session.tree().has_file(path::relative(file, session.place.checkout.prefix)))
      continue;
    const std::string on_disk = path::join(session.place.checkout.top, file);
    traced.first_seen = files::link_stamp(on_disk);
    for (const Use& use : uses) {
      traced.uses.insert({.way = use.way,
                          .by = use.by,
                          .owner = use.owner,
                          .incremental = use.incremental,
                          .by_meaning = use.by_meaning});
      if (use.way == Use::Way::List && traced.names.empty())
        traced.names = files::names_in(on_disk);
    }
  }
  return trace;
}

}  // namespace testwake::engine
