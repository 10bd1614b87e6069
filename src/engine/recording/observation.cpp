#include "observation.hpp"

#include "../lookup/search_states.hpp"
#include "made_paths.hpp"
#include "read_owners.hpp"
#include "testwake/engine/fingerprinter.hpp"
#include "testwake/graph/housekeeping.hpp"
#include "testwake/model/code_use.hpp"
#include "testwake/tools/reads.hpp"
#include "testwake/tools/source_files.hpp"
#include "testwake/trace/tool_state.hpp"
#include "unlisted_reads.hpp"

namespace testwake::engine {
namespace {

using Kind = Read::Kind;
using Way = Use::Way;
using By = Use::By;

// An incremental build does not read again what it has built from, so its look at the time has to
// count. Where a compiler did read the file, that use says better whose it is.
bool stands_for_a_read(const TracedPath& traced, const Use& use) {
  return use.incremental && traced.first_seen && S_ISREG(traced.first_seen->mode) &&
         std::none_of(traced.uses.begin(), traced.uses.end(),
                      [](const Use& other) { return other.way == Way::Read && other.owner; });
}

// An adapter has this context for a look at a folder on the way to something that it claims.
bool is_in_passing(const Trace& trace, const Use& use) {
  return use.way != Way::Read && use.context >= kFirstNamedContext &&
         use.context < trace.contexts.size() && trace.contexts[use.context] == "passing";
}

bool keeps_a_build_folder(const Trace& trace) {
  const auto is_by_a_build = [](const Use& use) {
    return use.claimed || use.owner || use.incremental;
  };
  return std::ranges::any_of(trace.derived, [&](const auto& each) {
    return std::ranges::any_of(each.second.uses, is_by_a_build);
  });
}

// It was there before the run, and the run's own build has not checked it against its sources.
bool is_a_program_from_another_build(const TracedPath& traced) {
  const auto is_by_a_build = [](const Use& use) {
    return use.claimed || use.by == By::Toolchain || use.by == By::Compiler;
  };
  return traced.first_seen && S_ISREG(traced.first_seen->mode) &&
         (traced.first_seen->mode & S_IXUSR) != 0 &&
         std::ranges::none_of(traced.uses, is_by_a_build);
}

bool is_searching(const Use& use) {
  return use.context == kSearchContext || (use.by == By::Toolchain && use.way == Way::List);
}

class ReadSorter {
 public:
  ReadSorter(const Session& session, const OutsideStates& states, const Action& action,
             const TracedRun& run, const std::vector<SeenRead>& earlier)
      : session_(session),
        states_(states),
        tree_(session.tree()),
        action_(action),
        project_(session.workspace->projects[action.project]),
        run_(run),
        earlier_(earlier),
        outputs_(session, run, action),
        owners_(session, action, run, outputs_) {}

  Observation run() && {
    for (const auto& build : run_.builds) add_reads(*build, true);
    add_reads(*run_.own, false);
    if (run_.code) add_code(*run_.code);
    for (const auto& read : conditions_of_made_paths(session_, *run_.own, action_.is_test())) {
      if (path::within(project_.path, read.path)) continue;
      // In a batch, what is made in a member's folder is that member's.
      const bool inside = owners_.is_own_input(read.path);
      if (!inside && run_.members.size() > 1 && owners_.is_members_input(read.path)) continue;
      all_reads_.push_back(read);
      if (run_.is_attributed()) found_.by_use.emplace_back(Use{}, read);
      if (!inside || !(read.kind == Kind::Tree || tree_.has_folder(read.path)))
        add_undeclared(read, !inside);
    }
    if (!found_.unseen.empty()) {
      add_undeclared({"", Kind::Installation}, false);
      for (const auto& seen : earlier_) {
        if (seen.age <= kOldestRead && !seen.read.is_list()) add_undeclared(seen.read, true);
      }
    }
    for (auto* reads : {&found_.undeclared_reads, &found_.trigger_reads, &all_reads_})
      outputs_.add_listed_to(*reads);
    sort_unique(found_.missing_inputs);
    for (const auto& read : all_reads_) {
      if (run_.is_attributed() && read.kind == Kind::Output)
        found_.by_use.emplace_back(Use{}, read);
    }
    if (found_.unseen.empty() && !found_.uses_server) found_.all_reads = std::move(all_reads_);
    return std::move(found_);
  }

