// The graph of files says which tests reach a file. Where it cannot, the projects' inputs do.
#include <map>
#include <unordered_set>

#include "file_trails.hpp"
#include "testwake/engine/related.hpp"
#include "testwake/graph/housekeeping.hpp"
#include "testwake/tools/discover.hpp"

namespace testwake::engine {
namespace {

using sources::FileGraph;
using Family = FileGraph::Family;

// Files, each with why the graph of files may miss tests that reach it.
using Doubts = std::map<RepoPath, std::string>;

bool is_reached(const Reason& reason) { return reason.kind != Reason::Kind::Unaffected; }

// By node: whether a test surely reaches it.
std::vector<bool> reached_by_tests(const FileGraph& graph) {
  Adjacency arcs(graph.nodes.size());
  std::vector<size_t> tests;
  for (size_t at = 0; at < arcs.size(); ++at) {
    if (graph.nodes[at].is_test) tests.push_back(at);
    for (const auto& arc : graph.nodes[at].arcs) {
      if (arc.way->doubt.empty()) arcs[at].push_back(arc.to);
    }
  }
  return reachable(arcs, std::move(tests));
}

class RelatedScan {
 public:
  RelatedScan(const Session& session, std::vector<RepoPath> files)
      : session_(session),
        projects_(session.workspace->projects),
        index_(projects_),
        related_{std::move(files)},
        graph_(sources::file_graph(*session.workspace, tools::discover(session.tree()),
                                   session.tree(), related_.files, session.scans)) {}

  Related run() && {
    std::vector<size_t> ends;
    for (size_t at = 0; at < graph_.nodes.size(); ++at) {
      const auto& node = graph_.nodes[at];
      if (std::binary_search(related_.files.begin(), related_.files.end(), node.file)) {
        ends.push_back(at);
      }
      if (node.is_test && session_.tree().has_file(node.file) && !path::leaves_root(node.file)) {
        unlisted_.push_back(at);
        if (const auto project = project_of(node)) with_tests_.insert(*project);
      }
    }
    sort_files(ends);
    list_by_trails(ends);
    // First what no record can rule out: a test reads what is built or installed, not its source.
    widen_to_projects(unseen_, false);
    widen_by_registry();
    widen_across_languages();
    widen_by_gaps(true);
    widen_to_projects(unreached_, !is_built());
    widen_by_gaps(false);
    add_whole_projects();
    std::sort(related_.tests.begin(), related_.tests.end(),
              [](const auto& left, const auto& right) { return left.file < right.file; });
    return std::move(related_);
  }

 private:
  // The nearest that has a test command, and of those in one folder the one of the file's language.
  std::optional<size_t> project_of(const FileGraph::Node& test) const {
    std::optional<size_t> nearest;
    for (const auto folder : path::ancestors(test.file)) {
      std::optional<size_t> tested;
      for (const size_t each : index_.at(folder)) {
        const Project& project = projects_[each];
        if (!nearest) nearest = each;
        if (project.tests.empty() && !project.lacks_command) continue;
        if (!tested || contains(project.types, FileGraph::type_of(test.family))) tested = each;
      }
      if (tested) return tested;
    }
    return nearest;
  }

  void sort_files(const std::vector<size_t>& ends) {
    const auto by_tests = reached_by_tests(graph_);
    std::unordered_set<std::string_view> reached;
    std::unordered_set<std::string_view> tests;
    for (const size_t end : ends) {
      if (by_tests[end]) reached.insert(graph_.nodes[end].file);
      if (graph_.nodes[end].is_test &&
          !FileGraph::has_tests_inside_sources(graph_.nodes[end].family)) {
        tests.insert(graph_.nodes[end].file);
      }
    }
    Strings declared = session_.workspace->shared;
    for (const auto& project : projects_) {
      for (const auto& reference : project.references) {
        if (reference.origin.file == kRegistryFile) declared.push_back(reference.path);
      }
    }
    const GlobSet inputs(declared);
    for (const size_t end : ends) {
      const auto& node = graph_.nodes[end];
      if (inputs.matches(node.file)) {
        unseen_[node.file] = "is an input by registry.toml";
      } else if (node.family == Family::Settings) {
        unseen_[node.file] = "holds settings, which act without an import";
      } else if (node.family == Family::Other) {
        unseen_[node.file] = "is in a language whose imports are not followed";
      } else if (!reached.contains(node.file)) {
        unreached_[node.file] = "is reached by no test's imports or paths, so any may read it";
      }
      if (!tests.contains(node.file) && !node.file.ends_with(".snap")) {
        loadable_[node.family].emplace(node.file, "");
      }
    }
  }

  std::vector<Reason> projects_reached(const Doubts& files) const {
    std::vector<graph::InputGraph::Seed> seeds;
    for (const auto& [file, why] : files)
      session_.graph.add_seeds(file, graph::InputGraph::Lockfiles::Whole, seeds);
    return session_.graph.reach(seeds);
  }

  Doubts all_loadable() const {
    Doubts all;
    for (const auto& [family, files] : loadable_) all.insert(files.begin(), files.end());
    return all;
  }

  // `judge` fills in the chain of each test that it wants listed.
  template <typename Judge>
  void list_those(const Judge& judge) {
    std::erase_if(unlisted_, [&](size_t node) {
      Related::Test test{graph_.nodes[node].file, project_of(graph_.nodes[node])};
      if (!judge(node, test)) return false;
      related_.tests.push_back(std::move(test));
      return true;
    });
  }

  size_t add_hop(Related::Hop hop) {
    related_.hops.push_back(std::move(hop));
    return related_.hops.size() - 1;
  }

  bool widen(Related::Test& test, const RepoPath& file, std::string why) {
    test.widened = std::move(why);
    test.first_hop = add_hop({{test.file}, "may depend on", add_hop({{file}})});
    return true;
  }

