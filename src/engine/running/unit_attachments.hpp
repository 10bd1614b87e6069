// Moves the files that adapters attach to units' passes between a job's folder and the cache.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/fingerprint/secrets.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::engine {

class UnitAttachments {
 public:
  explicit UnitAttachments(const Session& session) : session_(session) {}

  // Puts the attachments of the reused units in the job's folder. A unit whose attachment has gone
  // or is damaged is taken off the job's lists, so that it runs. Throws Error.
  void hand_out(const UnitPlan& plan, const std::string& folder, tools::UnitJob& job) const;
  // Stores the file at this absolute path. Nothing if it cannot or must not be kept.
  std::optional<Digest> keep(const std::string& file);

 private:
  const Session& session_;
  std::optional<fingerprint::SecretMask> secrets_;
};

}  // namespace testwake::engine
