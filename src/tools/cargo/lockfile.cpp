// Cargo.lock, and the `workspace.dependencies` of a Cargo.toml.
#include <fmt/format.h>

#include "../common/lockfiles/readers.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/cargo_manifest.hpp"

namespace testwake::tools::cargo {
namespace {

// For each crate that the manifest names, whether only its tests use it. The lockfile does not say.
std::map<std::string, bool> test_only_crates(const Node& manifest, const Node& root) {
  std::map<std::string, bool> found;
  for (const auto& dependency : formats::cargo::dependencies_of(manifest)) {
    found.try_emplace(dependency.package(root), true).first->second &= dependency.is_dev;
  }
  return found;
}

// A reference is as short as it can be without being ambiguous.
EntryId add_crate(Lock& lock, const Node& record) {
  const EntryId entry = lock.add(canonical(record, {"dependencies"}));
  const std::string& origin = record["source"].text();
  const std::string versioned = record["name"].text() + ' ' + record["version"].text();
  for (const auto& key :
       {record["name"].text(), versioned, fmt::format("{} ({})", versioned, origin),
        fmt::format("{} ({})", versioned, origin.substr(0, origin.find('#')))}) {
    lock.index(key, entry);
  }
  return entry;
}

// Version 1 keeps checksums apart, under "checksum NAME VERSION (SOURCE)".
void add_metadata(Lock& lock, const Node& metadata) {
  constexpr std::string_view kChecksum = "checksum ";
  for (const auto& item : map_items(metadata)) {
    const auto crate = item.key().starts_with(kChecksum)
                           ? lock.find(item.key().substr(kChecksum.size()))
                           : std::nullopt;
    lock.link(crate.value_or(Lock::kCommon), lock.add(canonical(item)));
  }
}

void link_crate(Lock& lock, const Node& record, EntryId entry) {
  for (const auto& wanted : list_items(record["dependencies"])) {
    lock.link(entry, lock.at(wanted.text()));
  }
  if (record.has("replace")) lock.link(entry, lock.at(record["replace"].text()));
}

void link_member(Lock& lock, const Node& record, const Member& member,
                 const std::map<std::string, bool>& test_only) {
  for (const auto& wanted : list_items(record["dependencies"])) {
    const auto use = test_only.find(wanted.text().substr(0, wanted.text().find(' ')));
    const bool for_tests = use != test_only.end() && use->second;
    lock.link(for_tests ? member.development : member.exported, lock.at(wanted.text()));
  }
}

}  // namespace

Lock read_cargo_lock(const Source& source) {
  const Node document = formats::read_toml(source.content, source.file);
  // Versions 1 and 2 have no number.
  expect_version(document["version"], {"", "1", "2", "3", "4"});
  expect_keys(document, {"version", "package", "metadata", "patch"});
  Lock lock;
  lock.add_common(canonical(document, {"package", "metadata"}));
  const auto& records = list_items(document["package"]);
  std::vector<EntryId> entries;
  entries.reserve(records.size());
  for (const auto& record : records) entries.push_back(add_crate(lock, record));
  add_metadata(lock, document["metadata"]);

  std::map<std::string_view, std::vector<const Package*>> by_name;
  for (const auto& [folder, package] : source.packages) by_name[package->name].push_back(package);
  const Node root = source.read(source.folder, "Cargo.toml");
  for (size_t at = 0; at < records.size(); ++at) {
    const auto local = by_name.find(records[at]["name"].text());
    // The file gives no paths. Crates that share a name stay unlisted, and get all of it.
    if (records[at].has("source") || local == by_name.end() || local->second.size() != 1) {
      link_crate(lock, records[at], entries[at]);
      continue;
    }
    const RepoPath& folder = local->second.front()->path;
    link_member(lock, records[at], lock.add_member(folder, entries[at]),
                test_only_crates(source.read(folder, "Cargo.toml"), root));
  }
  return lock;
}

Lock read_cargo_workspace(const Source& source) {
  // Most manifests are members', and need no parsing here.
  if (source.packages.size() < 2) return {};
  const Node document = formats::read_toml(source.content, source.file);
  const Node& workspace = document["workspace"];
  if (!workspace.has("dependencies")) return {};
  Lock lock;
  lock.remainder =
      Digest::of(canonical(document, {"workspace"}) + canonical(workspace, {"dependencies"}));
  for (const auto& entry : map_items(workspace["dependencies"])) {
    lock.index(entry.key(), lock.add(canonical(entry)));
  }
  for (const auto& [folder, package] : source.packages) {
    if (!package->problem.empty()) continue;
    const Member& member = lock.add_member(package->path, lock.add(folder));
    const Node manifest = source.read(folder, "Cargo.toml");
    for (const auto& each : formats::cargo::dependencies_of(manifest)) {
      const auto inherited = each.is_inherited() ? lock.find(each.entry->key()) : std::nullopt;
      if (inherited) lock.link(each.is_dev ? member.development : member.exported, *inherited);
    }
  }
  // A dependency that is no project has no edge to pass its part on.
  for (const auto& [folder, member] : lock.members) {
    for (const auto& link : source.packages.at(folder)->links) {
      const auto target = lock.members.find(link.target);
      if (target == lock.members.end()) continue;
      lock.link(link.test_only ? member.development : member.exported, target->second.exported);
    }
  }
  return lock;
}

}  // namespace testwake::tools::cargo
