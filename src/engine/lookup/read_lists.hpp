// The lists of reads that records name by their digests, and what each list would give now.
#pragma once

#include <mutex>
#include <unordered_map>

#include "outside_states.hpp"

namespace testwake::engine {

// Safe to use from many threads, but for the functions that use a cache to write or to fetch.
class ReadLists {
 public:
  explicit ReadLists(const Session& session);

  OutsideStates& states() { return states_; }

  // Gives the read that stands for the list.
  Read add(ReadList list, Read::Kind kind);
  // It is remembered until forget_states(), since a look at thousands of files takes a while.
  Digest state_of(const Read& list);
  // For when a command has run, and may have changed anything.
  void forget_states();
  // A file of the list that has changed since it had that state. Empty if that is not known.
  std::string first_change(const SeenRead& seen);

  // Each of these passes over the reads that are no lists.
  void keep(const ReadSet& reads, cache::LocalCache& cache);
  void publish(const ReadSet& reads);
  // Brings those that this machine lacks from the shared cache, all at once.
  void fetch(const ReadSet& reads);

 private:
  struct Known {
    ReadList list;
    std::string packed;
    // Of each of its reads, and of them all. Nothing until they are looked at.
    std::vector<Digest> states;
    std::optional<Digest> state;
    // The first replaceable file that is neither missing nor as it was.
    std::string replaced;
    bool is_kept = false;
  };

  Known* find(const Read& list);
  Known* add_packed(const std::string& name, std::string packed);
  void look_at(Known& known);
  Digest state_of_member(const Read& read, const std::string& recorded_top);

  void compare_with_recorded_environment(Known& known);

  const Session& session_;
  // Also under --no-cache, since earlier reads still select.
  cache::LocalCache stored_;
  OutsideStates states_;
  std::mutex mutex_;
  std::map<std::string, Known> known_;
  // By kind and then path, for lists that were recorded beside this checkout.
  std::map<Read::Kind, std::unordered_map<std::string_view, Digest>> members_;
};

}  // namespace testwake::engine
