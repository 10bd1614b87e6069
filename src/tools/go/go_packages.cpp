#include "go_packages.hpp"

#include <fmt/format.h>

#include "../common/units/marking.hpp"
#include "source_claims.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::go {
namespace {

// `go list` names a package that is compiled again for a test "PACKAGE [OTHER.test]".
std::string without_variant(const std::string& name) { return name.substr(0, name.find(" [")); }

void append_to(Strings& all, const formats::Node& more) {
  for (const auto& each : more.items()) all.push_back(without_variant(each.text()));
}

// No import path has a space.
constexpr const char* kAllPackages = "that -coverpkg may name";
constexpr std::string_view kModuleFiles = "the modules' go.mod and go.sum";

std::string folder_context(const std::string& import_path) {
  return "the folder of " + import_path;
}

void add_names(Hasher& hasher, const ListedPackage& package, bool (*counts)(std::string_view)) {
  if (package.is_installed) return;
  for (const auto& name : files::names_in(package.folder)) {
    if (counts(name)) hasher.field(name);
  }
}

}  // namespace

Strings Packages::listing_flags() {
  const std::string fields =
      "-json=ImportPath,Dir,ForTest,Match,DepOnly,Standard,Module,Error,Imports,TestGoFiles,"
      "XTestGoFiles,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns,CgoFiles,SFiles,"
      "SwigFiles,SwigCXXFiles,CgoCFLAGS,CgoCPPFLAGS,CgoCXXFLAGS,CgoPkgConfig,DefaultGODEBUG,"
      "Name,GoFiles,EmbedFiles,TestEmbedFiles,XTestEmbedFiles,SysoFiles";
  return {"-e", "-deps", "-test", "-buildvcs=false", fields};
}

Packages::Packages(std::string_view listing, std::string root, std::string run)
    : root_(std::move(root)), run_(std::move(run)) {
  constexpr std::string_view kRecordEnd = "\n}\n";
  while (!text::trim(listing).empty()) {
    const size_t size = std::min(listing.find(kRecordEnd), listing.size()) + kRecordEnd.size();
    add(listing.substr(0, size));
    listing.remove_prefix(std::min(size, listing.size()));
  }
  sort_unique(named_);
  find_broken();
}

void Packages::add(std::string_view record) {
  const formats::Node node = formats::read_json(record, "the output of go list");
  const std::string name = without_variant(node["ImportPath"].text());
  const std::string& tested = node["ForTest"].text();
  if (!tested.empty() && (name == tested || name == tested + "_test")) {
    append_to(by_path_[tested].test_imports, node["Imports"]);
    by_path_[tested].tests_fail_to_load |= node.has("Error");
    return;
  }
  ListedPackage& package = by_path_[name];
  package.fails_to_load |= node.has("Error");
  if (node.has("Match") && !node["DepOnly"].is_true() && tested.empty()) {
    package.is_named = true;
    named_.push_back(name);
  }
  if (!package.folder.empty()) return;
  package.folder = node["Dir"].text();
  package.name = node["Name"].text();
  package.module = node["Module"]["Path"].text();
  package.is_test_main = package.name == "main" && name.ends_with(".test") && !package.is_named;
  for (const auto* field : {"GoFiles", "CgoFiles"}) append_to(package.files, node[field]);
  package.test_files = node["TestGoFiles"].strings();
  package.external_tests = node["XTestGoFiles"].strings();
  for (const auto* field : {"EmbedFiles", "TestEmbedFiles", "XTestEmbedFiles"})
    append_to(package.embedded, node[field]);
  package.has_tests = node.has("TestGoFiles") || node.has("XTestGoFiles");
  package.is_standard = node["Standard"].is_true();
  package.uses_pkg_config = node.has("CgoPkgConfig");
  note_module(node, package);
  for (const auto* field : {"CgoFiles", "SFiles", "SwigFiles", "SwigCXXFiles", "SysoFiles"})
    package.has_c_or_assembly |= node.has(field);
  append_to(package.imports, node["Imports"]);
  package.embeds = node["EmbedPatterns"].strings();
  for (const auto* field : {"TestEmbedPatterns", "XTestEmbedPatterns"}) {
    for (const auto& pattern : node[field].items()) package.test_embeds.push_back(pattern.text());
  }
  for (const auto* field : {"CgoCFLAGS", "CgoCPPFLAGS", "CgoCXXFLAGS"}) {
    for (const auto& flag : node[field].items()) package.c_flags.push_back(flag.text());
  }
}

void Packages::note_module(const formats::Node& node, ListedPackage& package) {
  const formats::Node& required = node["Module"];
  const formats::Node& module = required.has("Replace") ? required["Replace"] : required;
  package.is_vendored = module.has("Version") && text::has(package.folder, "/vendor/");
  package.is_installed = (module.has("Version") || package.is_standard) && !package.is_vendored &&
                         !path::within(package.folder, root_);
  package.language = required["GoVersion"].text();
  // A module that is replaced by a folder is the same whichever version is asked for.
  package.resolution =
      fmt::format("{} {} {} {} {}", module["Path"].text(), module["Version"].text(),
                  package.language, node["DefaultGODEBUG"].text(),
                  package.is_installed ? "" : path::relative(package.folder, root_));
  if (!module.has("Version") && module.has("GoMod"))
    module_files_.push_back(module["GoMod"].text());
}

