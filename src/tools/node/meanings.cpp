#include "meanings.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

using formats::Node;

// These describe a package to people and to the registry.
const NameSet kAboutThePackage{"version", "description", "keywords",     "homepage",    "bugs",
                               "license", "author",      "contributors", "maintainers", "funding",
                               "files",   "repository",  "publishConfig"};
// These say what to install. What is installed counts by its own bytes, where a test loads it.
const NameSet kWhatToInstall{
    "dependencies", "devDependencies", "optionalDependencies",    "peerDependencies",
    "catalog",      "catalogs",        "minimumReleaseAgeExclude"};
// Credentials, and places that differ between CI jobs.
const NameSet kOfThisJob{"_auth",     "_authToken",  "_password",   "username",
                         "email",     "always-auth", "tokenHelper", "certfile",
                         "keyfile",   "cafile",      "cache",       "cache-dir",
                         "store-dir", "state-dir",   "logs-dir",    "tmp"};

// `pnpm --filter app... test` follows dependencies among the workspace's packages, and Vite treats
// a missing optional peer apart. So a name counts, but for a plain development dependency's.
void add_names(Hasher& hasher, const Node& table) {
  for (const auto& each : table.items()) {
    const bool is_a_version =
        each.text().find_first_of(":/") == std::string::npos || each.text().starts_with("catalog:");
    if (!is_a_version || table.key() != "devDependencies")
      hasher.field(table.key()).field(each.key());
  }
}

// The order of keys counts, as it does in `exports`.
Digest of_fields(const Node& document) {
  if (!document.is_map()) throw Error("it is no table");
  Hasher hasher;
  for (const auto& field : document.items()) {
    if (kWhatToInstall.has(field.key())) {
      if (field.key().ends_with("ependencies")) add_names(hasher, field);
    } else if (!kAboutThePackage.has(field.key()) || document["publishConfig"].has("directory")) {
      hasher.field(field.key()).field(formats::write_json(field));
    }
  }
  return hasher.finish();
}

Digest of_manifest(const std::string& file, const std::string& /*top*/) {
  const auto content = files::read(file);
  if (!content) return {};
  try {
    if (file.ends_with(".json")) formats::check_strict_json(*content, file);
    // A script may use the variables that hold the other fields.
    if (!text::has(*content, "npm_package_"))
      return of_fields(formats::read_document(*content, file));
  } catch (const Error&) {
    return Digest::of(*content);
  }
  return Digest::of(*content);
}

// An installed package's manifest changes only along with its code.
bool is_manifest(std::string_view file) {
  return (file.ends_with("/package.json") || file.ends_with("/pnpm-workspace.yaml")) &&
         !text::has(file, "/node_modules/");
}

// A file with no other setting means what no file does.
Digest of_npmrc(const std::string& file, const std::string& top) {
  const std::string content = files::read(file).value_or("");
  std::string kept;
  for (const auto written : text::lines(content)) {
    const auto line = text::trim(written);
    auto key = text::trim(line.substr(0, line.find('=')));
    if (key.starts_with("//")) key.remove_prefix(key.rfind(':') + 1);
    if (!line.empty() && !line.starts_with('#') && !line.starts_with(';') && !kOfThisJob.has(key))
      kept.append(text::replace_all(line, top, {"\0.", 2})).append("\n");
  }
  return kept.empty() ? Digest() : Digest::of(kept);
}

bool is_npmrc(std::string_view file) {
  return file.ends_with("/.npmrc") || file.ends_with("/etc/npmrc") || file.ends_with("/pnpm/rc");
}

bool is_pnpm_state(std::string_view file) {
  return text::has(file, "/node_modules/.pnpm-workspace-state");
}

Digest of_lockfile(const std::string& file, const std::string& /*top*/) {
  const std::string folder(path::parent(file));
  if (!files::is_file(file)) return {};
  if (is_pnpm_state(file)) return unmet_by_pnpm(std::string(path::parent(folder)));
  return file.ends_with("/yarn.lock") ? unmet_by_yarn(folder) : unmet_by_pnpm(folder);
}

bool is_lockfile(std::string_view file) {
  return file.ends_with("/pnpm-lock.yaml") || file.ends_with("/yarn.lock") || is_pnpm_state(file);
}

// Vite reads these to tell whether its bundles of dependencies are stale, and Vitest's adapter has
// it make them anew in any case. They hold times and paths, and an entry for every package.
bool is_record_of_install(std::string_view file) {
  static const NameSet names{".package-lock.json", ".modules.yaml", ".yarn-state.yml",
                             ".yarn-integrity"};
  return file.ends_with("/node_modules/.pnpm/lock.yaml") ||
         (names.has(path::name(file)) && path::parent(file).ends_with("/node_modules"));
}

Digest of_presence(const std::string& file, const std::string& /*top*/) {
  return files::is_file(file) ? Digest::of("") : Digest();
}

}  // namespace

bool is_claimed_by_plugins(std::string_view file) {
  return file.ends_with("/package.json") || is_record_of_install(file);
}

std::vector<Meaning> meanings() {
  return {{is_manifest, of_manifest},
          {is_npmrc, of_npmrc},
          {is_lockfile, of_lockfile},
          {is_record_of_install, of_presence}};
}

}  // namespace testwake::tools::node
