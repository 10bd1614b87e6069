// Keeps units' passes and failures, in the local cache and the shared one.
#pragma once

#include "../lookup/read_states.hpp"
#include "observation.hpp"

namespace testwake::engine {

class UnitRecorder {
 public:
  explicit UnitRecorder(Session& session) : session_(session) {}

  // At once, whether or not the run's passes can be stored.
  void withdraw(const Project& project, const Fingerprint& fingerprint, const Strings& units);
  void store(const Project& project, const Fingerprint& fingerprint, UnitRecords passes,
             ReadStates& states);
  // After store().
  void store_process(const Project& project, const Fingerprint& fingerprint,
                     const std::vector<ProcessReport>& reports);
  // One write for each record, since two would race.
  void publish();

 private:
  Session& session_;
  std::map<Digest, UnitRecords> updates_;
};

}  // namespace testwake::engine
