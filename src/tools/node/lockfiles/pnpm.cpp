// pnpm-lock.yaml, and the catalogs that it shares with pnpm-workspace.yaml.
#include <fmt/format.h>

#include "javascript.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::node {
namespace {

constexpr std::string_view kCatalog = "catalog:";
constexpr std::string_view kLink = "link:";

std::string catalog_key(std::string_view catalog, std::string_view name) {
  return fmt::format("{}{} {}", kCatalog, catalog.empty() ? "default" : catalog, name);
}

void add_catalog(Lock& lock, std::string_view catalog, const Node& entries) {
  for (const auto& entry : map_items(entries)) {
    const std::string key = catalog_key(catalog, entry.key());
    lock.index(key, lock.add(key + canonical(entry)));
  }
}

std::optional<EntryId> in_catalog(const Lock& lock, std::string_view name,
                                  std::string_view specifier) {
  if (!specifier.starts_with(kCatalog)) return std::nullopt;
  return lock.find(catalog_key(text::trim(specifier.substr(kCatalog.size())), name));
}

// An override's key is "name", "name@range" or "parent>name".
void share_overridden(Lock& lock, const Node& overrides) {
  for (const auto& entry : overrides.items()) {
    std::optional<EntryId> last;
    for (const auto step : text::split(entry.key(), '>')) {
      if (const auto found = in_catalog(lock, formats::npm_name_in(step), entry.text()))
        last = found;
    }
    if (last) lock.link(Lock::kCommon, *last);
  }
}

class LockfileReader {
 public:
  LockfileReader(const Source& source, const Node& document)
      : source_(source), document_(document), major_(document["lockfileVersion"].text().front()) {}

  Lock read() && {
    for (const auto& catalog : map_items(document_["catalogs"])) {
      add_catalog(lock_, catalog.key(), catalog);
    }
    const auto& instances = map_items(document_[major_ == '9' ? "snapshots" : "packages"]);
    if (major_ == '9') add_descriptions();
    for (const auto& record : instances) add_instance(record);
    const auto listed = importers();
    for (const auto& [folder, record] : listed) add_member(lock_, folder, *record);
    for (const auto& record : instances) link_instance(record);
    for (const auto& [folder, record] : listed) link_importer(folder, *record);
    return std::move(lock_);
  }

 private:
  // Before version 9, a lockfile with one importer had its tables at the top.
  std::vector<std::pair<RepoPath, const Node*>> importers() {
    std::vector<std::pair<RepoPath, const Node*>> found;
    for (const auto& record : map_items(document_["importers"])) {
      found.emplace_back(path::join(source_.folder, record.key()), &record);
    }
    for (const auto table : formats::kNpmDependencyTables) {
      if (document_.has(table)) lone_importer_.set(std::string(table), document_[table]);
    }
    if (!lone_importer_.items().empty()) found.emplace_back(source_.folder, &lone_importer_);
    return found;
  }

  // Version 9 describes a package once, and has a snapshot for each set of peers.
  void add_descriptions() {
    for (const auto& record : map_items(document_["packages"])) {
      lock_.index("description " + record.key(), lock_.add("description" + canonical(record)));
    }
  }

  void add_instance(const Node& record) {
    std::string_view key = record.key();
    const EntryId entry = lock_.add(canonical(record));
    lock_.index(record.key(), entry);
    if (major_ == '9') {
      lock_.link(entry, lock_.at(fmt::format("description {}", key.substr(0, key.find('(')))));
    }
    if (key.starts_with('/')) key.remove_prefix(1);
    const auto name = major_ == '5' ? path::parent(key) : formats::npm_name_in(key);
    lock_.install(record.has("name") ? std::string_view(record["name"].text()) : name, entry);
  }

  // A link may lead to a member's build folder, or to a folder that is no member.
  std::optional<EntryId> linked_member(const RepoPath& target) const {
    for (std::string_view folder = target;; folder = path::parent(folder)) {
      const auto member = lock_.members.find(folder);
      if (member != lock_.members.end()) return member->second.exported;
      if (folder.empty()) return std::nullopt;
    }
  }

