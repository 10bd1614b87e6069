// Which actions an action has to wait for: those that the repository declares, less the guessed
// builds that it does not need, and with the builds whose outputs it was seen to read.
#pragma once

#include "../lookup/lookup.hpp"
#include "testwake/model/project_index.hpp"

namespace testwake::engine {

// By action. Those of the shared cache are not among them.
using TriggerReadsByAction = std::vector<std::vector<SeenRead>>;

class ProducerFinder {
 public:
  ProducerFinder(const Session& session, Plan& plan);

  // Gives every decision its producers.
  void add_all(const TriggerReadsByAction& reads);
  // Adds the builds that make these reads of the action, and that it does not wait for yet.
  // False if there are none.
  bool add_learned(size_t action, const std::vector<SeenRead>& reads);
  // Adds the guessed builds that were left out. False if there are none.
  bool add_left_out(size_t action);

 private:
  std::vector<size_t> builds_making(const SeenRead& seen);
  const cache::Ledger& ledger_of(size_t build);
  void leave_out_unneeded(size_t action);

  const Session& session_;
  Plan& plan_;
  std::vector<size_t> builds_;
  // By project.
  std::map<size_t, size_t> build_of_;
  std::optional<ProjectIndex> index_;
  std::optional<cache::OutputStore> store_;
};

// All that the repository declares or suggests to come first, whether or not the action waits for
// it.
std::vector<size_t> suggested_producers(const Plan& plan, size_t action);
// Those of the action's producers, and theirs in turn, whose inputs are in its key.
std::vector<size_t> declared_producers(const Plan& plan, size_t action);

// How the producers of an action stand, from how each action does.
Question question_about(const Plan& plan, size_t action,
                        const std::vector<policy::Producers>& standings);
// How a replayed or finished action stands for those after it. Null `outputs` are unknown.
policy::Producers standing_after(const Question& question, const Outputs* outputs);

}  // namespace testwake::engine