void Packages::find_broken() {
  std::map<std::string_view, std::vector<const std::string*>> importers;
  std::vector<const std::string*> found;
  for (const auto& [name, package] : by_path_) {
    for (const auto& imported : package.imports) importers[imported].push_back(&name);
    if (package.fails_to_load) found.push_back(&name);
  }
  for (size_t at = 0; at < found.size(); ++at) {
    if (!broken_.insert(*found[at]).second) continue;
    const auto& more = importers[*found[at]];
    found.insert(found.end(), more.begin(), more.end());
  }
}

bool Packages::is_broken(const std::string& import_path) const {
  const ListedPackage& package = at(import_path);
  return package.tests_fail_to_load || broken_.contains(import_path) ||
         broken_.contains(import_path + ".test") ||
         std::any_of(package.test_imports.begin(), package.test_imports.end(),
                     [&](const std::string& imported) { return broken_.contains(imported); });
}

Strings Packages::imports_of_tests(const std::string& import_path) const {
  Strings imports = at(import_path).test_imports;
  imports.push_back(import_path);
  if (by_path_.contains(kAllPackages)) imports.emplace_back(kAllPackages);
  sort_unique(imports);
  return imports;
}

void Packages::join_all() {
  ListedPackage all{.is_installed = true};
  for (const auto& [name, package] : by_path_) {
    if (!name.ends_with(".test")) all.imports.push_back(name);
  }
  by_path_[kAllPackages] = std::move(all);
}

Digest Packages::key_of(const std::string& import_path) {
  // An import cycle ends at the empty digest. Such a package is broken, and always runs.
  const auto [known, is_new] = keys_.try_emplace(import_path);
  const auto found = by_path_.find(import_path);
  if (!is_new || found == by_path_.end()) return known->second;
  const ListedPackage& package = found->second;
  Hasher hasher;
  hasher.field(import_path).field(package.resolution);
  add_names(hasher, package, is_package_source);
  if (!package.is_installed && !package.folder.empty()) with_local_files_.insert(import_path);
  for (const auto& imported : package.imports) {
    hasher.field(key_of(imported).raw());
    if (with_local_files_.contains(imported)) with_local_files_.insert(import_path);
  }
  return known->second = hasher.finish();
}

Digest Packages::key_of_tests(const std::string& import_path) {
  Hasher hasher;
  add_names(hasher, at(import_path), is_test_source);
  for (const auto& imported : imports_of_tests(import_path)) hasher.field(key_of(imported).raw());
  if (const auto main = by_path_.find(import_path + ".test"); main != by_path_.end())
    hasher.field(main->second.resolution);
  return hasher.finish();
}

void Packages::claim_module_files(const Strings& of_workspace) {
  sort_unique(module_files_);
  const auto claim = [](std::string_view context, const std::string& file) {
    mark::read(context, file);
    mark::read(context, path::join(file, "../vendor/modules.txt"));
    mark::read(context,
               file.ends_with(".mod") ? file.substr(0, file.size() - 3) + "sum" : file + ".sum");
  };
  for (const auto& file : module_files_) claim(kModuleFiles, file);
  // What these decide of a package is in its key.
  for (const auto& file : of_workspace) claim(marks::kSearch, file);
}

void Packages::claim_tests(const std::string& import_path, const std::string& unit,
                           const std::string& sources, const CgoSettings& cgo) {
  const std::string tests = tests_context(import_path);
  const std::string folders =
      fmt::format("the folders that {} is built from #{}", import_path, run_);
  mark::need(unit, folders);
  mark::need(sources, tests);
  if (!claimed_.insert(tests).second) return;
  // This finds the packages with local files.
  key_of_tests(import_path);
  mark::need(folders, kModuleFiles);
  claim_imports(folders, tests, imports_of_tests(import_path), cgo);
  if (!at(import_path).is_installed) claim_test_sources(tests, at(import_path));
}

std::string Packages::sources_context(const std::string& import_path) const {
  return fmt::format("package {} #{}", import_path, run_);
}

std::string Packages::tests_context(const std::string& import_path) const {
  return fmt::format("the tests of {} #{}", import_path, run_);
}

// Installed packages are followed too, since one may import a module that is replaced by a folder.
void Packages::claim_imports(const std::string& folders, const std::string& sources,
                             const Strings& imports, const CgoSettings& cgo) {
  for (const auto& name : imports) {
    if (!with_local_files_.contains(name)) continue;
    const ListedPackage& package = at(name);
    mark::need(folders, folder_context(name));
    mark::need(sources, sources_context(name));
    if (!claimed_.insert(name).second) continue;
    if (!package.is_installed) {
      mark::list(folder_context(name), package.folder);
      claim_sources(sources_context(name), package, cgo, root_);
    }
    claim_imports(folder_context(name), sources_context(name), package.imports, cgo);
  }
}

}  // namespace testwake::tools::go
