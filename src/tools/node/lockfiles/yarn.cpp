// yarn.lock, classic and Berry. Both list a package under every "name@range" that resolves to it.
#include <fmt/format.h>

#include "javascript.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/spellings.hpp"
#include "yarn_classic.hpp"

namespace testwake::tools::node {
namespace {

constexpr std::string_view kMetadata = "__metadata";

// What follows "name@protocol:" in a locator that has this protocol.
std::optional<std::string> after_protocol(std::string_view locator, std::string_view protocol) {
  const auto rest = locator.substr(formats::npm_name_in(locator).size());
  if (!rest.starts_with(fmt::format("@{}:", protocol))) return std::nullopt;
  return std::string(rest.substr(protocol.size() + 2));
}

// A key of `resolutions` is a path of names, each with or without a range.
std::string_view overridden_name(std::string_view key) {
  static const Pattern last(R"((?:^|/)((?:@[^/@]+/)?[^/@]+)(?:@[^/]*|@\w+:.*)?$)");
  const auto match = last.first(key);
  if (!match) throw Error(fmt::format("the resolution '{}' is not understood", key));
  return (*match)[1];
}

class YarnReader {
 public:
  YarnReader(const Source& source, const Node& document)
      : source_(source), document_(document), root_(source.read(source.folder, "package.json")) {}

  Lock read() && {
    for (const auto& entry : root_["resolutions"].items()) {
      overridden_.insert(overridden_name(entry.key()));
    }
    std::vector<std::pair<const Node*, EntryId>> packages;
    for (const auto& record : document_.items()) {
      if (record.key() == kMetadata) continue;
      if (const auto entry = add_record(record)) packages.emplace_back(&record, *entry);
    }
    if (!document_.has(kMetadata)) add_classic_members();
    const auto resolve = [this](std::string_view table, const Node& wanted) {
      return table == "peerDependencies" ? std::nullopt : std::optional(target_of(wanted));
    };
    for (const auto& [record, entry] : packages) {
      link_package(lock_, entry, *record, resolve);
      link_patch(*record, entry);
    }
    for (const auto& [folder, record] : members_) {
      link_member(lock_, source_, folder, record, resolve);
    }
    share_extensions();
    return std::move(lock_);
  }

 private:
  // Nothing for a member.
  std::optional<EntryId> add_record(const Node& record) {
    if (!record.has("version")) throw Error(fmt::format("the key '{}' is unknown", record.key()));
    // The ranges in the key are those of all its users, so they are no part of the entry.
    Node fields = Node::map();
    for (const auto& field : record.items()) fields.set(field.key(), field);
    const std::string& locator = record["resolution"].text();
    const auto workspace = after_protocol(locator, "workspace");
    const EntryId entry =
        workspace ? add_member(path::join(source_.folder, *workspace), std::move(fields))
                  : lock_.add(std::string(formats::npm_name_in(record.key())) + canonical(fields));
    lock_.index("locator " + locator, entry);
    for (const auto written : text::split(record.key(), ',')) {
      const auto descriptor = text::trim(written);
      // A relative path is bound to the package that wrote it, after "::".
      lock_.index(std::string(descriptor.substr(0, descriptor.find("::"))), entry);
      lock_.install(formats::npm_name_in(descriptor), entry);
    }
    for (const auto& program : record["bin"].items()) lock_.install(program.key(), entry);
    return workspace ? std::nullopt : std::optional(entry);
  }

  EntryId add_member(const RepoPath& folder, Node record) {
    node::add_member(lock_, folder, record);
    members_.emplace(folder, std::move(record));
    return lock_.members.at(folder).exported;
  }

  // Yarn 1 leaves the members out of the file.
  void add_classic_members() {
    const Node& listed = root_["workspaces"];
    std::set<RepoPath> paths{source_.folder};
    std::vector<Glob> globs;
    for (const auto& written : (listed.is_map() ? listed["packages"] : listed).strings()) {
      const RepoPath member = path::join(source_.folder, written);
      if (Glob::has_wildcard(member)) {
        globs.emplace_back(member);
      } else {
        paths.insert(member);
      }
    }
    for (const auto& [folder, package] : source_.packages) {
      const RepoPath& place = package->path;
      const auto lists = [&](const Glob& glob) { return glob.matches(place); };
      if (!paths.contains(place) && std::none_of(globs.begin(), globs.end(), lists)) continue;
      const Node manifest = source_.read(folder, "package.json");
      Node record = Node::map();
      for (const auto table : formats::kNpmDependencyTables)
        record.set(std::string(table), manifest[table]);
      const EntryId entry = add_member(place, std::move(record));
      lock_.index("member " + manifest["name"].text(), entry);
      lock_.install(manifest["name"].text(), entry);
    }
  }

  EntryId target_of(const Node& wanted) const {
    const std::string& name = wanted.key();
    const std::string& range = wanted.text();
    const auto any_version = lock_.installed(name);
    // The file does not say where `resolutions` sent a range, so it may be any entry of that name.
    if (any_version && overridden_.contains(name)) return *any_version;
    for (const auto& key : {fmt::format("{}@{}", name, range.substr(0, range.find("::"))),
                            fmt::format("{}@npm:{}", name, range), "member " + name}) {
      if (const auto found = lock_.find(key)) return *found;
    }
    const auto protocol = std::string_view(range).substr(0, range.find(':'));
    if (any_version && text::is_one_of(protocol, {"catalog", "file", "link"})) return *any_version;
    throw Error(fmt::format("it has no entry for '{}@{}'", name, range));
  }

  // Yarn applies its built-in patches unasked, so whoever has the original may have the patched.
  void link_patch(const Node& record, EntryId entry) {
    const auto patched = after_protocol(record["resolution"].text(), "patch");
    if (!patched) return;
    const std::string locator =
        text::replace_all(patched->substr(0, patched->find('#')), "%3A", ":");
    if (const auto original = lock_.find("locator " + locator)) {
      lock_.link(entry, *original);
      lock_.link(*original, entry);
    }
  }

  // The file leaves out the edges that `packageExtensions` adds.
  void share_extensions() {
    const Node settings = source_.read(source_.folder, ".yarnrc.yml");
    for (const auto& extension : settings["packageExtensions"].items()) {
      for (const auto& added : extension["dependencies"].items()) {
        if (const auto entry = lock_.installed(added.key())) lock_.link(Lock::kCommon, *entry);
      }
    }
  }

  const Source& source_;
  const Node& document_;
  Node root_;
  std::set<std::string_view> overridden_;
  std::map<RepoPath, Node> members_;
  Lock lock_;
};

}  // namespace

Lock read_yarn(const Source& source) {
  static const Pattern berry(R"((?m)^"?__metadata"?:)");
  if (!berry.found_in(source.content)) {
    const Node document = parse_yarn_classic(source.content);
    return YarnReader(source, document).read();
  }
  const Node document = formats::read_yaml(source.content, source.file);
  expect_version(document[kMetadata]["version"], {"4", "5", "6", "7", "8", "9", "10"});
  Lock lock = YarnReader(source, document).read();
  lock.add_common(canonical(document[kMetadata]));
  return lock;
}

}  // namespace testwake::tools::node
