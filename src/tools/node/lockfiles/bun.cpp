// bun.lock, which lists a package as "name", or as "parent/name" where it is not hoisted.
#include <fmt/format.h>

#include "javascript.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::node {
namespace {

// A package is a list: its locator, then its details and strings that depend on its source.
const Node& details_of(const Node& record) {
  const auto& items = record.items();
  const auto found =
      std::find_if(items.begin(), items.end(), [](const Node& item) { return item.is_map(); });
  return found != items.end() ? *found : record[""];
}

std::string_view parent_of(std::string_view key) {
  const auto above = path::parent(key);
  return path::name(above).starts_with('@') ? path::parent(above) : above;
}

std::optional<std::string> workspace_of(const Node& record) {
  if (list_items(record).empty()) throw Error(fmt::format("'{}' is empty", record.key()));
  constexpr std::string_view kProtocol = "@workspace:";
  const std::string& locator = record.items().front().text();
  const std::string rest = locator.substr(formats::npm_name_in(locator).size());
  if (rest == "@root:") return "";
  return rest.starts_with(kProtocol) ? std::optional(rest.substr(kProtocol.size())) : std::nullopt;
}

Resolve resolver(const Lock& lock, std::string_view key) {
  expect_plausible(key);
  return [&lock, key](std::string_view table, const Node& wanted) -> std::optional<EntryId> {
    for (auto place = key; !place.empty(); place = parent_of(place)) {
      if (const auto found = lock.find(fmt::format("{}/{}", place, wanted.key()))) return found;
    }
    const bool may_be_absent = text::is_one_of(table, {"peerDependencies", "optionalDependencies"});
    return may_be_absent ? lock.find(wanted.key()) : lock.at(wanted.key());
  };
}

void add_package(Lock& lock, const Source& source, const Node& record) {
  const std::string& key = record.key();
  const EntryId entry = lock.add(canonical(record));
  lock.index(key, entry);
  const auto workspace = workspace_of(record);
  if (!workspace) {
    const size_t above = parent_of(key).size();
    install(lock, key.substr(above == 0 ? 0 : above + 1), details_of(record)["bin"], entry);
    return;
  }
  const auto member = lock.members.find(path::join(source.folder, *workspace));
  if (member == lock.members.end()) throw Error(fmt::format("'{}' is no workspace", *workspace));
  lock.link(entry, member->second.exported);
  lock.link(member->second.exported, entry);
}

}  // namespace

Lock read_bun(const Source& source) {
  const Node document = formats::read_json(source.content, source.file);
  expect_version(document["lockfileVersion"], {"0", "1", "2", "3"});
  expect_keys(document, {"lockfileVersion", "configVersion", "workspaces", "packages", "overrides",
                         "patchedDependencies", "trustedDependencies", "catalog", "catalogs"});
  Lock lock;
  lock.add_common(canonical(document, {"workspaces", "packages"}));
  for (const auto& record : map_items(document["workspaces"])) {
    add_member(lock, path::join(source.folder, record.key()), record);
  }
  for (const auto& record : map_items(document["packages"])) add_package(lock, source, record);
  for (const auto& record : document["packages"].items()) {
    if (workspace_of(record)) continue;
    link_package(lock, lock.at(record.key()), details_of(record), resolver(lock, record.key()));
  }
  for (const auto& record : document["workspaces"].items()) {
    const std::string key = record.key().empty() ? "" : record["name"].text();
    link_member(lock, source, path::join(source.folder, record.key()), record, resolver(lock, key));
  }
  return lock;
}

}  // namespace testwake::tools::node
