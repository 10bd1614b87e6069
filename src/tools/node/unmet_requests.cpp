// Only the start of a lockfile, or a few of its entries, is parsed: this runs in every lookup.
#include "meanings.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/path.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

using formats::Node;

Node document_at(const std::string& file) {
  const auto content = files::read(file);
  return content ? formats::read_document(*content, file) : Node();
}

template <typename IsMet>
void add_unmet(Hasher& hasher, const std::string& package, const IsMet& is_met) {
  const Node manifest = document_at(path::join(package, "package.json"));
  for (const auto* table : {"dependencies", "devDependencies", "optionalDependencies"}) {
    for (const auto& request : manifest[table].items()) {
      if (!is_met(table, request)) hasher.field(request.key()).field(request.text());
    }
  }
}

void add_unmet_catalog(Hasher& hasher, const Node& wanted, const Node& locked) {
  for (const auto& entry : locked.items()) {
    const std::string& range = wanted[entry.key()].text();
    if (range != entry["specifier"].text()) hasher.field(entry.key()).field(range);
  }
}

// As pnpm does, this trusts the files that are older than its last check.
void add_unmet_since_check(Hasher& hasher, const std::string& folder, std::string_view lock) {
  const std::string state = path::join(folder, "node_modules/.pnpm-workspace-state-v1.json");
  const auto checked = files::stamp(state);
  const auto is_newer = [&](const std::string& file) {
    const auto stamp = files::stamp(file);
    return stamp && (!checked || stamp->modified_ns >= checked->modified_ns);
  };
  const auto any_is_newer = [&](const Node& projects) {
    return std::ranges::any_of(projects.items(), [&](const Node& project) {
      return !path::within(project.key(), folder) ||
             is_newer(path::join(project.key(), "package.json"));
    });
  };
  const std::string settings = path::join(folder, "pnpm-workspace.yaml");
  if (!is_newer(settings) && !is_newer(path::join(folder, "package.json")) &&
      !any_is_newer(document_at(state)["projects"]))
    return;
  const Node head = formats::read_yaml(lock.substr(0, lock.find("\npackages:\n")), state);
  for (const auto& importer : head["importers"].items()) {
    add_unmet(hasher, path::join(folder, importer.key()), [&](auto table, const Node& request) {
      const Node& locked = importer[table][request.key()];
      return locked["specifier"].text() == request.text() || head["overrides"].has(request.key());
    });
  }
  const Node workspace = document_at(settings);
  for (const auto& catalog : head["catalogs"].items()) {
    const bool is_plain = catalog.key() == "default" && workspace.has("catalog");
    add_unmet_catalog(
        hasher, is_plain ? workspace["catalog"] : workspace["catalogs"][catalog.key()], catalog);
  }
}

}  // namespace

Digest unmet_by_pnpm(const std::string& folder) {
  const std::string wanted = files::read(path::join(folder, "pnpm-lock.yaml")).value_or("");
  const std::string installed =
      files::read(path::join(folder, "node_modules/.pnpm/lock.yaml")).value_or("");
  Hasher hasher;
  // pnpm 12 puts a document of its own first.
  if (installed.empty() || !wanted.ends_with(installed)) hasher.field(wanted);
  try {
    add_unmet_since_check(hasher, folder, installed.empty() ? wanted : installed);
  } catch (const Error&) {
    hasher.field(wanted).field("unreadable");
  }
  return hasher.finish();
}

// Yarn 1 checks nothing, and its lockfile has no entry for a package of the workspace.
Digest unmet_by_yarn(const std::string& folder) {
  constexpr std::string_view kProtocol = "@workspace:";
  const std::string file = path::join(folder, "yarn.lock");
  const std::string lock = text::replace_all(files::read(file).value_or(""), "\r\n", "\n");
  if (text::has(lock, "\n<<<<<<<")) return Digest::of(lock);
  Hasher hasher;
  try {
    for (size_t at = lock.find(kProtocol); at != std::string::npos;) {
      const size_t before = lock.rfind("\n\n", at);
      const size_t start = before == std::string::npos ? 0 : before;
      const size_t end = std::min(lock.find("\n\n", at), lock.size());
      const Node block = formats::read_yaml(lock.substr(start, end - start), file);
      for (const auto& entry : block.items()) {
        const std::string& resolution = entry["resolution"].text();
        const size_t place = resolution.find(kProtocol);
        if (place == std::string::npos) continue;
        const std::string package = path::join(folder, resolution.substr(place + kProtocol.size()));
        add_unmet(hasher, package, [&](auto /*table*/, const Node& request) {
          const std::string& locked = entry["dependencies"][request.key()].text();
          return locked == request.text() || locked == "npm:" + request.text();
        });
      }
      at = lock.find(kProtocol, end);
    }
  } catch (const Error&) {
    return Digest::of(lock);
  }
  return hasher.finish();
}

}  // namespace testwake::tools::node
