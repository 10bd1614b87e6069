// uv.lock. A package is one entry, and each of its extras another.
#include <fmt/format.h>

#include "lockfiles.hpp"

namespace testwake::tools::python {
namespace {

// A reference gives a version and a source only where the resolution forked.
std::string key_of(const Node& reference, bool with_version, bool with_source) {
  return fmt::format("{} {} {}", reference["name"].text(),
                     with_version ? reference["version"].text() : "",
                     with_source && reference.has("source") ? canonical(reference["source"]) : "");
}

class UvReader {
 public:
  explicit UvReader(const Source& source) : source_(source) {}

  Lock read(const Node& document) && {
    lock_.add_common(canonical(document, {"package"}));
    std::vector<Added> packages;
    for (const auto& record : list_items(document["package"])) packages.push_back(add(record));
    for (const auto& package : packages) link(package);
    // A root that is no package has its requirements in the manifest.
    share(document["manifest"]["requirements"]);
    for (const auto& group : document["manifest"]["dependency-groups"].items()) share(group);
    return std::move(lock_);
  }

 private:
  struct Added {
    const Node* record;
    EntryId entry;
    std::vector<EntryId> extras;
    std::optional<RepoPath> folder;
  };

  std::optional<RepoPath> folder_of(const Node& record) const {
    for (const auto* kind : {"editable", "virtual", "directory"}) {
      const Node& place = record["source"][kind];
      if (place.is_string()) return path::join(source_.folder, place.text());
    }
    return std::nullopt;
  }

  EntryId add_part(const Node& record, const std::string& extra, const std::string& content) {
    const EntryId entry = lock_.add(key_of(record, true, true) + content);
    for (const bool with_version : {false, true}) {
      for (const bool with_source : {false, true}) {
        lock_.index(key_of(record, with_version, with_source) + extra, entry);
      }
    }
    return entry;
  }

  Added add(const Node& record) {
    // References are left to the arcs, since their spelling depends on the rest of the file.
    const std::string content =
        canonical(record,
                  {"dependencies", "optional-dependencies", "dev-dependencies", "metadata"}) +
        fmt::format("\n{}",
                    record.has("metadata") ? canonical(record["metadata"], {"requires-dev"}) : "");
    Added added{&record, add_part(record, "", content), {}, folder_of(record)};
    for (const auto& extra : map_items(record["optional-dependencies"])) {
      added.extras.push_back(add_part(record, '[' + extra.key(), extra.key()));
    }
    if (added.folder) {
      local_.insert(record["name"].text());
    } else {
      install(lock_, record["name"].text(), added.entry);
    }
    return added;
  }

  void link_reference(EntryId from, const Node& reference, const std::string& group = {}) {
    const std::string key = key_of(reference, true, true);
    // As a digest, since each extra repeats it.
    const std::string label(Digest::of(group + canonical(reference, {"version", "source"})).raw());
    lock_.link(from, lock_.at(key), label);
    for (const auto* field : {"extra", "extras"}) {
      for (const auto& extra : reference[field].strings()) {
        // An extra that adds nothing is not listed.
        if (const auto part = lock_.find(text::join({key, extra}, "[")))
          lock_.link(from, *part, label);
      }
    }
  }

  void link(const Added& package) {
    const Node& record = *package.record;
    for (const auto& each : list_items(record["dependencies"])) link_reference(package.entry, each);
    for (size_t at = 0; at < package.extras.size(); ++at) {
      for (const auto& each : list_items(record["optional-dependencies"].items()[at])) {
        link_reference(package.extras[at], each);
      }
    }
    const EntryId development = package.folder ? add_member(package) : package.entry;
    for (const auto& group : map_items(record["dev-dependencies"])) {
      for (const auto& each : list_items(group)) link_reference(development, each, group.key());
    }
  }

  // Returns the entry for its groups.
  EntryId add_member(const Added& package) {
    const Node& record = *package.record;
    const EntryId exported = lock_.add_junction(*package.folder);
    lock_.link(exported, package.entry);
    for (const EntryId extra : package.extras) lock_.link(exported, extra);
    Member& member =
        lock_.add_member(*package.folder, exported, canonical(record["metadata"]["requires-dev"]));
    if (*package.folder == source_.folder) {
      share(record["dependencies"]);
      for (const auto* table : {"optional-dependencies", "dev-dependencies"}) {
        for (const auto& list : record[table].items()) share(list);
      }
    }
    for (const auto& each : record["dependencies"].items()) {
      member.declared.emplace(each["name"].text(), package.entry);
    }
    return member.development;
  }

  // The root's own dependencies are in every member's environment. The members that it lists
  // are not its own in that sense.
  void share(const Node& references) {
    for (const auto& each : references.items()) {
      const bool is_locked = lock_.find(key_of(each, true, true)).has_value();
      if (is_locked && !local_.contains(each["name"].text())) link_reference(Lock::kCommon, each);
    }
  }

  const Source& source_;
  std::set<std::string> local_;
  Lock lock_;
};

}  // namespace

Lock read_uv(const Source& source) {
  const Node document = formats::read_toml(source.content, source.file);
  expect_version(document["version"], {"1"});
  expect_keys(document,
              {"version", "revision", "requires-python", "resolution-markers", "supported-markers",
               "required-markers", "conflicts", "options", "manifest", "package"});
  return UvReader(source).read(document);
}

}  // namespace testwake::tools::python
