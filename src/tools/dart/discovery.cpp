// Dart and Flutter packages, with pub workspaces and Melos.
#include <unordered_set>

#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/links.hpp"
#include "../common/discovery/member_list.hpp"
#include "../common/discovery/survey.hpp"
#include "parts.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::tools::dart {
namespace {

struct Folder {
  RepoPath path;
  Manifest pubspec;
  Manifest overrides;
  MemberList members;
  // Why its member list is unknown.
  std::string list_problem;

  // The outermost workspace that it belongs to, else itself.
  size_t top = 0;
  // It is no fixture, and no list leaves it out.
  bool is_live = false;
  // For a workspace: its members, and the names that they depend on.
  NameIndex names;
  std::unordered_set<std::string> wanted;
};

Folder read_folder(const FileTree& tree, const RepoPath& path) {
  Folder folder{path, Manifest::read(tree, path, "pubspec.yaml"),
                Manifest::read(tree, path, "pubspec_overrides.yaml")};
  Manifest& pubspec = folder.pubspec;
  for (const auto* table : {"dependencies", "dev_dependencies", "dependency_overrides"}) {
    pubspec.expect_map(pubspec[table]);
  }
  folder.overrides.expect_map(folder.overrides["dependency_overrides"]);
  folder.members.include(tree, pubspec, pubspec["workspace"]);
  for (const auto& entry : pubspec["workspace"].items()) {
    const RepoPath member = path::join(path::join(path, entry.text()), "pubspec.yaml");
    if (!Glob::has_wildcard(entry.text()) && is_gone(tree, member))
      keep_first(pubspec.problem, gone_member(pubspec.origin(entry), member));
  }
  folder.members.include(tree, pubspec, pubspec["melos"]["packages"]);
  Manifest melos = Manifest::read(tree, path, "melos.yaml");
  folder.members.include(tree, melos, melos["packages"]);
  folder.members.exclude(melos, melos["ignore"]);
  folder.list_problem = melos.problem;
  return folder;
}

std::string test_line(const Manifest& pubspec) {
  for (const auto* table : {"dependencies", "dev_dependencies"}) {
    for (const auto& dependency : pubspec[table].items()) {
      if (dependency["sdk"].text() == "flutter") return "flutter test";
    }
  }
  return "dart test";
}

// A code generator's output is part of the package, and its builders are dev dependencies.
bool is_test_only(const Manifest& pubspec, const std::string& name) {
  const Node& development = pubspec["dev_dependencies"];
  return development.has(name) && !pubspec["dependencies"].has(name) &&
         !development.has("build_runner");
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey) : survey_(survey) {
    const auto paths = survey.folders_with({"pubspec.yaml", "melos.yaml"});
    folders_.resize(paths.size());
    parallel_for(paths.size(),
                 [&](size_t at) { folders_[at] = read_folder(survey.tree(), paths[at]); });
    index_ = FolderIndex(folders_, &Folder::path);
  }

  std::vector<Package> run() && {
    const auto test_files = survey_.files_by_folder(
        index_, [](std::string_view file) { return file.ends_with("_test.dart"); });
    std::vector<bool> has_tests;
    for (size_t at = 0; at < folders_.size(); ++at) {
      const RepoPath suite = path::join(folders_[at].path, "test");
      has_tests.push_back(
          std::any_of(test_files[at].begin(), test_files[at].end(),
                      [&](const FileEntry* file) { return path::within(file->path, suite); }));
      place(at, has_tests.back());
    }
    std::vector<Package> packages;
    for (size_t at = 0; at < folders_.size(); ++at) {
      if (folders_[at].pubspec.exists) packages.push_back(describe(folders_[at], has_tests[at]));
    }
    return packages;
  }

