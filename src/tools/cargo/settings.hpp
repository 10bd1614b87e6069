// Cargo's configuration files, and the toolchain that a folder asks for.
#pragma once

#include "crate.hpp"

namespace testwake::tools::cargo {

// The files in the folder's `.cargo`, with those that they include.
std::vector<Manifest> settings_in(const FileTree& tree, std::string_view folder);

// What the folder's own toolchain file asks for, such as "nightly". Nothing without that file.
std::optional<std::string> toolchain_in(const FileTree& tree, std::string_view folder);

// Whether the nearest toolchain file asks for a nightly compiler.
bool uses_nightly(const FileTree& tree, const RepoPath& folder);

// Whether a member builds only in its own folder, by the target or toolchain that is set there.
bool builds_apart(const FileTree& tree, const Crate& root, const RepoPath& folder);

}  // namespace testwake::tools::cargo
