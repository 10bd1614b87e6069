#include "output_site.hpp"
#include "testwake/ci/systems.hpp"

namespace testwake::engine {

OutputSite::OutputSite(const Session& session, Fingerprinter& fingerprinter, const Plan& plan)
    : session_(session),
      plan_(plan),
      site_{session.place.root, session.place.checkout.top, session.tree(),
            fingerprinter.output_digests(), fingerprinter.checked_outputs()} {
  for (const auto name : ci::job_variables(session.environment))
    site_.variables.set(std::string(name), session.environment.get(name));
}

cache::RestoreSteps OutputSite::steps_to_restore(size_t action, const Outputs& outputs) const {
  const auto all_ledgers = [&]() -> const cache::Ledger& {
    std::call_once(joined_, [&] {
      std::vector<cache::MadeFile> files;
      for (size_t at = 0; at < plan_.actions.size(); ++at) {
        if (plan_.actions[at].commands.empty()) continue;
        const auto ledger = session_.outputs->ledger(plan_.id_of(at));
        files.insert(files.end(), ledger->files().begin(), ledger->files().end());
      }
      all_ledgers_ = cache::Ledger(std::move(files));
    });
    return all_ledgers_;
  };
  return cache::steps_to_restore(site_, *session_.outputs, plan_.id_of(action), outputs,
                                 all_ledgers);
}

void OutputSite::restore(size_t action, const Outputs& outputs) const {
  const cache::RestoreSteps steps = steps_to_restore(action, outputs);
  // First, so that what a killed restore has written is known to be an output.
  if (!steps.writes.empty())
    session_.outputs->note_made(plan_.id_of(action), cache::made_files(outputs));
  cache::restore(site_, *session_.outputs, steps);
}

}  // namespace testwake::engine
