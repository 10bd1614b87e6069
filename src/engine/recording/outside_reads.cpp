#include "outside_reads.hpp"

#include <unordered_set>

namespace testwake::engine {
namespace {

using Kind = Read::Kind;

// Not by the change time, which another install moves when it links to the same file.
bool is_unmodified(const std::string& file, const OutsidePath& path) {
  const FileStamp before = path.first_seen.value_or(FileStamp());
  const FileStamp now = files::link_stamp(file).value_or(FileStamp());
  if ((before.mode & S_IFMT) != (now.mode & S_IFMT)) return false;
  // Other commands put their caches in installed folders, so those go by their names alone.
  return S_ISDIR(now.mode) || path.use == Kind::Presence ||
         std::tie(before.inode, before.size, before.modified_ns) ==
             std::tie(now.inode, now.size, now.modified_ns);
}

class Lister {
 public:
  Lister(const Session& session, ReadLists& lists, Trace& trace)
      : top_(session.place.checkout.top), lists_(lists), states_(lists.states()), trace_(trace) {}

  void run() && {
    for (const auto folder : path::ancestors(top_)) implied_.insert(folder);
    for (const auto& [file, path] : trace_.outside) {
      if (path.first_seen && !path.is_replaceable) note_folders_above(file);
    }
    for (const auto& [file, path] : trace_.outside) add(file, path);
    add_program_folders();
    // Like a file that may be missing and in no other state.
    for (const auto& address : trace_.refused)
      outside_.replaceable.push_back({{address, Kind::Server}, Digest()});
    if (const std::string& active = states_.environment(); implied_.contains(active))
      outside_.reads.push_back({active, Kind::Installation});
    lists_.forget_states();
    finish(std::move(installed_), Kind::InstalledFiles);
    finish(std::move(outside_), Kind::OutsideFiles);
    // After the states, so that these are what the run saw.
    for (const auto& [file, path] : counted_) {
      if (!is_unmodified(*file, *path)) trace_.modified_outside = states_.portable(*file);
    }
    trace_.outside = decltype(trace_.outside)();
  }

 private:
  void note_folders_above(std::string_view file) {
    while (file.size() > 1 && implied_.insert(file = path::parent(file)).second) {
    }
  }

  void add(const std::string& file, const OutsidePath& path) {
    ReadList& list = path::within(file, top_) ? installed_ : outside_;
    const std::string name = states_.portable(file);
    const auto add_replaceable = [&](Kind kind) {
      const Digest state = states_.of(file, kind);
      if (!state.empty()) list.replaceable.push_back({{name, kind}, state});
      return !state.empty();
    };
    if (path.listing && (path.is_replaceable || path.is_written_to)) {
      add_replaceable(*path.listing);
    } else if (path.listing) {
      list.reads.push_back({name, *path.listing});
    }
    if (!path.use || (path.use == Kind::Presence && implied_.contains(file))) return;
    if (path.is_replaceable) {
      // A folder that was made only to hold a cache still counts as missing.
      if (path.use != Kind::Presence) {
        add_replaceable(*path.use);
      } else if (!path.first_seen && files::is_folder(file) &&
                 states_.of(file, *path.use).empty()) {
        list.reads.push_back({name, Kind::Presence});
      }
      return;
    }
    if (path.may_be_bookkeeping && !is_unmodified(file, path)) return;
    list.reads.push_back({name, *path.use});
    const bool is_still_missing = !path.first_seen && states_.of(file, Kind::Presence).empty();
    if (!is_still_missing) counted_.emplace_back(&file, &path);
  }

  // The same program in another folder may load other files, as an interpreter loads the packages
  // beside it.
  void add_program_folders() {
    for (const auto& name : trace_.programs) {
      const std::string folder = name.starts_with('/') ? "" : states_.folder_of_program(name);
      const auto home = path::parent(folder);
      if (!folder.empty() && implied_.contains(home) && !path::within(top_, home))
        outside_.reads.push_back({name, Kind::Program});
    }
  }

  void finish(ReadList list, Kind kind) {
    if (list.reads.empty() && list.replaceable.empty()) return;
    sort_unique(list.reads);
    std::sort(list.replaceable.begin(), list.replaceable.end(),
              [](const SeenRead& one, const SeenRead& other) { return one.read < other.read; });
    // Only its depth matters, and what lies above it.
    list.top = states_.portable(path::any_file_in(path::parent(top_)));
    const Read read = lists_.add(std::move(list), kind);
    trace_.lists.push_back({read, lists_.state_of(read)});
  }

  const std::string& top_;
  ReadLists& lists_;
  OutsideStates& states_;
  Trace& trace_;
  // Folders that must be there if what lies in them is.
  std::unordered_set<std::string_view> implied_;
  ReadList installed_;
  ReadList outside_;
  std::vector<std::pair<const std::string*, const OutsidePath*>> counted_;
};

}  // namespace

void list_outside_reads(const Session& session, ReadLists& lists, Trace& trace) {
  Lister(session, lists, trace).run();
}

}  // namespace testwake::engine
