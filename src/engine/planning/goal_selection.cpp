#include "goal_selection.hpp"

#include <fmt/format.h>

#include <numeric>

#include "action_graph.hpp"
#include "read_selection.hpp"
#include "testwake/graph/housekeeping.hpp"

namespace testwake::engine {
namespace {

// Otherwise the input graph has already carried a change from the one to the other.
bool lacks_edge(const Plan& plan, size_t action, size_t producer) {
  const size_t needed = plan.actions[producer].project;
  const auto& edges = plan.project_of(action).edges;
  const bool follows_edges = plan.actions[action].is_test() || plan.actions[action].task.empty() ||
                             plan.actions[producer].task.empty() || plan.actions[action].same_as;
  return contains(plan.decisions[action].learned, producer) ||
         (!follows_edges && plan.actions[action].project != needed &&
          std::none_of(edges.begin(), edges.end(),
                       [&](const Edge& edge) { return edge.project == needed; }));
}

// git cannot say whether a file that it ignores has changed. Such inputs are in doubt until the
// action has passed with this very key, and so are .env files that differ from its last run's.
bool has_unproven_inputs(const Session& session, const ActionId& action, NamedDigests parts) {
  auto last = session.cache ? session.cache->last_run(action) : std::nullopt;
  const auto differs = [&](std::string_view part) {
    const std::string name(part);
    return last && last->parts[name] != parts[name];
  };
  return parts.contains(kIgnoredInputsPart) || differs(kIgnoredInputsPart) ||
         differs(kEnvFilesPart);
}

class RecordSelector {
 public:
  RecordSelector(const Session& session, Fingerprinter& fingerprinter,
                 const std::vector<Decision>& by_project, const std::vector<Change>& changes,
                 Plan& plan)
      : session_(session),
        by_project_(by_project),
        plan_(plan),
        judge_(session, fingerprinter, changes),
        unlisted_(fingerprinter.unlisted_parts()),
        passed_on_(plan.actions.size()),
        is_stale_(plan.actions.size()),
        // A root with a step is selected by any file, since a linter may read it.
        has_change_for_tests_(std::ranges::any_of(changes, [&](const Change& change) {
          return !graph::is_housekeeping(change.path) && !session.graph.is_ignored(change.path);
        })) {}

  std::vector<bool> run(const TriggerReadsByAction& reads) && {
    std::vector<size_t> goals(plan_.goals);
    std::iota(goals.begin(), goals.end(), 0);
    for (const size_t at : in_running_order(plan_.decisions, goals)) judge(at, reads[at]);
    return std::move(is_stale_);
  }

 private:
  void judge(size_t at, const std::vector<SeenRead>& reads) {
    const Action& action = plan_.actions[at];
    Decision& decision = plan_.decisions[at];
    const bool is_reached = by_project_[action.project].selected;
    if (is_reached && action.is_test() && plan_.actions.size() == plan_.workspace->projects.size())
      return;
    const ReadFinding found = own_finding(at, reads, is_reached);
    const std::string inherited = reason_among_producers(at);
    const policy::Reach reach = policy::reach_of({.input_changed = is_reached,
                                                  .read_changed = !found.changed.empty(),
                                                  .producer_affected = !inherited.empty(),
                                                  .unproven = !found.doubt.empty(),
                                                  .files_named = !session_.request.files.empty()});
    is_stale_[at] = reach != policy::Reach::Unaffected ||
                    std::any_of(decision.producers.begin(), decision.producers.end(),
                                [&](size_t producer) { return is_stale_[producer]; });
    // A root's build reads every member. Its consumers' own reads say which of those matter.
    const bool is_a_members =
        action.builds_members && !session_.graph.holder_of(found.file).value_or("").empty();
    passed_on_[at] = !found.changed.empty() && !is_a_members
                         ? fmt::format("{} changed, and the {} was seen to use it", found.file,
                                       plan_.title_of(at))
                         : inherited;
    if (passed_on_[at].empty() && action.prepares_all && is_reached && has_change_for_tests_)
      passed_on_[at] =
          fmt::format("it comes after the {}, which may change what it reads", plan_.title_of(at));
    if (!action.is_goal || action.is_left_out || decision.selected || action.commands.empty())
      return;
    if (reach == policy::Reach::Unaffected) return;
    decision.selected = true;
    decision.in_doubt = reach == policy::Reach::InDoubt;
    decision.reason = Reason::stated(!found.changed.empty() ? found.changed
                                     : !inherited.empty()   ? inherited
                                                            : found.doubt);
    if (session_.request.wants_spread && !found.changed.empty())
      plan_.spread.add_reader(found.file, action.project);
  }

  ReadFinding own_finding(size_t at, const std::vector<SeenRead>& reads, bool is_reached) {
    const Action& action = plan_.actions[at];
    if (action.commands.empty() || (is_reached && action.is_test())) return {};
    ReadFinding found =
        plan_.project_of(at).tracing.trace ? judge_.of(action, reads) : ReadFinding();
    if (!unlisted_.empty() && !is_reached &&
        has_unproven_inputs(session_, plan_.id_of(at), unlisted_[action.project])) {
      found.doubt = "it has not passed with its files that git ignores";
    }
    return found;
  }

  std::string reason_among_producers(size_t at) const {
    for (const size_t producer : plan_.decisions[at].producers) {
      if (!passed_on_[producer].empty()) return passed_on_[producer];
      if (!by_project_[plan_.actions[producer].project].selected ||
          !lacks_edge(plan_, at, producer)) {
        continue;
      }
      return fmt::format(contains(plan_.decisions[at].learned, producer)
                             ? fmt::runtime("it was seen to read the outputs of the {}")
                             : fmt::runtime("it comes after the {}"),
                         plan_.title_of(producer));
    }
    return "";
  }

  const Session& session_;
  const std::vector<Decision>& by_project_;
  Plan& plan_;
  ReadJudge judge_;
  std::vector<NamedDigests> unlisted_;
  // By action: why those after it are affected, where the input graph does not show it.
  Strings passed_on_;
  std::vector<bool> is_stale_;
  bool has_change_for_tests_;
};

}  // namespace

void select_goals(const std::vector<Decision>& by_project, Plan& plan) {
  plan.decisions.resize(plan.actions.size());
  for (size_t at = 0; at < plan.goals; ++at) {
    const Action& action = plan.actions[at];
    if (action.is_left_out && !action.commands.empty()) {
      plan.decisions[at].reason = Reason::stated("the request leaves it out");
    } else if (action.is_test() || !action.commands.empty()) {
      plan.decisions[at] = by_project[action.project];
    } else {
      plan.decisions[at].reason = Reason::stated(
          action.same_as ? fmt::format("the {} serves it", plan.title_of(*action.same_as))
                         : fmt::format("it has no task '{}'", action.task));
    }
  }
  for (size_t at = 0; at < plan.goals; ++at) {
    const Action& action = plan.actions[at];
    if (action.same_as && !action.is_left_out && by_project[action.project].selected &&
        !plan.decisions[*action.same_as].selected) {
      plan.decisions[*action.same_as] = by_project[action.project];
    }
  }
}

std::vector<bool> select_by_records(const Session& session, Fingerprinter& fingerprinter,
                                    const std::vector<Decision>& by_project,
                                    const std::vector<Change>& changes,
                                    const TriggerReadsByAction& reads, Plan& plan) {
  return RecordSelector(session, fingerprinter, by_project, changes, plan).run(reads);
}

}  // namespace testwake::engine
