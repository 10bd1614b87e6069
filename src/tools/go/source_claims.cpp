#include "source_claims.hpp"

#include <fnmatch.h>

#include <span>

#include "../common/units/marking.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::go {
namespace {

void claim_tree(std::string_view context, const std::string& place) {
  const auto stamp = files::link_stamp(place);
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

Strings include_folders(const ListedPackage& package, const CgoSettings& cgo) {
  Strings flags = package.c_flags;
  flags.insert(flags.end(), cgo.flags.begin(), cgo.flags.end());
  Strings folders{package.folder};
  for (size_t at = 0; at < flags.size(); ++at) {
    for (const std::string_view flag : {"-I", "-isystem", "-iquote"}) {
      if (!flags[at].starts_with(flag)) continue;
      const bool is_apart = flags[at] == flag && at + 1 < flags.size();
      folders.push_back(
          path::join(package.folder, is_apart ? flags[at + 1] : flags[at].substr(flag.size())));
    }
  }
  return folders;
}

// With a warm build cache nothing opens an included file, so the tracer would not see it. And that
// cache goes by the package's own folder alone, so it may hold code made from an older header.
// False if that may be one of the repository's.
bool claim_includes(std::string_view context, const ListedPackage& package, Strings sources,
                    const CgoSettings& cgo, const std::string& root) {
  static const Pattern include(R"((?m)^[ \t/*]*#[ \t]*include(?:[ \t]*["<]([^">\n]+)|[ \t]+\w))");
  bool is_known = !package.uses_pkg_config || !cgo.has_own_pkg_config;
  Strings folders = include_folders(package, cgo);
  folders.emplace_back();
  std::set<std::string> seen(sources.begin(), sources.end());
  for (size_t at = 0; at < sources.size(); ++at) {
    folders.back() = path::parent(sources[at]);
    const std::string content = files::read(sources[at]).value_or("");
    for (const auto& match : include.all(content)) {
      // A macro names the file.
      if (match[1].empty()) {
        is_known &= !path::within(sources[at], root);
        continue;
      }
      for (const auto& folder : folders) {
        const std::string file = path::join(folder, match[1]);
        if (!seen.insert(file).second) continue;
        mark::read(context, file);
        if (!files::is_file(file)) continue;
        sources.push_back(file);
        is_known &= !path::within(file, root);
      }
    }
  }
  return is_known;
}

}  // namespace

bool is_test_source(std::string_view name) { return name.ends_with("_test.go"); }

// By name, since an edit to a build constraint brings in a file that is ignored now.
bool is_package_source(std::string_view name) {
  return !is_test_source(name) &&
         text::is_one_of(path::extension(name),
                         {".go", ".c",   ".cc",  ".cpp",  ".cxx",     ".m",    ".h",
                          ".hh", ".hpp", ".hxx", ".f",    ".F",       ".for",  ".f90",
                          ".s",  ".S",   ".sx",  ".swig", ".swigcxx", ".syso", ".pgo"});
}

void claim_sources(std::string_view context, const ListedPackage& package, const CgoSettings& cgo,
                   const std::string& root) {
  Strings sources;
  for (const auto& name : files::names_in(package.folder)) {
    const std::string file = path::join(package.folder, name);
    // go looks at every file of the folder, and into test files, to no effect on importers.
    if (is_test_source(name)) {
      mark::read(marks::kSearch, file);
    } else if (is_package_source(name)) {
      mark::read(context, sources.emplace_back(file));
    } else {
      mark::probe(marks::kSearch, file);
    }
  }
  claim_embeds(context, package.folder, package.embeds);
  if (package.has_c_or_assembly &&
      !claim_includes(context, package, std::move(sources), cgo, root) && !package.is_vendored)
    mark::unknown(context, "a header that Go's build cache does not check");
}

void claim_test_sources(std::string_view context, const ListedPackage& package) {
  for (const auto& name : files::names_in(package.folder)) {
    if (is_test_source(name)) mark::read(context, path::join(package.folder, name));
  }
  claim_embeds(context, package.folder, package.test_embeds);
}

}  // namespace testwake::tools::go