 private:
  // Folders are sorted, so each is placed after those above it.
  void place(size_t at, bool has_tests) {
    Folder& folder = folders_[at];
    folder.top = at;
    folder.is_live = survey_.stands_alone(folder.path, has_tests);
    for (const size_t outer : index_.all_above(folder.path)) {
      const Folder& root = folders_[outer];
      keep_first(folder.list_problem, root.list_problem);
      if (root.members.lists(folder.path)) {
        folder.top = root.top;
        folder.is_live = root.is_live;
        break;
      }
      if (root.members.is_given() && !folder.members.is_given()) {
        // pub resolves a package outside the list on its own, so its tests still run.
        folder.is_live = folder.is_live && has_tests && !root.members.excludes(folder.path);
      }
    }
    Folder& top = folders_[folder.top];
    top.names.add(folder.pubspec["name"].text(), folder.path);
    for (const auto* table : {"dependencies", "dev_dependencies"}) {
      for (const auto& entry : folder.pubspec[table].items()) top.wanted.insert(entry.key());
    }
  }

  Package describe(const Folder& folder, bool has_tests) const {
    Package package{.path = folder.path,
                    .name = folder.pubspec["name"].text(),
                    .manifest = folder.pubspec.file,
                    .has_test_files = has_tests,
                    .problem = folder.pubspec.problem};
    keep_first(package.problem, folder.overrides.problem);
    keep_first(package.problem, folder.list_problem);
    const bool is_pure_root = folder.members.is_given() && !has_tests && package.problem.empty() &&
                              !survey_.tree().has_folder(path::join(folder.path, "lib"));
    package.is_project = folder.is_live && !is_pure_root;
    if (has_tests) package.test = Command{test_line(folder.pubspec), folder.path};
    link_dependencies(package, folder);
    link_overrides(package, folder, folder);
    if (&folders_[folder.top] != &folder) link_overrides(package, folder, folders_[folder.top]);
    return package;
  }

  void link_dependencies(Package& package, const Folder& folder) const {
    const Manifest& pubspec = folder.pubspec;
    for (const auto* table : {"dependencies", "dev_dependencies"}) {
      for (const auto& entry : pubspec[table].items()) {
        const bool test_only = is_test_only(pubspec, entry.key());
        if (entry["path"].is_string()) {
          link_path(package, survey_.tree(), folder.path, entry["path"].text(),
                    pubspec.origin(entry), test_only);
        } else {
          folders_[folder.top].names.link(package, entry.key(), pubspec.origin(entry), test_only);
        }
      }
    }
  }

  // An override that no member names is there for a hosted package, which any of them may use.
  void link_overrides(Package& package, const Folder& folder, const Folder& holder) const {
    for (const Manifest* manifest : {&holder.pubspec, &holder.overrides}) {
      for (const auto& entry : (*manifest)["dependency_overrides"].items()) {
        const std::string& name = entry.key();
        const bool applies = &holder == &folder || !holder.wanted.contains(name) ||
                             folder.pubspec["dependencies"].has(name) ||
                             folder.pubspec["dev_dependencies"].has(name);
        if (!applies || !entry["path"].is_string()) continue;
        link_path(package, survey_.tree(), holder.path, entry["path"].text(),
                  manifest->origin(entry), is_test_only(folder.pubspec, name));
      }
    }
  }

  const Survey& survey_;
  std::vector<Folder> folders_;
  FolderIndex index_;
};

}  // namespace

Ecosystem ecosystem() {
  return {.names = {"dart", "flutter"},
          .markers = {"pubspec.yaml", "melos.yaml"},
          .discover = [](const Survey& survey) { return Discovery(survey).run(); },
          .default_test =
              [](const FileTree& tree, const RepoPath& folder) {
                return test_line(Manifest::read(tree, folder, "pubspec.yaml"));
              },
          .tests_by_spelling = {{"flutter", "flutter test"}},
          .test_signs = R"((?i)\b(?:dart|flutter|melos|very_good)\b[^\n;&|]*\stest\b)"};
}

}  // namespace testwake::tools::dart
