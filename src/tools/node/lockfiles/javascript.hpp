// What the JavaScript package managers have in common.
#pragma once

#include <functional>

#include "../../common/lockfiles/readers.hpp"
#include "../../tool.hpp"

namespace testwake::tools::node {

Lockfiles lockfiles();

Lock read_npm(const Source& source);
Lock read_pnpm(const Source& source);
Lock read_pnpm_workspace(const Source& source);
Lock read_yarn(const Source& source);
Lock read_bun(const Source& source);

// "@types/scope__name" for "@scope/name".
std::string types_package(std::string_view name);

// Lets the package be found by its name and by its programs' names.
void install(Lock& lock, std::string_view name, const Node& programs, EntryId entry);

// A member, from a record in the shape of package.json. Its dependencies are not linked yet.
void add_member(Lock& lock, const RepoPath& folder, const Node& record);

// Gives the entry that a dependency resolves to, or nothing if it may be absent.
using Resolve = std::function<std::optional<EntryId>(std::string_view table, const Node& wanted)>;

void link_package(Lock& lock, EntryId from, const Node& record, const Resolve& resolve);
// The root's dependencies count for every member, since Node.js looks in every folder above.
void link_member(Lock& lock, const Source& source, const RepoPath& folder, const Node& record,
                 const Resolve& resolve);

}  // namespace testwake::tools::node
