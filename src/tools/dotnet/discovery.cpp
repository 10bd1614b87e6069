// C#, F# and Visual Basic projects.
#include <set>

#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "../common/discovery/survey.hpp"
#include "evaluation.hpp"
#include "parts.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::dotnet {
namespace {

const std::vector<std::string_view>& markers() {
  static const std::vector<std::string_view> names{"*.csproj", "*.fsproj", "*.vbproj"};
  return names;
}

// Under Microsoft.Testing.Platform, `dotnet test` takes the project as an option.
std::string test_line(const FileTree& tree, const RepoPath& project_file) {
  const auto settings = file_above(tree, path::parent(project_file), "global.json");
  const bool takes_option =
      settings &&
      Manifest::read(tree, "", *settings)["test"]["runner"].text() == "Microsoft.Testing.Platform";
  return (takes_option ? "dotnet test --project " : "dotnet test ") +
         shell::quote(path::name(project_file));
}

class Discovery {
 public:
  explicit Discovery(const Survey& survey) : survey_(survey), tree_(survey.tree()) {
    for (const auto marker : markers()) {
      for (const auto* file : survey.named(marker)) files_.emplace_back(file->path);
    }
    for (size_t at = 0; at < files_.size(); ++at) by_file_.emplace(text::lower(files_[at]), at);
    evaluations_.resize(files_.size());
    referenced_.resize(files_.size());
  }

  std::vector<Package> run() && {
    parallel_for(files_.size(), [&](size_t at) {
      evaluations_[at] = evaluate(tree_, files_[at]);
      link_projects(at);
    });
    std::vector<Package> packages;
    for (size_t at = 0; at < files_.size(); ++at) packages.push_back(describe(at));
    if (!files_.empty()) add_broken_solutions(packages);
    return packages;
  }

 private:
  // A solution is no project until it lists one that is gone, which `dotnet` then refuses.
  void add_broken_solutions(std::vector<Package>& packages) const {
    static const Pattern listed(
        R"re((?m)^\s*(?:Project\(.*, |<Project Path=)"([^"]+\.(?:cs|fs|vb)proj)")re");
    for (const auto& file : tree_.files()) {
      if (!file.path.ends_with(".sln") && !file.path.ends_with(".slnx")) continue;
      const RepoPath folder(path::parent(file.path));
      if (path::leaves_root(file.path) || !survey_.stands_alone(folder, false)) continue;
      std::string unreadable;
      const std::string content = read_script(tree_, file.path, unreadable);
      for (const auto& match : listed.all(content)) {
        const auto project = locate(tree_, folder, match[1]);
        if (!project || !projects_at(*project).empty() || !is_gone(tree_, *project)) continue;
        packages.push_back(
            {.path = folder,
             .manifest = RepoPath(file.path),
             .test = Command{"dotnet restore " + shell::quote(path::name(file.path)), folder},
             .problem = gone_member({RepoPath(file.path)}, *project)});
        break;
      }
    }
  }

  // Paths that were written on Windows may differ in case.
  std::vector<size_t> projects_at(const RepoPath& place) const {
    const std::string wanted = text::lower(place);
    if (const auto found = by_file_.find(wanted); found != by_file_.end()) return {found->second};
    if (!text::has(wanted, "*")) return {};
    const Glob glob(wanted, Glob::Braces::Literal);
    std::vector<size_t> found;
    for (const auto& [file, at] : by_file_) {
      if (glob.matches(file)) found.push_back(at);
    }
    return found;
  }

  void link_projects(size_t at) {
    Package& package = evaluations_[at].package;
    for (const auto& [place, origin] : evaluations_[at].project_references) {
      const auto targets = projects_at(place);
      for (const size_t target : targets) {
        // Every source of a project is compiled into it, whatever its name.
        package.links.push_back({.target = RepoPath(path::parent(files_[target])),
                                 .origin = origin,
                                 .uses_tests = true});
        referenced_[at].push_back(target);
      }
      // A C++ or SQL project, say, which is built from its whole folder.
      if (targets.empty() && !text::has(place, "*")) {
        link_outside(package, tree_, RepoPath(path::parent(place)), origin);
      }
    }
  }

  // Building a project writes into the folder of each one that it refers to.
  Strings locks_of(size_t at) const {
    std::set<size_t> seen{at};
    Strings locks;
    for (std::vector<size_t> pending{at}; !pending.empty();) {
      const size_t next = pending.back();
      pending.pop_back();
      locks.push_back("dotnet:" + RepoPath(path::parent(files_[next])));
      for (const size_t target : referenced_[next]) {
        if (seen.insert(target).second) pending.push_back(target);
      }
    }
    return locks;
  }

  Package describe(size_t at) {
    Package package = std::move(evaluations_[at].package);
    // Helper libraries live among the tests, so that place says nothing against a project.
    package.is_project = !survey_.is_incidental(package.path);
    if (evaluations_[at].is_test_project) {
      package.test = Command{test_line(tree_, files_[at]), package.path};
      package.has_test_files = true;
      package.locks = locks_of(at);
    }
    return package;
  }

  const Survey& survey_;
  const FileTree& tree_;
  std::vector<RepoPath> files_;
  std::map<std::string, size_t> by_file_;
  // These run parallel to files_.
  std::vector<Evaluation> evaluations_;
  std::vector<std::vector<size_t>> referenced_;
};

}  // namespace

Ecosystem ecosystem() {
  return {
      .names = {"dotnet", "csharp", "fsharp"},
      .markers = markers(),
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = [](const FileTree&, const RepoPath&) { return std::string("dotnet test"); },
      .test_signs = R"((?i)\bdotnet[)}"]*\s+(?:vs)?test\b)"};
}

}  // namespace testwake::tools::dotnet
