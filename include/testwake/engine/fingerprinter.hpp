// Cache keys, and whether what went into them has been modified since.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "testwake/cache/checked_outputs.hpp"
#include "testwake/engine/action_variables.hpp"
#include "testwake/engine/session.hpp"
#include "testwake/engine/unlisted_inputs.hpp"
#include "testwake/fingerprint/installed.hpp"

namespace testwake::engine {

inline constexpr std::string_view kFilesPart = "input files";
inline constexpr std::string_view kIgnoredInputsPart = "inputs that git ignores";
inline constexpr std::string_view kEnvFilesPart = ".env files that git ignores";
inline constexpr std::string_view kProducerInputsPart = "the inputs of its builds";
inline constexpr std::string_view kInstalledPart = "installed packages";
inline constexpr std::string_view kVersionPart = "testwake's version";
inline constexpr std::string_view kVariablesPart = "variables";
inline constexpr std::string_view kArgumentsPart = "extra arguments";
inline constexpr std::string_view kUnlistedPart = "shared or linked files that git does not list";
// With the path of a .env file after it.
inline constexpr std::string_view kEnvFilePart = "file ";

Digest digest_of(const NamedDigests& parts);
// The same in any order. Empty if all of them are.
Digest digest_of_set(std::vector<Digest> digests);
// What is run, whatever it is run on.
NamedDigests command_parts(const Session& session, const Action& action);
// Where an action's declared inputs start.
graph::NodeId inputs_of(const Session& session, const Action& action);
// By project: whether one of the actions builds it.
std::vector<bool> built_projects(const Session& session, const std::vector<Action>& actions);

class Outlines;
class ReadLists;

class Fingerprinter {
 public:
  explicit Fingerprinter(const Session& session);
  Fingerprinter(const Fingerprinter&) = delete;
  Fingerprinter& operator=(const Fingerprinter&) = delete;
  ~Fingerprinter();

  // All that are in that key.
  NamedDigests variables(const Fingerprint& fingerprint) const;
  // Of the variables that a file names and that are not in every key. Empty if there are none.
  Digest variables_named_in(const FileEntry& file);
  // For every project, its parts for ignored inputs and .env files. Empty if none has any.
  std::vector<NamedDigests> unlisted_parts();
  // For each of `wanted`. Nothing for an action with more inputs than can be listed.
  std::vector<std::optional<Fingerprint>> of(const std::vector<Action>& actions,
                                             const std::vector<size_t>& wanted);

  struct Check {
    // What to store the result under.
    Fingerprint fingerprint;
    // What was modified, if the result must not be stored.
    std::string modified;
    // That matters only to a record which does not know what it read of them.
    bool are_packages_modified = false;
  };
  // For actions that have run since of() was asked about them. `modified` is from a new scan.
  std::vector<Check> recheck(const std::vector<Action>& actions, const std::vector<size_t>& wanted,
                             const std::vector<RepoPath>& modified);

  // Of what a lockfile resolves for a project and for all that it depends on.
  Digest resolutions_digest(const Project& project, const RepoPath& lockfile) const;

  ReadLists& lists() { return *lists_; }
  Outlines& outlines() { return *outlines_; }
  fingerprint::DiskDigests& output_digests() { return output_digests_; }
  cache::CheckedOutputs& checked_outputs() { return checked_outputs_; }

  // Of a file that git does not list, by absolute path.
  Digest file_digest(const std::string& file) { return digests_.of(file); }
  // Of a program by name or absolute path, as a command in `folder` would find it.
  Digest program_digest(const std::string& program, const RepoPath& folder) {
    return toolchains_.digest_of(program, folder);
  }

 private:
  using Order = graph::InputGraph::Order;

  struct Known {
    fingerprint::Tools tools;
    Fingerprint fingerprint;
    // Of its input files without those of built dependencies. Nothing unless it has producers.
    std::optional<Digest> own_files;
    // Of its command and its programs, with those of its producers.
    Digest recipe;
    bool has_too_many_inputs = false;
  };

  std::vector<Digest> file_digests(const Order& order);
  std::vector<Digest> installed_digests(const Order& order, const std::vector<Action>& actions,
                                        const std::vector<size_t>& actions_wanted);
  void add_producer_parts(const std::vector<Action>& actions, size_t action, NamedDigests& parts);
  std::vector<graph::InputGraph::Seed> modified_inputs(const std::vector<RepoPath>& modified);
  void add_own_parts(const Action& action, Known& known);

  const Session& session_;
  fingerprint::DiskDigests digests_;
  // Apart from the others, since they are many and a run with nothing to do needs none.
  fingerprint::DiskDigests output_digests_;
  cache::CheckedOutputs checked_outputs_;
  fingerprint::Toolchains toolchains_;
  ActionVariables variables_;
  Digest variables_digest_;
  UnlistedInputs unlisted_;
  std::unique_ptr<ReadLists> lists_;
  std::unique_ptr<Outlines> outlines_;
  // By action.
  std::map<size_t, Known> known_;
};

}  // namespace testwake::engine
