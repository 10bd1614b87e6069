// What the edits since some reads of code were recorded do to each of them.
#pragma once

#include "outlines.hpp"
#include "testwake/policy/code_changes.hpp"

namespace testwake::engine {

class CodeJudge {
 public:
  struct Version {
    CodeVersion code;
    // Indexes into the reads.
    std::vector<std::uint32_t> reads;
  };

  // A version whose file has changed.
  struct Edit {
    size_t version = 0;
    // Nothing while the new outline is not known.
    std::optional<policy::CodeImpacts> impacts;
    WantedOutline wanted;
  };

  enum class Use : std::uint8_t {
    // To decide whether a record of a whole project holds.
    Project,
    // To decide which units a run leaves out.
    Units,
    // To say what a run would do. Outlines that earlier runs made are then taken on trust.
    Forecast,
  };

  // Reads of other kinds are passed over. The reads must outlive this.
  CodeJudge(Outlines& outlines, std::vector<const Read*> reads);

  // Finds the edits, by the outlines that are known or can be made ahead.
  void compare_with_disk(const std::string& project, Use use);
  // The same inside a run, whose adapter has made some. It asks no server and starts no program.
  void compare_with_run(const std::string& project, const GivenOutlines& given);
  // Takes the code at these lines of each file for edited, and no other.
  void suppose_edits(const std::map<RepoPath, std::vector<unsigned>>& lines);

  const std::vector<Version>& versions() const { return versions_; }
  const std::vector<Edit>& edits() const { return edits_; }
  // The reads that an edit reaches, each with the way in which it does.
  std::map<std::uint32_t, const policy::CodeCause*> reached_by(const Edit& edit) const;

 private:
  bool is_stale(const Version& version) const;
  void find_edits(const std::string& project, const GivenOutlines& given);
  policy::CodeImpacts impacts_of(size_t version, const Outline& now);
  const policy::NameUsers& name_users();

  Outlines& outlines_;
  std::vector<const Read*> reads_;
  std::vector<Version> versions_;
  std::vector<Edit> edits_;
  std::optional<policy::NameUsers> users_;
  bool may_fetch_ = true;
  bool is_forecast_ = false;
};

// For a record of a whole project: by read, a state that stays the same for as long as no edit
// reaches the code that it ran. Empty for the other kinds.
std::vector<Digest> code_states(Outlines& outlines, const std::string& project,
                                const ReadSet& reads);

}  // namespace testwake::engine