 private:
  void add_reads(const Trace& trace, bool of_build) {
    if (found_.unseen.empty()) found_.unseen = trace.incomplete;
    add_unlisted_reads(trace, of_build);
    const bool compares_times = !of_build && looks_at_an_ignored_file(trace);
    for (const auto& [from_top, traced] : trace.paths) {
      const RepoPath file = owners_.from_root(from_top);
      if (traced.uses.empty() || outputs_.has(file)) continue;
      if (of_build && trace.builds_members && owners_.serves_other_members(file)) continue;
      const bool is_listed = tree_.has_file(file) || tree_.has_folder(file);
      const bool ignored = !is_listed && (tree_.is_git_ignored(file) ||
                                          tree_.is_git_ignored(path::any_file_in(file)));
      const bool inside = !ignored && owners_.is_own_input(file);
      const bool is_built =
          ignored && (!action_.after.empty() || owners_.is_in_built_project(file));
      const size_t missing_inputs = found_.missing_inputs.size();
      for (Use use : traced.uses) {
        if (is_in_passing(trace, use)) continue;
        // A task that is replayed is not asked again what it would do with a file's time.
        // And any action may ask only for the size or the time of an output.
        use.incremental |= !of_build && use.by != By::Toolchain && (!action_.is_test() || is_built);
        use.incremental |= use.by == By::Tests && (is_listed ? compares_times : !of_build);
        if (!add_search(trace, file, traced, use)) add_use(file, traced, use, inside, of_build);
      }
      if (compares_times && !was_used(traced, Way::Read))
        found_.missing_inputs.resize(missing_inputs);
      // A compiler that takes in a dependency's tests is nothing that `inputs` should list.
      if (((of_build && is_code(file)) || !action_.is_test()) && owners_.is_test_file(file))
        found_.missing_inputs.resize(missing_inputs);
    }
  }

  void add_code(const CodeReads& code) {
    ReadSet all;
    for (const auto& [context, read] : code.uses) {
      found_.by_use.emplace_back(Use{.way = Way::Read, .context = context}, read);
      all.push_back(read);
    }
    for (auto& read : code_of_sources(all)) all_reads_.push_back(std::move(read));
  }

  void add_unlisted_reads(const Trace& trace, bool of_build) {
    for (const auto& [read, use, selects] : unlisted_reads(session_, states_, trace, run_.builds)) {
      if (use.owner && owners_.is_member() &&
          !owners_.is_in_own_build(owners_.from_root(*use.owner)))
        continue;
      if (run_.is_attributed()) found_.by_use.emplace_back(use, read);
      if (read.kind == Kind::Server) {
        found_.uses_server = true;
        continue;
      }
      all_reads_.push_back(read);
      add_undeclared(read, selects);
      if (read.kind == Kind::Derived && use.by == By::Tests)
        add_sources_of_derived(trace, read, use);
    }
    if (of_build) return;
    found_.lists = trace.lists;
    found_.modified_outside = trace.modified_outside;
    for (const auto& [file, traced] : trace.git_data) {
      const bool is_a_file = traced.first_seen && S_ISREG(traced.first_seen->mode);
      if (is_a_file && path::name(file) != "index" && traced.first_seen != files::link_stamp(file))
        found_.modified_outside = path::join(".git", path_in_git_folder(session_, file));
    }
  }

