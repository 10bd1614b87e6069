// Maven modules and the reactors that build them.
#include <fmt/format.h>

#include <set>

#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "../common/discovery/survey.hpp"
#include "parts.hpp"
#include "testwake/base/components.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/shell.hpp"
#include "uses.hpp"

namespace testwake::tools::maven {
namespace {

std::string invocation(const FileTree& tree, std::string_view folder) {
  return wrapper_or(tree, folder, "mvnw", "mvn") + " -B" + cache_switches(tree, folder);
}

// A module's place in its reactor.
struct Seat {
  // The POM that Maven is started on.
  size_t top = 0;
  // The nearest module, itself or one that lists it, that only a profile brings in.
  std::optional<size_t> gated;
  // The POM that lists it, and how.
  size_t listed_by = 0;
  const Listing* listing = nullptr;
  bool is_live = false;
};

class Discovery {
 public:
  explicit Discovery(const Survey& survey)
      : survey_(survey),
        tree_(survey.tree()),
        poms_(tree_, survey.named("pom.xml")),
        seats_(poms_.size()),
        uses_(poms_.size()) {
    for (size_t at = 0; at < poms_.size(); ++at) index_.add(poms_[at].folder);
  }

  std::vector<Package> run() && {
    seat_all();
    for (size_t at = 0; at < poms_.size(); ++at) {
      if (seats_[at].is_live && path::name(poms_[at].file) != "pom.xml")
        named_by_file_.insert(poms_[at].folder);
    }
    parallel_for(poms_.size(), [&](size_t at) { uses_[at] = relevant_uses(at); });
    needs_more_ = find_those_needing_more();
    for (size_t at = 0; at < poms_.size(); ++at) {
      if (is_project(at)) projects_.add(poms_[at].folder);
    }
    std::vector<Package> packages;
    for (size_t at = 0; at < poms_.size(); ++at) {
      if (is_project(at) || poms_[at].modules.empty()) packages.push_back(describe(at));
    }
    return packages;
  }

 private:
  bool has_tests(size_t at) const {
    const Pom& pom = poms_[at];
    return tree_.has_folder(path::join(pom.folder, "src/test")) ||
           tree_.has_folder(path::join(pom.folder, "src/it")) ||
           !pom.root["build"]["testSourceDirectory"].text.empty();
  }

  // The verdict for a POM that none lists.
  bool stands_alone(size_t at) const {
    const Pom& pom = poms_[at];
    if (path::name(pom.file) != "pom.xml") return false;
    for (const size_t outer : index_.all_above(pom.folder)) {
      const Pom& around = poms_[outer];
      // Archetypes and the invoker plugin keep POMs among their sources.
      if (path::within(pom.folder, path::join(around.folder, "src"))) return false;
      if (!around.modules.empty() && pom.modules.empty() && !has_tests(at)) return false;
    }
    return survey_.stands_alone(pom.folder, has_tests(at));
  }

  void seat_all() {
    std::vector<bool> listed(poms_.size());
    for (size_t at = 0; at < poms_.size(); ++at) {
      seats_[at].top = at;
      for (const auto& module : poms_[at].modules) listed[module.pom] = true;
    }
    // Outer reactors choose first. The second round is for lists that form a cycle.
    std::vector<size_t> order;
    for (size_t at = 0; at < poms_.size(); ++at) order.push_back(at);
    const auto rank = [&](size_t at) {
      return std::pair<bool, size_t>(listed[at], poms_[at].folder.size());
    };
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t left, size_t right) { return rank(left) < rank(right); });
    for (const size_t at : order) {
      if (!seats_[at].is_live && stands_alone(at)) seat_reactor(at);
    }
  }

  // A chain of lists may be too long for the call stack.
  void seat_reactor(size_t top) {
    std::vector<std::pair<size_t, Seat>> ahead{{top, {.top = top, .is_live = true}}};
    while (!ahead.empty()) {
      const auto [at, seat] = ahead.back();
      ahead.pop_back();
      if (seats_[at].is_live) continue;
      seats_[at] = seat;
      const auto& modules = poms_[at].modules;
      for (auto each = modules.rbegin(); each != modules.rend(); ++each) {
        const auto gated = each->profile ? each->pom : seat.gated;
        ahead.push_back({each->pom, {top, gated, at, &*each, true}});
      }
    }
  }