  void list_by_trails(const std::vector<size_t>& ends) {
    FileTrails trails(graph_, ends);
    list_those([&](size_t node, Related::Test& test) {
      if (!trails.leads_there(node)) return false;
      test.widened = trails.doubt(node);
      test.first_hop = trails.add_hops(
          node, related_.hops, [&](size_t end) { return Related::Hop{{graph_.nodes[end].file}}; });
      return true;
    });
  }

  void widen_to_projects(const Doubts& files, bool yields_to_record) {
    const auto reasons = projects_reached(files);
    // Tests that no project holds go with the files that none holds.
    const auto loose = std::find_if(files.begin(), files.end(), [&](const auto& each) {
      return index_.around(each.first).empty() && may_be_read(each.first);
    });
    list_those([&](size_t, Related::Test& test) {
      if (test.project ? !is_reached(reasons[*test.project]) : loose == files.end()) return false;
      const RepoPath& file = test.project ? reasons[*test.project].subject : loose->first;
      test.yields_to_record = yields_to_record;
      return widen(test, file, file + ' ' + files.at(file));
    });
  }

  bool is_built() const {
    return std::any_of(related_.files.begin(), related_.files.end(), [&](const RepoPath& file) {
      const auto holders = index_.around(file);
      return std::any_of(holders.begin(), holders.end(),
                         [&](size_t each) { return projects_[each].build.has_value(); });
    });
  }

  bool may_be_read(const RepoPath& file) const {
    return !graph::is_housekeeping(file) && !session_.graph.is_ignored(file);
  }

  // A `depends_on` that no import bears out is there for what sources do not show.
  void widen_by_registry() {
    const auto changed = projects_reached(all_loadable());
    std::vector<graph::InputGraph::Seed> seeds;
    for (size_t at = 0; at < projects_.size(); ++at) {
      for (const Edge& edge : projects_[at].edges) {
        if (edge.origin.file != kRegistryFile || !is_reached(changed[edge.project]) ||
            graph_.imports_between.contains({at, edge.project})) {
          continue;
        }
        seeds.push_back({session_.graph.exports_of(at), changed[edge.project].subject});
      }
    }
    const auto reasons = session_.graph.reach(seeds);
    list_those([&](size_t, Related::Test& test) {
      return test.project && is_reached(reasons[*test.project]) &&
             widen(test, reasons[*test.project].subject,
                   "registry.toml declares a dependency that no import shows");
    });
  }

  // An extension module, a server or a generator is used without an import of its sources.
  void widen_across_languages() {
    for (const Family family : FileGraph::kFollowed) {
      const auto reasons = projects_reached(loadable_[family]);
      list_those([&](size_t node, Related::Test& test) {
        const Family own = graph_.nodes[node].family;
        if (own == family || !test.project || !is_reached(reasons[*test.project])) return false;
        const RepoPath& file = reasons[*test.project].subject;
        return widen(test, file, file + " is an input of its project, in another language");
      });
    }
  }

  void widen_by_gaps(bool may_leave) {
    const Doubts loadable = all_loadable();
    const auto reasons = projects_reached(loadable);
    const auto anywhere = std::find_if(loadable.begin(), loadable.end(), [&](const auto& each) {
      return may_be_read(each.first) && (loadable_[FileGraph::kAliased].contains(each.first) ||
                                         loadable_[Family::Data].contains(each.first));
    });
    const bool yields_to_record = !may_leave && !is_built();
    std::map<size_t, const FileGraph::Gap*> gaps;
    std::vector<size_t> ends;
    for (const auto& gap : graph_.gaps) {
      if (gap.may_leave_project == may_leave && gaps.emplace(gap.node, &gap).second) {
        ends.push_back(gap.node);
      }
    }
    FileTrails trails(graph_, ends);
    list_those([&](size_t node, Related::Test& test) {
      if (!trails.leads_there(node)) return false;
      const bool is_input = test.project && is_reached(reasons[*test.project]);
      if (!is_input && ((test.project && !may_leave) || anywhere == loadable.end())) return false;
      const RepoPath& file = is_input ? reasons[*test.project].subject : anywhere->first;
      const auto& gap = *gaps.at(trails.end_of(node));
      const Origin place{graph_.nodes[gap.node].file, gap.line};
      test.widened = place.describe() + ' ' + gap.what;
      test.yields_to_record = yields_to_record;
      test.first_hop = trails.add_hops(node, related_.hops, [&](size_t) {
        return Related::Hop{place, "may import", add_hop({{file}})};
      });
      return true;
    });
  }

  void add_whole_projects() {
    Doubts all;
    for (const auto& file : related_.files) all.emplace(file, "");
    const auto reasons = projects_reached(all);
    for (size_t at = 0; at < projects_.size(); ++at) {
      const bool is_tested = !projects_[at].tests.empty() || projects_[at].lacks_command;
      if (is_tested && is_reached(reasons[at]) && !with_tests_.contains(at)) {
        related_.whole_projects.push_back({at, reasons[at].describe()});
      }
    }
  }

  const Session& session_;
  const std::vector<Project>& projects_;
  ProjectIndex index_;
  Related related_;
  FileGraph graph_;
  // The nodes of the tests that are not listed so far.
  std::vector<size_t> unlisted_;
  std::unordered_set<size_t> with_tests_;
  Doubts unseen_;
  Doubts unreached_;
  // The files that other code might load, which leaves out tests and snapshots.
  std::map<Family, Doubts> loadable_;
};

}  // namespace

Related scan_related(const Session& session, std::vector<RepoPath> files) {
  return RelatedScan(session, std::move(files)).run();
}

}  // namespace testwake::engine