  // Another project's own tests or a build by hand may remake a file in a build folder. Where the
  // run's own toolchain keeps that folder, its look at the sources says when it will.
  void add_sources_of_derived(const Trace& trace, const Read& read, const Use& use) {
    if (read.path.starts_with('/') || read.path.starts_with('~')) return;
    const RepoPath file = owners_.from_root(read.path);
    const auto holders = owners_.holders_of(file);
    const RepoPath folder =
        holders.empty() ? "" : session_.workspace->projects[holders.front()].path;
    const auto traced = trace.derived.find(path::join(session_.place.checkout.top, read.path));
    // A batch's members share this folder, and the run of any other may build the program anew.
    if (owners_.is_member() && path::within(project_.path, folder) && use.way == Way::Read &&
        traced != trace.derived.end() && is_a_program_from_another_build(traced->second)) {
      all_reads_.push_back({folder, Kind::Tree});
      add_undeclared(all_reads_.back(), true);
      if (run_.is_attributed()) found_.by_use.emplace_back(use, all_reads_.back());
    }
    if (path::within(file, project_.path)) return;
    if (path::within(project_.path, folder)) {
      if (!keeps_a_build_folder_) keeps_a_build_folder_ = keeps_a_build_folder(*run_.own);
      if (!*keeps_a_build_folder_) add_undeclared(read, true);
    } else if (run_.members.size() == 1 || !owners_.is_members_input(folder)) {
      add_undeclared(read, true);
      all_reads_.push_back({folder, Kind::Tree});
      add_undeclared(all_reads_.back(), true);
    }
  }

  // A script that rebuilds a file only if its sources are newer never reads them otherwise, nor
  // does a tool with a warm cache.
  bool looks_at_an_ignored_file(const Trace& trace) const {
    return trace.uses_warm_cache || std::ranges::any_of(trace.paths, [&](const auto& each) {
             const TracedPath& traced = each.second;
             const auto is_a_look = [](const Use& use) {
               return use.way == Way::Probe && use.by == By::Tests && use.context != kSearchContext;
             };
             return traced.first_seen && S_ISREG(traced.first_seen->mode) && !traced.written &&
                    std::ranges::any_of(traced.uses, is_a_look) &&
                    !tree_.has_file(owners_.from_root(each.first)) &&
                    !outputs_.has(owners_.from_root(each.first));
           });
  }

  // True if the use is a part of the runner's search, which one read of the topmost folder covers.
  bool add_search(const Trace& trace, const RepoPath& file, const TracedPath& traced,
                  const Use& use) {
    if (trace.search_patterns.empty() || !is_searching(use) || use.way == Way::Read) return false;
    const auto is_searched = [&](std::string_view folder) {
      if (folder != project_.path && path::within(project_.path, folder)) return false;
      const auto found = trace.paths.find(path::join(session_.place.checkout.prefix, folder));
      return found != trace.paths.end() &&
             std::ranges::any_of(found->second.uses, [](const Use& one) {
               return one.way == Way::List && is_searching(one);
             });
    };
    const bool is_below = file != project_.path && is_searched(path::parent(file));
    // A toolchain's look at a source may stand for a read, and a missing file may be a setting.
    if (use.way == Way::Probe) {
      return is_below && traced.first_seen && use.by != By::Toolchain;
    }
    if (!is_searched(file)) return false;
    if (is_below || (run_.members.size() > 1 && !path::within(file, project_.path))) return true;
    const Read read = Search::as_read(file, trace.search_patterns);
    all_reads_.push_back(read);
    add_undeclared(read, !owners_.is_own_input(file) || !session_.workspace->ignore.empty() ||
                             owners_.may_gain_a_project(file));
    return true;
  }

  bool was_made_before(const Read& read) const {
    const auto found = std::partition_point(earlier_.begin(), earlier_.end(),
                                            [&](const SeenRead& seen) { return seen.read < read; });
    return found != earlier_.end() && found->read == read;
  }

  bool has_meaning(const RepoPath& file) const {
    return contains(session_.workspace->understood, file) ||
           tools::meaning_of(path::join(session_.place.root, file)) != nullptr;
  }

