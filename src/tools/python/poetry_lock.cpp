// poetry.lock. It belongs to one project; its members are that project's path dependencies.
#include "lockfiles.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::python {
namespace {

// Poetry leaves out what no supported platform or chosen extra needs.
bool is_conditional(const Node& constraint) {
  return constraint.is_list() || constraint["optional"].is_true() || constraint.has("markers") ||
         constraint.has("python") || constraint.has("platform");
}

void add_requirements(const Node& requirements, Strings& names) {
  static const Pattern name(R"([\w.-]+)");
  for (const auto& requirement : requirements.strings()) {
    if (const auto match = name.first(requirement)) names.emplace_back(match->front());
  }
}

Strings declared_names(const Node& manifest) {
  Strings names;
  add_requirements(manifest["project"]["dependencies"], names);
  for (const Node* table :
       {&manifest["project"]["optional-dependencies"], &manifest["dependency-groups"]}) {
    for (const auto& list : table->items()) add_requirements(list, names);
  }
  const Node& poetry = manifest["tool"]["poetry"];
  std::vector<const Node*> tables{&poetry["dependencies"], &poetry["dev-dependencies"]};
  for (const auto& group : poetry["group"].items()) tables.push_back(&group["dependencies"]);
  for (const Node* table : tables) {
    for (const auto& entry : table->items()) names.push_back(entry.key());
  }
  return names;
}

bool is_local(const Node& record) { return record["source"]["type"].text() == "directory"; }

// Before version 2.0, the files' hashes are listed apart.
void add_lock_settings(Lock& lock, const Node& metadata) {
  lock.add_common(canonical(metadata, {"content-hash", "files"}));
  for (const auto& files : map_items(metadata["files"])) {
    const auto package = lock.find(formats::normalized_python_name(files.key()));
    lock.link(package.value_or(Lock::kCommon), lock.add(canonical(files)));
  }
}

void link_package(Lock& lock, const Node& record, EntryId entry) {
  for (const auto& wanted : map_items(record["dependencies"])) {
    const std::string name = formats::normalized_python_name(wanted.key());
    // Old versions of Poetry never locked the packaging tools.
    const bool may_be_absent =
        is_conditional(wanted) || text::is_one_of(name, {"setuptools", "pip", "wheel"});
    if (!may_be_absent || lock.find(name)) lock.link(entry, lock.at(name));
  }
}

}  // namespace

Lock read_poetry(const Source& source) {
  const Node document = formats::read_toml(source.content, source.file);
  expect_version(document["metadata"]["lock-version"], {"1.1", "2.0", "2.1"});
  expect_keys(document, {"package", "extras", "metadata"});
  Lock lock;
  lock.add_common(canonical(document, {"package", "metadata"}));
  const EntryId root = lock.add_member(source.folder, lock.add(source.folder)).exported;
  std::vector<EntryId> entries;
  std::set<std::string> local;
  for (const auto& record : list_items(document["package"])) {
    const std::string name = formats::normalized_python_name(record["name"].text());
    const EntryId entry = entries.emplace_back(lock.add(canonical(record)));
    lock.index(name, entry);
    if (is_local(record)) {
      lock.add_member(path::join(source.folder, record["source"]["url"].text()), entry);
      lock.link(root, entry);
      local.insert(name);
    } else {
      install(lock, name, entry);
    }
  }
  add_lock_settings(lock, document["metadata"]);
  for (size_t at = 0; at < entries.size(); ++at) {
    link_package(lock, document["package"].items()[at], entries[at]);
  }
  for (const auto& written : declared_names(source.read(source.folder, "pyproject.toml"))) {
    const std::string name = formats::normalized_python_name(written);
    if (lock.find(name) && !local.contains(name)) lock.link(Lock::kCommon, lock.at(name));
  }
  return lock;
}

}  // namespace testwake::tools::python
