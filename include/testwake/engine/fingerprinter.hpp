// Cache keys, and whether what went into them has moved since.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "testwake/engine/session.hpp"
#include "testwake/engine/unlisted_inputs.hpp"
#include "testwake/fingerprint/installed.hpp"

namespace testwake::engine {

inline constexpr std::string_view kFilesPart = "input files";
inline constexpr std::string_view kIgnoredInputsPart = "inputs that git ignores";
inline constexpr std::string_view kEnvFilesPart = ".env files that git ignores";
inline constexpr std::string_view kVariablesPart = "variables";

Digest digest_of(const NamedDigests& parts);
// What is run, whatever it is run on.
NamedDigests command_parts(const Session& session, const Project& project);

class Fingerprinter {
 public:
  explicit Fingerprinter(const Session& session);
  Fingerprinter(const Fingerprinter&) = delete;
  Fingerprinter& operator=(const Fingerprinter&) = delete;
  ~Fingerprinter();

  const NamedDigests& variables() const { return variables_; }
  // For every project, its parts for ignored inputs and .env files. Empty if none has any.
  std::vector<NamedDigests> unlisted_parts();
  // In the order given. Nothing for a project with more inputs than can be listed.
  std::vector<std::optional<Fingerprint>> of(const std::vector<size_t>& projects);

  struct Check {
    // What to store the result under.
    Fingerprint fingerprint;
    // What moved, if the result must not be stored.
    std::string modified;
  };
  // For projects that have run since of() was asked about them. `moved` is from a new scan.
  std::vector<Check> recheck(const std::vector<size_t>& projects,
                             const std::vector<RepoPath>& modified);

  // Of a file that git does not list, by absolute path.
  Digest file_digest(const std::string& file) { return digests_.of(file); }
  // Of a program by name or absolute path, as a command in `folder` would find it.
  Digest program_digest(const std::string& program, const RepoPath& folder) {
    return toolchains_.digest_of(program, folder);
  }

 private:
  using Order = graph::InputGraph::Order;

  std::vector<Digest> file_digests(const Order& order);
  std::vector<Digest> build_digests(const Order& order);
  std::vector<Digest> installed_digests(const Order& order);
  std::vector<graph::InputGraph::Seed> modified_inputs(const std::vector<RepoPath>& modified);
  void add_own_parts(size_t project, NamedDigests& parts);

  const Session& session_;
  fingerprint::DiskDigests digests_;
  fingerprint::Toolchains toolchains_;
  NamedDigests variables_;
  Digest variables_digest_;
  UnlistedInputs unlisted_;
  std::vector<fingerprint::Tools> tools_;
  std::vector<Fingerprint> fingerprints_;
};

}  // namespace testwake::engine
