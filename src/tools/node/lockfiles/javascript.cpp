#include "javascript.hpp"

#include "testwake/base/shell.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::node {
namespace {

// A member's peer resolves to its own dev dependency, also when a dependent loads it.
bool is_development_only(const Node& manifest, const std::string& name) {
  return manifest["devDependencies"].has(name) && !manifest["dependencies"].has(name) &&
         !manifest["optionalDependencies"].has(name) && !manifest["peerDependencies"].has(name);
}

// Peers, and the programs that scripts start, may be there only because another member has them.
void link_hoisted(Lock& lock, const Member& member, const Node& manifest) {
  const auto link = [&](EntryId from, std::string_view name) {
    const auto hoisted = lock.installed(name);
    if (hoisted && !member.declared.contains(name)) lock.link(from, *hoisted);
  };
  for (const auto& peer : manifest["peerDependencies"].items()) link(member.exported, peer.key());
  for (const auto& script : manifest["scripts"].items()) {
    for (const auto& command : shell::commands(script.text())) {
      for (const auto& word : command) link(member.development, word);
    }
  }
}

std::vector<Import> with_types_package(const Import& import) {
  return {import, {import.type, types_package(import.name), true}};
}

}  // namespace

Lockfiles lockfiles() {
  return {.formats = {{"package-lock.json", read_npm},
                      {"npm-shrinkwrap.json", read_npm},
                      {"pnpm-lock.yaml", read_pnpm},
                      {"pnpm-workspace.yaml", read_pnpm_workspace},
                      {"yarn.lock", read_yarn},
                      {"bun.lock", read_bun}},
          .packages_imported = with_types_package};
}

std::string types_package(std::string_view name) {
  return "@types/" + text::replace_all(name.substr(name.starts_with('@') ? 1 : 0), "/", "__");
}

void install(Lock& lock, std::string_view name, const Node& programs, EntryId entry) {
  lock.install(name, entry);
  for (const auto& program : programs.items()) lock.install(program.key(), entry);
}

void add_member(Lock& lock, const RepoPath& folder, const Node& record) {
  const std::string own = canonical(record, {"dependencies", "devDependencies", "specifiers"});
  lock.add_member(folder, lock.add(folder + '\n' + own), canonical(record));
}

void link_package(Lock& lock, EntryId from, const Node& record, const Resolve& resolve) {
  for (const auto table : formats::kNpmDependencyTables) {
    if (table == "devDependencies") continue;
    for (const auto& wanted : map_items(record[table])) {
      if (const auto target = resolve(table, wanted)) lock.link(from, *target, wanted.key());
    }
  }
}

void link_member(Lock& lock, const Source& source, const RepoPath& folder, const Node& record,
                 const Resolve& resolve) {
  Member& member = lock.members.at(folder);
  const Node manifest = source.read(folder, "package.json");
  for (const auto table : formats::kNpmDependencyTables) {
    for (const auto& wanted : record[table].items()) {
      const auto target = resolve(table, wanted);
      const bool for_tests = is_development_only(manifest, wanted.key());
      const EntryId from = for_tests ? member.development : member.exported;
      // What is asked for counts even where it leads to no entry, as a link to a plain folder does.
      lock.link(from, target ? *target : lock.add_junction("absent"), canonical(wanted));
      if (target) member.declared.emplace(wanted.key(), *target);
    }
  }
  link_hoisted(lock, member, manifest);
  const auto package = source.packages.find(folder);
  if (package != source.packages.end() && package->second->has_build_step) {
    lock.link(member.exported, member.development);
  }
  if (folder != source.folder) return;
  lock.link(Lock::kCommon, member.exported);
  lock.link(Lock::kCommon, member.development);
}

}  // namespace testwake::tools::node
