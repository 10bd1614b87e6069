#include "testwake/formats/cargo_manifest.hpp"

namespace testwake::formats::cargo {

const Node& Dependency::declaration(const Node& root) const {
  return is_inherited() ? root["workspace"]["dependencies"][entry->key()] : *entry;
}

const std::string& Dependency::package(const Node& root) const {
  const Node& renamed = declaration(root)["package"];
  return renamed.is_string() ? renamed.text() : entry->key();
}

std::vector<Table> tables_of(const Node& manifest) {
  std::vector<const Node*> holders{&manifest};
  for (const auto& platform : manifest["target"].items()) holders.push_back(&platform);
  std::vector<Table> tables;
  for (const Node* holder : holders) {
    for (const auto* key : {"dependencies", "build-dependencies", "build_dependencies",
                            "dev-dependencies", "dev_dependencies"}) {
      if (holder->has(key)) tables.push_back({&(*holder)[key], holder->key()});
    }
  }
  return tables;
}

std::vector<Dependency> dependencies_of(const Node& manifest) {
  std::vector<Dependency> found;
  for (const auto& [entries, platform] : tables_of(manifest)) {
    const std::string& kind = entries->key();
    for (const auto& entry : entries->items()) {
      found.push_back({&entry, kind.starts_with("dev"), kind.starts_with("build"), platform});
    }
  }
  return found;
}

}  // namespace testwake::formats::cargo