  std::optional<EntryId> resolve(const RepoPath& from, const std::string& name,
                                 const std::string& version) const {
    if (version.starts_with(kLink)) {
      return linked_member(path::join(from, version.substr(kLink.size())));
    }
    const auto found = lock_.find(fmt::format("{}{}{}{}", major_ == '9' ? "" : "/", name,
                                              major_ == '5' ? '/' : '@', version));
    // An alias gives its target's whole key.
    return found ? *found : lock_.at(version);
  }

  void link_instance(const Node& record) {
    link_package(lock_, lock_.at(record.key()), record,
                 [&](std::string_view table, const Node& wanted) {
                   // These are ranges. The peers that were found are listed as
                   // dependencies.
                   if (table == "peerDependencies") return std::optional<EntryId>();
                   return resolve(source_.folder, wanted.key(), wanted.text());
                 });
  }

  void link_importer(const RepoPath& folder, const Node& record) {
    expect_keys(record, {"dependencies", "optionalDependencies", "devDependencies", "specifiers",
                         "dependenciesMeta", "publishDirectory"});
    link_member(lock_, source_, folder, record,
                [&](std::string_view /*table*/, const Node& wanted) {
                  const Node& version = wanted.is_map() ? wanted["version"] : wanted;
                  const auto target = resolve(folder, wanted.key(), version.text());
                  const auto listed = in_catalog(lock_, wanted.key(), wanted["specifier"].text());
                  if (!listed) return target;
                  const EntryId both = lock_.add_junction(folder + canonical(wanted));
                  lock_.link(both, *listed);
                  if (target) lock_.link(both, *target);
                  return std::optional(both);
                });
  }

  const Source& source_;
  const Node& document_;
  char major_;
  Node lone_importer_ = Node::map();
  Lock lock_;
};

}  // namespace

Lock read_pnpm(const Source& source) {
  const auto documents = formats::read_yaml_stream(source.content, source.file);
  if (documents.empty() || documents.size() > 2) throw Error("it needs one document or two");
  const Node& document = documents.back();
  expect_version(document["lockfileVersion"], {"5.3", "5.4", "6.0", "6.1", "9.0"});
  expect_keys(document,
              {"lockfileVersion", "settings", "overrides", "patchedDependencies", "catalogs",
               "packageExtensionsChecksum", "pnpmfileChecksum", "ignoredOptionalDependencies",
               "neverBuiltDependencies", "onlyBuiltDependencies", "time", "importers", "packages",
               "snapshots", "specifiers", "dependencies", "optionalDependencies", "devDependencies",
               "dependenciesMeta"});
  Lock lock = LockfileReader(source, document).read();
  // `time` says only when each version was published.
  lock.add_common(canonical(document, {"catalogs", "importers", "packages", "snapshots", "time"}));
  // The first of two documents locks the package manager itself.
  if (documents.size() == 2) lock.add_common(canonical(documents.front()));
  return lock;
}

Lock read_pnpm_workspace(const Source& source) {
  const Node document = formats::read_yaml(source.content, source.file);
  if (!document.has("catalog") && !document.has("catalogs")) return {};
  Lock lock;
  lock.remainder = Digest::of(canonical(document, {"catalog", "catalogs"}));
  add_catalog(lock, "", document["catalog"]);
  for (const auto& catalog : map_items(document["catalogs"])) {
    add_catalog(lock, catalog.key(), catalog);
  }
  share_overridden(lock, document["overrides"]);
  for (const auto& [folder, package] : source.packages) {
    if (!package->problem.empty()) continue;
    const Node manifest = source.read(folder, "package.json");
    share_overridden(lock, manifest["pnpm"]["overrides"]);
    share_overridden(lock, manifest["resolutions"]);
    lock.add_member(package->path, lock.add(folder));
    link_member(lock, source, package->path, manifest,
                [&](std::string_view /*table*/, const Node& wanted) {
                  return in_catalog(lock, wanted.key(), wanted.text());
                });
  }
  return lock;
}

}  // namespace testwake::tools::node
