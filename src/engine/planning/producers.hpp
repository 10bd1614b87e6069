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
  void add_learned(size_t action, const std::vector<SeenRead>& reads);
  // Adds the guessed builds that were left out. After a traced pass, a doubted one stays out.
  void add_left_out(size_t action, bool has_passed);

 private:
  std::vector<size_t> builds_making(size_t action, const SeenRead& seen);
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

// Whether a read is of something that git ignores, and so perhaps of an output.
bool may_be_built(const FileTree& tree, const Read& read);

// All that the repository declares or suggests to come first, whether or not the action waits for
// it.
std::vector<size_t> suggested_producers(const Plan& plan, size_t action);
// Those of the action's producers, and theirs in turn, whose inputs are in its key.
std::vector<size_t> declared_producers(const Plan& plan, size_t action);

// How an action stands for those that come after it.
struct Standing {
  policy::Producers state = policy::Producers::Pending;
  // Of its outputs and its producers'.
  Digest outputs;
};

Question question_about(const Plan& plan, size_t action, const std::vector<Standing>& standings);
// For a replayed or finished action, or one with no command. Null `outputs` are unknown.
Standing standing_after(const Plan& plan, const Question& question, const Outputs* outputs);

}  // namespace testwake::engine
