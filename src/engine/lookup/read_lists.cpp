#include "read_lists.hpp"

#include "testwake/base/parallel.hpp"
#include "testwake/cache/read_list.hpp"
#include "testwake/trace/probe.hpp"

namespace testwake::engine {
namespace {

// Notes of each file's state only explain a miss, so a few bytes of each will do.
constexpr size_t kNoteBytes = 4;

std::string note_of(const Digest& state) {
  std::string note(state.raw().substr(0, kNoteBytes));
  note.resize(kNoteBytes);
  return note;
}

Digest name_of_notes(const Read& list, const Digest& state) {
  return Hasher().field(list.path).field(state.raw()).finish();
}

}  // namespace

ReadLists::ReadLists(const Session& session)
    : session_(session),
      stored_(cache::store_folder(session.environment, session.request.working_folder), {}),
      states_(session) {}

Read ReadLists::add(ReadList list, Read::Kind kind) {
  std::string packed = cache::pack(list);
  Read read{Digest::of(packed).hex(), kind};
  const std::lock_guard lock(mutex_);
  known_.try_emplace(read.path, Known{std::move(list), std::move(packed)});
  return read;
}

ReadLists::Known* ReadLists::add_packed(const std::string& name, std::string packed) {
  auto list = Digest::of(packed).hex() == name ? cache::unpack_read_list(packed) : std::nullopt;
  if (!list) return nullptr;
  return &known_.try_emplace(name, Known{std::move(*list), std::move(packed)}).first->second;
}

ReadLists::Known* ReadLists::find(const Read& list) {
  if (const auto known = known_.find(list.path); known != known_.end()) return &known->second;
  const auto name = Digest::from_hex(list.path);
  return name ? add_packed(list.path, stored_.read_list(*name)) : nullptr;
}

// A path may have been reached from the checkout, as `../lib` is, and so mean another file here.
Digest ReadLists::state_of_member(const Read& read, const std::string& recorded_top) {
  if (read.kind == Read::Kind::Installation) return {};
  if (read.kind == Read::Kind::Server)
    return trace::is_served(read.path) ? unrepeatable_state() : Digest();
  if (read.kind == Read::Kind::Program)
    return Digest::of(states_.portable(states_.folder_of_program(read.path)));
  const std::string file = states_.on_disk(read.path);
  const Digest state = states_.of(file, read.kind);
  const std::string& top = session_.place.checkout.top;
  if (recorded_top.empty() || (!read.path.starts_with('/') && !read.path.starts_with('~')))
    return state;
  const std::string nearby = path::join(top, path::relative(file, recorded_top));
  const Digest other = nearby == file ? Digest() : states_.of(nearby, read.kind);
  if (other.empty()) return state;
  return state.empty() || state == other ? other : unrepeatable_state();
}

// The command may name the environment that was active then, and so still use that one.
void ReadLists::compare_with_recorded_environment(Known& known) {
  const ReadSet& reads = known.list.reads;
  const auto recorded = std::find_if(reads.begin(), reads.end(), [](const Read& read) {
    return read.kind == Read::Kind::Installation;
  });
  if (recorded == reads.end()) return;
  const std::string folder = states_.on_disk(recorded->path);
  if (folder == states_.environment() || !files::is_folder(folder)) return;
  for (size_t at = 0; at < reads.size() && known.replaced.empty(); ++at) {
    if (!path::within(reads[at].path, "@")) continue;
    const std::string file = folder + reads[at].path.substr(1);
    if (states_.of(file, reads[at].kind) != known.states[at])
      known.replaced = states_.on_disk(reads[at].path);
  }
}

void ReadLists::look_at(Known& known) {
  if (known.state) return;
  const ReadList& list = known.list;
  std::string recorded_top = states_.on_disk(list.top);
  if (path::parent(recorded_top) == path::parent(session_.place.checkout.top)) recorded_top.clear();
  std::vector<size_t> unknown;
  known.states.assign(list.reads.size(), {});
  for (size_t at = 0; at < list.reads.size(); ++at) {
    const auto& members = members_[list.reads[at].kind];
    const auto found = recorded_top.empty() ? members.find(list.reads[at].path) : members.end();
    if (found == members.end()) {
      unknown.push_back(at);
    } else {
      known.states[at] = found->second;
    }
  }
  constexpr size_t kPiece = 128;
  parallel_for((unknown.size() + kPiece - 1) / kPiece, [&](size_t piece) {
    for (size_t at = piece * kPiece; at < std::min(unknown.size(), (piece + 1) * kPiece); ++at)
      known.states[unknown[at]] = state_of_member(list.reads[unknown[at]], recorded_top);
  });
  for (const size_t at : recorded_top.empty() ? unknown : std::vector<size_t>())
    members_[list.reads[at].kind].emplace(list.reads[at].path, known.states[at]);

  known.replaced.clear();
  compare_with_recorded_environment(known);
  for (const auto& [read, state, age] : list.replaceable) {
    const Digest now = state_of_member(read, "");
    if (!now.empty() && now != state && known.replaced.empty()) known.replaced = read.path;
  }
  std::string joined;
  for (const auto& state : known.states)
    joined.append(1, static_cast<char>(state.raw().size())).append(state.raw());
  known.state = known.replaced.empty() ? Digest::of(joined) : unrepeatable_state();
}

Digest ReadLists::state_of(const Read& list) {
  const std::lock_guard lock(mutex_);
  Known* known = find(list);
  if (known == nullptr) return unrepeatable_state();
  look_at(*known);
  return known->state.value_or(Digest());
}

void ReadLists::forget_states() {
  const std::lock_guard lock(mutex_);
  members_.clear();
  for (auto& [name, known] : known_) known.state.reset();
}

std::string ReadLists::first_change(const SeenRead& seen) {
  const std::lock_guard lock(mutex_);
  Known* known = find(seen.read);
  if (known == nullptr) return "";
  look_at(*known);
  if (!known->replaced.empty()) return known->replaced;
  // Records of units hold another digest of the state, so they go by the latest notes.
  std::string notes = stored_.read_list(name_of_notes(seen.read, seen.state));
  if (notes.empty()) notes = stored_.read_list(name_of_notes(seen.read, {}));
  if (notes.size() != known->states.size() * kNoteBytes) return "";
  for (size_t at = 0; at < known->states.size(); ++at) {
    if (notes.compare(at * kNoteBytes, kNoteBytes, note_of(known->states[at])) != 0)
      return path::within(known->list.reads[at].path, "@")
                 ? states_.on_disk(known->list.reads[at].path)
                 : known->list.reads[at].path;
  }
  return "";
}

void ReadLists::keep(const ReadSet& reads, cache::LocalCache& cache) {
  const std::lock_guard lock(mutex_);
  for (const auto& read : reads) {
    Known* known = read.is_list() ? find(read) : nullptr;
    if (known == nullptr || std::exchange(known->is_kept, true)) continue;
    cache.store_read_list(Digest::of(known->packed), known->packed);
    look_at(*known);
    std::string notes;
    for (const auto& state : known->states) notes += note_of(state);
    cache.store_read_list(name_of_notes(read, known->state.value_or(Digest())), notes);
    cache.store_read_list(name_of_notes(read, {}), notes);
  }
}

void ReadLists::publish(const ReadSet& reads) {
  const std::lock_guard lock(mutex_);
  for (const auto& read : reads) {
    if (const Known* known = read.is_list() ? find(read) : nullptr)
      session_.shared->publish_blob(known->packed);
  }
}

void ReadLists::fetch(const ReadSet& reads) {
  const std::lock_guard lock(mutex_);
  std::vector<Digest> names;
  for (const auto& read : reads) {
    const auto name = read.is_list() ? Digest::from_hex(read.path) : std::nullopt;
    if (name && find(read) == nullptr) names.push_back(*name);
  }
  sort_unique(names);
  if (names.empty() || !session_.shared) return;
  Strings packed = session_.shared->blobs(names);
  for (size_t at = 0; at < names.size(); ++at) add_packed(names[at].hex(), std::move(packed[at]));
}

}  // namespace testwake::engine
