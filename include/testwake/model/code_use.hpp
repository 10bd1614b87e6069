// Which parts of a file's outline were run. Records hold this as a read of the kind Code.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"
#include "testwake/model/reads.hpp"
#include "testwake/model/units.hpp"

namespace testwake {

// A file as it was when tests loaded it.
struct CodeVersion {
  // Or the name of something that the command builds.
  RepoPath file;
  // The file's id. Empty for what is built, which no look at a file shows unchanged.
  Digest source;
  // The name under which its outline is stored.
  Digest outline;

  bool is_built() const { return source.empty(); }
};

struct CodeUse {
  // Indexes into Outline::parts. Sorted.
  std::vector<std::uint32_t> ran;
  bool sees_positions = false;
  // Whether the file loads depends on who loads it first.
  bool is_strict = false;
};

Read read_of_code(const CodeVersion& version, const CodeUse& use);
// The part of such a read's path that is the same for all uses of one version.
std::string_view version_text_of(const Read& read);
// Nothing if the read is malformed.
std::optional<CodeVersion> version_of(const Read& read);
CodeUse use_of(const Read& read);
// One read for each version among them, with all that any of them ran. Other kinds are kept as they
// are. Sorted.
ReadSet joined_code(const ReadSet& reads);
// The same for a record of a whole project, in which what is built counts by its sources.
ReadSet code_of_sources(const ReadSet& reads);
// Of the reads of that kind. Sorted.
std::vector<Digest> outlines_named_by(const ReadSet& reads);

// An outline that only a run can make.
struct WantedOutline {
  RepoPath file;
  bool is_built = false;
  std::string variant;

  auto operator<=>(const WantedOutline&) const = default;
};

// The names under which they are stored.
using GivenOutlines = std::map<WantedOutline, Digest>;

// The units that can be reused if the changed files' new outlines show that they ran none of it.
struct UndecidedUnits {
  struct Answer {
    // As in UnitPlan::known.
    std::vector<UnitResult> units;
    std::vector<RepoPath> reused_files;
    // The keyed contexts of other units that turn out to hold.
    Strings intact;
    // Of those, and of the units that are reused.
    ReadSet code;
    // As in UnitPlan.
    std::vector<RepoPath> files_to_load;
  };

  Strings names;
  std::vector<WantedOutline> wanted;
  // Safe to call from any thread.
  std::function<Answer(const GivenOutlines&)> answer;
};

}  // namespace testwake