  // A stat is all that an incremental build does with a file that it has read before.
  Kind kind_of(const RepoPath& file, const TracedPath& traced, const Use& use, bool inside) const {
    if (use.by_meaning && use.way != Way::List && has_meaning(file) &&
        (use.way == Way::Read || use.incremental || inside))
      return Kind::Meaning;
    if (use.way == Way::List) {
      return file != project_.path && path::within(project_.path, file) ? Kind::ListedNames
                                                                        : Kind::Names;
    }
    // A runner's search for tests looks at every file, and builds nothing from its time. A
    // toolchain's may: it can keep an index of what sources hold.
    if (use.way == Way::Probe && is_by_the_search(use) &&
        (use.by != By::Toolchain || !tools::is_source(file)))
      return Kind::Presence;
    // Nor does a driver's look for a README or for another project's manifest, where an adapter
    // claims what is built from.
    if (use.way == Way::Probe && use.context == kServingContext && use.by == By::Toolchain &&
        !use.incremental && !tools::is_source(file))
      return Kind::Presence;
    if (use.way == Way::Probe && use.only_starts_scripts && !is_code(file)) return Kind::Presence;
    if (use.way == Way::Read || (inside && tree_.has_file(file)) ||
        stands_for_a_read(traced, use) || was_made_before({file, Kind::Content})) {
      return Kind::Content;
    }
    return Kind::Presence;
  }

  void add_use(const RepoPath& file, const TracedPath& traced, const Use& use, bool inside,
               bool is_of_build) {
    const Read read{file, kind_of(file, traced, use, inside)};
    if (read.kind == Kind::Presence && (path::within(project_.path, file) || outputs_.fill(file)))
      return;
    const bool own = owners_.is_own(read, traced, use, inside);
    if (own || inside || (is_by_a_tool(use) && is_of_content(read)) || owners_.is_shared(use)) {
      const bool is_loaded = read.kind == Kind::Content && !is_of_build && run_.code &&
                             run_.code->answers_for(file, use);
      all_reads_.push_back(is_loaded ? Read{file, Kind::Loaded} : read);
      if (run_.is_attributed()) found_.by_use.emplace_back(use, all_reads_.back());
    }
    if (!own) {
      if (read.kind == Kind::Meaning)
        found_.first_seen.emplace_back(read, TracedPath{traced.first_seen});
      return;
    }
    found_.first_seen.emplace_back(read, TracedPath{traced.first_seen, traced.names});
    const bool is_listing = read.kind == Kind::Names || read.kind == Kind::ListedNames;
    if (inside && !is_listing) return;
    add_undeclared(read, !inside || read.kind == Kind::ListedNames ||
                             !session_.workspace->ignore.empty() ||
                             owners_.may_gain_a_project(file));
    const bool is_sure = run_.members.size() == 1 || use.owner || owners_.is_a_units(use);
    // A build tool may look at every file in the folder that it starts in.
    const bool is_a_glance = use.way == Way::Probe && graph::is_housekeeping(file);
    if (read.kind == Kind::Content && is_sure && traced.first_seen && !is_a_glance &&
        !owners_.serves_the_batch(file, use))
      found_.missing_inputs.push_back(file);
  }

  void add_undeclared(const Read& read, bool selects) {
    found_.undeclared_reads.push_back(read);
    if (selects) found_.trigger_reads.push_back(read);
  }

  const Session& session_;
  const OutsideStates& states_;
  const FileTree& tree_;
  const Action& action_;
  const Project& project_;
  const TracedRun& run_;
  const std::vector<SeenRead>& earlier_;
  RunOutputs outputs_;
  ReadOwners owners_;
  std::optional<bool> keeps_a_build_folder_;
  ReadSet all_reads_;
  Observation found_;
};

}  // namespace

bool is_code(std::string_view file) {
  return trace::is_toolchain_file(path::name(file)) || tools::is_source(file);
}

Observation observe(const Session& session, const OutsideStates& states, const Action& action,
                    const TracedRun& run, const std::vector<SeenRead>& earlier) {
  return ReadSorter(session, states, action, run, earlier).run();
}

}  // namespace testwake::engine
