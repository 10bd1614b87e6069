// The dependency tables of a Cargo.toml, which discovery and the lockfile's reader must take alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "testwake/formats/node.hpp"

namespace testwake::formats::cargo {

struct Table {
  const Node* entries = nullptr;
  // The key of its `target` table, if any.
  std::string_view platform;
};

struct Dependency {
  // Its key is the name that the crate uses.
  const Node* entry = nullptr;
  bool is_dev = false;
  bool is_build = false;
  std::string_view platform;

  bool is_inherited() const { return (*entry)["workspace"].is_true(); }
  // What it asks for, with `workspace = true` followed into the workspace's manifest.
  const Node& declaration(const Node& root) const;
  // The name that the crate has in its own manifest.
  const std::string& package(const Node& root) const;
};

// Of every kind, for every target platform.
std::vector<Table> tables_of(const Node& manifest);
std::vector<Dependency> dependencies_of(const Node& manifest);

}  // namespace testwake::formats::cargo
