// What every format is read into: a graph of the file's entries, and who starts where in it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "testwake/base/components.hpp"
#include "testwake/base/digest.hpp"
#include "testwake/base/path.hpp"

namespace testwake::tools {

using EntryId = size_t;

// A package of the repository that the file lists.
struct Member {
  // What its dependents see too, and what only its own tests use.
  EntryId exported = 0;
  EntryId development = 0;
  // The names that it asks for. Any other name finds whatever happens to be installed.
  std::map<std::string, EntryId, std::less<>> declared;
};

class Lock {
 public:
  // Counts for every member.
  static constexpr EntryId kCommon = 0;

  Lock() { add_junction("common"); }

  // A part of the file. If no member reaches it, it counts for all: any of them might use it.
  // `content` must tell it from every other entry.
  EntryId add(std::string_view content);
  // An entry that only joins others, and counts only for those who reach it.
  EntryId add_junction(std::string_view content);
  void link(EntryId from, EntryId to, std::string label = {});
  void add_common(std::string_view content) { link(kCommon, add(content)); }
  Member& add_member(const RepoPath& folder, EntryId exported, std::string_view development = {});

  // A key that is given to several entries stands for them all.
  void index(const std::string& key, EntryId entry);
  std::optional<EntryId> find(const std::string& key) const;
  // Throws Error if the reference dangles.
  EntryId at(const std::string& key) const;
  // The same, for the name under which a package can be imported or run.
  void install(std::string_view name, EntryId entry);
  std::optional<EntryId> installed(std::string_view name) const;

  // Ends the reading. For each entry, a digest of all that it reaches, edges included.
  std::vector<Digest> seal();

  std::map<RepoPath, Member, std::less<>> members;
  // The part of a configuration file that counts for projects of any kind.
  Digest remainder;

 private:
  struct Entry {
    Digest content;
    bool is_junction = false;
    // One for each of its arcs.
    std::vector<std::string> labels;
  };
  struct Indexed {
    EntryId entry;
    bool is_several = false;
  };

  void share_unreached();
  Digest digest_in_cycle(EntryId entry, const std::vector<Digest>& finished) const;

  std::vector<Entry> entries_;
  Adjacency arcs_;
  std::unordered_map<std::string, Indexed> index_;
};

// For a path or a name whose every start is looked up. Throws Error if no real one is that long.
void expect_plausible(std::string_view name);

// A digest of the values, in whatever order they come.
Digest digest_of_set(std::vector<Digest> digests);

}  // namespace testwake::tools
