// package-lock.json and npm-shrinkwrap.json, which list packages by the folder that they go in.
#include <fmt/format.h>

#include "javascript.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools::node {
namespace {

constexpr std::string_view kModules = "node_modules/";

bool is_installed(std::string_view place) {
  return place.starts_with(kModules) || text::has(place, "/node_modules/");
}

void add_entry(Lock& lock, const Source& source, const Node& record) {
  const std::string& place = record.key();
  expect_plausible(place);
  if (!record.is_map()) throw Error(fmt::format("'{}' has an unknown shape", place));
  if (!is_installed(place)) {
    const RepoPath folder = path::join(source.folder, place);
    add_member(lock, folder, record);
    lock.index(place, lock.members.at(folder).exported);
    return;
  }
  const EntryId entry = lock.add(canonical(record));
  lock.index(place, entry);
  if (record["link"].is_true()) return;
  install(lock, place.substr(place.rfind(kModules) + kModules.size()), record["bin"], entry);
}

// As Node.js does: the nearest node_modules folder, upward.
std::optional<EntryId> look_up(const Lock& lock, std::string_view place, const std::string& name) {
  for (;; place = path::parent(place)) {
    const auto found =
        lock.find(fmt::format("{}{}{}{}", place, place.empty() ? "" : "/", kModules, name));
    if (found || place.empty()) return found;
  }
}

void link_entry(Lock& lock, const Source& source, const Node& record) {
  const std::string& place = record.key();
  if (record["link"].is_true()) {
    // A link belongs to its target, so that the link to an unused member is not everyone's.
    const EntryId target = lock.at(record["resolved"].text());
    lock.link(lock.at(place), target);
    lock.link(target, lock.at(place));
    return;
  }
  const auto resolve = [&](std::string_view table, const Node& wanted) {
    const auto found = look_up(lock, place, wanted.key());
    // npm installs nothing for a linked folder outside the workspace.
    const bool may_be_absent = table == "peerDependencies" || path::leaves_root(place) ||
                               record["optionalDependencies"].has(wanted.key()) ||
                               record["extraneous"].is_true();
    if (found || may_be_absent) return found;
    throw Error(fmt::format("it has no entry for '{}', which '{}' needs", wanted.key(), place));
  };
  if (is_installed(place)) {
    link_package(lock, lock.at(place), record, resolve);
  } else {
    link_member(lock, source, path::join(source.folder, place), record, resolve);
  }
}

}  // namespace

Lock read_npm(const Source& source) {
  const Node document = formats::read_json(source.content, source.file);
  expect_version(document["lockfileVersion"], {"2", "3"});
  expect_keys(document,
              {"name", "version", "lockfileVersion", "requires", "packages", "dependencies"});
  Lock lock;
  // Version 2 repeats `packages` as `dependencies`, for npm 6.
  lock.add_common(canonical(document, {"packages", "dependencies"}));
  for (const auto& record : map_items(document["packages"])) add_entry(lock, source, record);
  for (const auto& record : document["packages"].items()) link_entry(lock, source, record);
  return lock;
}

}  // namespace testwake::tools::node