  // Most modules need nothing named but themselves, and are spared the walk to their upstream.
  std::vector<bool> find_those_needing_more() const {
    Adjacency users(poms_.size());
    std::vector<size_t> causes;
    for (size_t at = 0; at < poms_.size(); ++at) {
      if (seats_[at].gated) causes.push_back(at);
      for (const auto& use : uses_[at].modules) {
        if (seats_[use.pom].top != seats_[at].top) continue;
        users[use.pom].push_back(at);
        if (use.is_hidden) causes.push_back(at);
      }
    }
    return reachable(users, std::move(causes));
  }

  Strings profiles_for(const std::set<size_t>& modules) const {
    std::set<size_t> seen;
    std::set<size_t> listers;
    Strings profiles;
    for (const size_t module : modules) {
      for (auto at = seats_[module].gated; at && seen.insert(*at).second;) {
        const Seat& seat = seats_[*at];
        profiles.push_back(seat.listing->profile.value_or(""));
        listers.insert(seat.listed_by);
        at = seats_[seat.listed_by].gated;
      }
    }
    for (const size_t lister : listers) {
      const Strings& defaults = poms_[lister].default_profiles;
      profiles.insert(profiles.end(), defaults.begin(), defaults.end());
    }
    sort_unique(profiles);
    return profiles;
  }

  bool is_project(size_t at) const {
    const bool only_lists = seats_[at].top == at && !poms_[at].modules.empty() && !has_tests(at);
    return seats_[at].is_live && (!only_lists || !poms_[at].problem.empty());
  }

  // A name that the module's own reactor has means no other, and fixtures are never meant.
  Uses relevant_uses(size_t at) const {
    Uses uses = uses_of(tree_, poms_, at);
    std::set<Strings> in_reactor;
    const auto is_near = [&](const Use& use) { return seats_[use.pom].top == seats_[at].top; };
    for (const auto& use : uses.modules) {
      if (is_near(use)) in_reactor.insert(poms_[use.pom].coordinates);
    }
    std::erase_if(uses.modules, [&](const Use& use) {
      return !is_near(use) && (in_reactor.contains(poms_[use.pom].coordinates) ||
                               survey_.is_incidental(poms_[use.pom].folder));
    });
    return uses;
  }

  Package describe(size_t at) const {
    const Pom& pom = poms_[at];
    Package package{.path = pom.folder,
                    .name = plain(pom, pom.root["artifactId"].text),
                    .manifest = pom.file,
                    .is_project = is_project(at),
                    .test = command(at),
                    .has_test_files = has_tests(at),
                    .fences_nested = true,
                    .holds = {"src"},
                    .problem = pom.problem};
    keep_first(package.problem, pom.properties.problem(pom.file));
    const RepoPath& top = poms_[seats_[at].top].folder;
    package.locks = {"maven:" + top};
    const RepoPath settings = path::join(top, ".mvn");
    if (tree_.has_folder(settings)) package.references.push_back({settings, {pom.file}});
    for (const size_t ancestor : poms_.lineage(at)) {
      keep_first(package.problem, poms_[ancestor].problem);
      if (ancestor != at)
        package.references.push_back({poms_[ancestor].file, pom.origin(pom.root["parent"])});
    }
    if (pom.parent) link_module(package, {*pom.parent, pom.origin(pom.root["parent"])});
    for (const auto& use : uses_[at].modules) link_module(package, use);
    for (const auto& [place, origin] : uses_[at].paths) {
      link_outside(package, tree_, place, origin, projects_);
    }
    return package;
  }

  // A link to a mere list of modules would take in its whole folder.
  void link_module(Package& package, const Use& use) const {
    const Pom& target = poms_[use.pom];
    if (is_project(use.pom) || target.modules.empty()) {
      package.links.push_back({target.folder, use.origin, use.test_only, use.uses_tests});
    } else {
      package.references.push_back({target.file, use.origin});
    }
  }

