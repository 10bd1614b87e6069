// What installed files, and files outside the repository, would give now. A state holds in any
// checkout: neither it nor a path shows where the checkout or the home folder is.
#pragma once

#include "testwake/engine/session.hpp"
#include "testwake/fingerprint/disk_digests.hpp"

namespace testwake::engine {

// A state that equals no other, for what cannot be looked at.
Digest unrepeatable_state();

// Safe to use from many threads.
class OutsideStates {
 public:
  explicit OutsideStates(const Session& session);
  OutsideStates(const OutsideStates&) = delete;
  OutsideStates& operator=(const OutsideStates&) = delete;
  ~OutsideStates() { digests_.save(); }

  // From the repository's top, else from `@` for the active environment, else from `~`, else
  // absolute; and back.
  std::string portable(const std::string& real) const;
  std::string on_disk(const std::string& portable) const;

  // As tools::active_environment has it.
  const std::string& environment() const { return environment_; }

  // Of an absolute path. Empty if nothing is there.
  Digest of(const std::string& file, Read::Kind kind);
  // The folder in which PATH leads to that program; empty if it leads to none.
  std::string folder_of_program(const std::string& name) const;

 private:
  std::string without_top(const std::string& text) const;

  const Session& session_;
  const std::string& top_;
  std::string home_;
  std::string environment_;
  fingerprint::DiskDigests digests_;
};

}  // namespace testwake::engine
