// Takes the outlines and the uses of code from a task's journals into its trace.
#pragma once

#include "../lookup/outlines.hpp"
#include "../recording/code_reads.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::engine {

// For one thread at a time.
class UnitCode {
 public:
  UnitCode(const Session& session, Outlines& outlines) : session_(session), outlines_(outlines) {}

  // Those that the journal has so far. `folder` is the job's.
  GivenOutlines given_in(const tools::Journal& journal, const std::string& folder);
  // For a command that has ended. False if the journal names an outline that it does not have.
  bool collect(const tools::Journal& journal, const std::string& folder);
  bool has_loaded(const RepoPath& file) const { return loaded_.contains(file); }
  // Once, when all commands have ended.
  CodeReads add_to(Trace& trace) const;

 private:
  // The outline is empty if the file has to count by its bytes.
  CodeVersion version_in(const tools::Journal::Outline& line, const std::string& folder);
  void read_bytes(Trace& trace, Context context, const RepoPath& file) const;

  const Session& session_;
  Outlines& outlines_;
  // By an outline's file, its variant and its reader.
  std::map<Strings, Digest> kept_;
  std::set<RepoPath> loaded_;
  // Contexts go by their names until the trace is known.
  std::set<std::pair<std::string, RepoPath>> loaders_;
  std::vector<std::pair<std::string, Read>> uses_;
  // By context and doubt.
  std::map<std::pair<std::string, std::string>, std::set<RepoPath>> by_bytes_;
  // The contexts of units that ran, and for which no adapter has said what they ran.
  std::set<std::string> unrecorded_;
};

}  // namespace testwake::engine