  static std::string plain(const Pom& pom, const std::string& written) {
    const Strings readings = pom.properties.expand(written);
    return readings.size() == 1 && !text::has(readings.front(), "*") ? readings.front() : "";
  }

  // The module and the upstream ones that `--also-make` would miss, with the profiles that hold
  // any of its upstream modules. Maven would take those from the local repository.
  std::pair<Strings, Strings> selection(size_t at) const {
    std::set<size_t> seen{at};
    std::set<size_t> named{at};
    for (std::vector<size_t> pending{at}; !pending.empty();) {
      const size_t next = pending.back();
      pending.pop_back();
      for (const auto& use : uses_[next].modules) {
        if (seats_[use.pom].top != seats_[at].top) continue;
        if (use.is_hidden) named.insert(use.pom);
        if (needs_more_[use.pom] && seen.insert(use.pom).second) pending.push_back(use.pom);
      }
    }
    Strings words;
    for (const size_t module : named) {
      const Pom& pom = poms_[module];
      const std::string way =
          path::relative(named_by_file_.contains(pom.folder) ? pom.file : pom.folder,
                         poms_[seats_[at].top].folder);
      words.push_back(shell::quote(path::display(way)));
    }
    return {words, profiles_for(seen)};
  }

  // `verify` is the first phase by which jars are packaged for siblings and Failsafe has judged.
  Command command(size_t at) const {
    const Pom& pom = poms_[at];
    const Pom& top = poms_[seats_[at].top];
    std::string start = invocation(tree_, top.folder);
    if (top.modules.empty()) return {start + " verify", pom.folder};
    const auto [modules, profiles] = selection(at);
    if (!profiles.empty()) start += " -P " + shell::quote(text::join(profiles, ","));
    const Batch run{"maven", top.folder, start + " -fae -pl {members} -am verify", ","};
    const std::string& name = pom.root["name"].text;
    const Membership member{run, text::join(modules, ","),
                            plain(pom, name.empty() ? pom.root["artifactId"].text : name)};
    return {run.line_for({member.words}), top.folder, member};
  }

  const Survey& survey_;
  const FileTree& tree_;
  Poms poms_;
  // These run parallel to poms_.
  FolderIndex index_;
  std::vector<Seat> seats_;
  std::vector<Uses> uses_;
  std::vector<bool> needs_more_;
  FolderIndex projects_;
  // The folders that may hold several modules, of which `-pl FOLDER` would take only one.
  std::set<RepoPath> named_by_file_;
};

}  // namespace

std::string cache_switches(const FileTree& tree, std::string_view folder) {
  auto places = path::ancestors(folder);
  places.push_back(folder);
  std::string extensions;
  for (const auto place : places) {
    extensions += text_or_empty(tree, path::join(place, ".mvn/extensions.xml"));
  }
  std::string switches;
  if (text::has(extensions, "maven-build-cache")) switches = " -Dmaven.build.cache.enabled=false";
  for (const auto& [extension, prefix] :
       {std::pair{"develocity", "develocity"}, {"gradle-enterprise", "gradle"}}) {
    if (!text::has(extensions, extension)) continue;
    switches +=
        fmt::format(" -D{0}.cache.local.enabled=false -D{0}.cache.remote.enabled=false", prefix);
  }
  return switches;
}

std::map<RepoPath, Command> modules_of_reactor(const FileTree& tree, const RepoPath& folder) {
  const Survey survey(tree, {"pom.xml"});
  std::map<RepoPath, Command> modules;
  for (const auto& package : Discovery(survey).run()) {
    if (package.is_project && package.test && package.test->folder == folder)
      modules.emplace(package.manifest, *package.test);
  }
  return modules;
}

Ecosystem ecosystem() {
  return {
      .names = {"maven", "mvn"},
      .markers = {"pom.xml"},
      .discover = [](const Survey& survey) { return Discovery(survey).run(); },
      .default_test = [](const FileTree& tree,
                         const RepoPath& folder) { return invocation(tree, folder) + " verify"; },
      .test_signs =
          R"((?i)\b(?:mvn[wd]?|maven)\b[^\n;&|]*\s(?:test|package|integration-test|verify|install)(?:\s|$))",
      .split_run = split_run};
}

}  // namespace testwake::tools::maven
