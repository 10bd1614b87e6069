#include "go_packages.hpp"

#include <fnmatch.h>

#include <span>

#include "../common/units/marking.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::go {
namespace {

// `go list` names a package that is compiled again for a test "PACKAGE [OTHER.test]".
std::string without_variant(const std::string& name) { return name.substr(0, name.find(" [")); }

void append_to(Strings& all, const formats::Node& more) {
  for (const auto& each : more.items()) all.push_back(without_variant(each.text()));
}

bool is_test_source(std::string_view name) { return name.ends_with("_test.go"); }

// By name, since an edit to a build constraint brings in a file that is ignored now.
bool is_source(std::string_view name) {
  return text::is_one_of(
      path::extension(name),
      {".go", ".c",   ".cc",  ".cpp", ".cxx", ".m",  ".h",    ".hh",      ".hpp",  ".hxx", ".f",
       ".F",  ".for", ".f90", ".s",   ".S",   ".sx", ".swig", ".swigcxx", ".syso", ".pgo"});
}

void claim_tree(std::string_view context, const std::string& place) {
  const auto stamp = files::link_stamp(place);
  // These have to stay shared, even if one package embeds them.
  if (text::is_one_of(path::name(place), {"go.mod", "go.sum", "go.work", "go.work.sum"}))
    context = marks::kShared;
  if (!stamp || !S_ISDIR(stamp->mode)) return mark::read(context, place);
  mark::list(context, place);
  for (const auto& name : files::names_in(place)) claim_tree(context, path::join(place, name));
}

void claim_matches(std::string_view context, const std::string& place,
                   std::span<const std::string_view> steps) {
  if (steps.empty()) return claim_tree(context, place);
  const std::string step(steps.front());
  if (step.find_first_of("*?[\\") == std::string::npos)
    return claim_matches(context, path::join(place, step), steps.subspan(1));
  mark::list(context, place);
  for (const auto& name : files::names_in(place)) {
    // Go's character classes are not quite those of the C library.
    if (text::has(step, "[") || fnmatch(step.c_str(), name.c_str(), 0) == 0)
      claim_matches(context, path::join(place, name), steps.subspan(1));
  }
}

void claim_embeds(std::string_view context, const std::string& folder, const Strings& patterns) {
  constexpr std::string_view kWithHidden = "all:";
  for (std::string_view pattern : patterns) {
    if (pattern.starts_with(kWithHidden)) pattern.remove_prefix(kWithHidden.size());
    const auto steps = text::split(pattern, '/');
    // go refuses these.
    if (!contains(steps, "..") && !contains(steps, ".")) claim_matches(context, folder, steps);
  }
}

Strings include_folders(const ListedPackage& package) {
  Strings folders{package.folder};
  for (size_t at = 0; at < package.c_flags.size(); ++at) {
    for (const std::string_view flag : {"-I", "-isystem", "-iquote"}) {
      if (!package.c_flags[at].starts_with(flag)) continue;
      const bool is_apart = package.c_flags[at] == flag && at + 1 < package.c_flags.size();
      folders.push_back(path::join(package.folder, is_apart
                                                       ? package.c_flags[at + 1]
                                                       : package.c_flags[at].substr(flag.size())));
    }
  }
  return folders;
}

// With a warm build cache nothing opens an included file, so the tracer would not see it.
void claim_includes(std::string_view context, const ListedPackage& package, Strings sources) {
  static const Pattern include(R"(#[ \t]*include[ \t]*["<]([^">\n]+))");
  Strings folders = include_folders(package);
  folders.emplace_back();
  std::set<std::string> seen(sources.begin(), sources.end());
  for (size_t at = 0; at < sources.size(); ++at) {
    folders.back() = path::parent(sources[at]);
    const std::string content = files::read(sources[at]).value_or("");
    for (const auto& match : include.all(content)) {
      for (const auto& folder : folders) {
        const std::string file = path::join(folder, match[1]);
        if (!seen.insert(file).second) continue;
        mark::read(context, file);
        if (files::is_file(file)) sources.push_back(file);
      }
    }
  }
}

void claim_sources(std::string_view context, const ListedPackage& package) {
  mark::list(context, package.folder);
  Strings sources;
  for (const auto& name : files::names_in(package.folder)) {
    const std::string file = path::join(package.folder, name);
    // go looks at every file of the folder, and into test files, to no effect on importers.
    if (is_test_source(name)) {
      mark::read(marks::kSearch, file);
    } else if (is_source(name)) {
      mark::read(context, sources.emplace_back(file));
    } else {
      mark::probe(marks::kSearch, file);
    }
  }
  claim_embeds(context, package.folder, package.embeds);
  if (package.has_c_or_assembly) claim_includes(context, package, std::move(sources));
}

std::string context_of(const std::string& import_path) { return "package " + import_path; }

}  // namespace

Strings Packages::listing_flags() {
  const std::string fields =
      "-json=ImportPath,Dir,ForTest,Match,DepOnly,Standard,Module,Error,Imports,TestGoFiles,"
      "XTestGoFiles,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns,CgoFiles,SFiles,"
      "SwigFiles,SwigCXXFiles,CgoCFLAGS,CgoCPPFLAGS,CgoCXXFLAGS";
  return {"-e", "-deps", "-test", "-buildvcs=false", fields};
}

Packages::Packages(std::string_view listing, const std::string& root) {
  constexpr std::string_view kRecordEnd = "\n}\n";
  while (!text::trim(listing).empty()) {
    const size_t size = std::min(listing.find(kRecordEnd), listing.size()) + kRecordEnd.size();
    add(listing.substr(0, size), root);
    listing.remove_prefix(std::min(size, listing.size()));
  }
  sort_unique(named_);
  find_broken();
}

void Packages::add(std::string_view record, const std::string& root) {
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
  package.has_tests = node.has("TestGoFiles") || node.has("XTestGoFiles");
  const auto& module = node["Module"].has("Replace") ? node["Module"]["Replace"] : node["Module"];
  package.is_vendored = module.has("Version") && text::has(package.folder, "/vendor/");
  package.is_standard = node["Standard"].is_true();
  package.is_installed = (module.has("Version") || package.is_standard) && !package.is_vendored &&
                         !path::within(package.folder, root);
  for (const auto* field : {"CgoFiles", "SFiles", "SwigFiles", "SwigCXXFiles"})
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

void Packages::claim_tests(const std::string& import_path, const std::string& context) {
  const ListedPackage& package = at(import_path);
  Strings imports = package.test_imports;
  imports.push_back(import_path);
  claim_imports(context, std::move(imports));
  if (package.is_installed) return;
  for (const auto& name : files::names_in(package.folder)) {
    if (is_test_source(name)) mark::read(context, path::join(package.folder, name));
  }
  claim_embeds(context, package.folder, package.test_embeds);
}

// Installed packages are followed too, since one may import a module that is replaced by a folder.
void Packages::claim_imports(const std::string& context, Strings imports) {
  sort_unique(imports);
  for (const auto& name : imports) {
    const auto found = by_path_.find(name);
    if (found == by_path_.end() || found->second.folder.empty()) continue;
    const ListedPackage& package = found->second;
    if (package.is_standard && package.is_installed && !package.is_named) continue;
    const std::string own = context_of(name);
    mark::need(context, own);
    if (!claimed_.insert(name).second) continue;
    if (!package.is_installed) claim_sources(package.is_vendored ? marks::kShared : own, package);
    claim_imports(own, package.imports);
  }
}

}  // namespace testwake::tools::go
