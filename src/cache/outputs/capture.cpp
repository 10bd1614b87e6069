#include "testwake/cache/capture.hpp"

#include <sys/stat.h>

#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/fingerprint/unlisted_files.hpp"

namespace testwake::cache {
namespace {

bool was_read(const TracedPath& traced) {
  return std::any_of(traced.uses.begin(), traced.uses.end(),
                     [](const Use& use) { return use.way == Use::Way::Read; });
}

bool was_a_file(const std::optional<FileStamp>& stamp) { return stamp && S_ISREG(stamp->mode); }

class OutputFinder {
 public:
  OutputFinder(const Site& site, const std::vector<std::shared_ptr<const Ledger>>& ledgers,
               const std::set<RepoPath>& known, const Action& action)
      : site_(site), ledgers_(ledgers), known_(known), action_(action) {}

  Captured run(Trace& trace) && {
    for (const auto& [from_top, traced] : trace.paths)
      add_traced(path::relative(from_top, site_.tree.prefix()), traced);
    for (const auto& [file, state] : trace.state) {
      add_state(path::within(file, site_.top) ? path::relative(file, site_.root) : file, state);
    }
    for (const auto& file : is_incremental_ && !action_.is_test() ? known_ : std::set<RepoPath>()) {
      if (files::link_stamp(on_disk(file))) add_written(file, false);
    }
    if (action_.outputs) add_declared(*action_.outputs);
    for (auto& [file, output] : files_) {
      trace.paths[path::join(site_.tree.prefix(), file)].written = true;
      found_.outputs.files.push_back(std::move(output));
    }
    if (action_.is_test()) {
      // A test may make a file only if it is missing, and read it from then on.
      for (const auto& file : known_) {
        if (!files_.contains(file)) found_.outputs.bystanders.push_back(file);
      }
    } else {
      describe_surroundings();
      forget_looks_at_own_folders(trace);
    }
    list_what_was_made();
    return std::move(found_);
  }

 private:
  std::string on_disk(const std::string& file) const { return path::join(site_.root, file); }

  bool is_in_a_ledger(const MadeFile& file) const {
    return std::any_of(ledgers_.begin(), ledgers_.end(),
                       [&](const auto& ledger) { return ledger->has(file); });
  }

  // False if the file must not count as an output: it may hold what a person has put there.
  bool note_earlier_content_used(const RepoPath& file) {
    is_incremental_ = true;
    if (known_.contains(file)) return true;
    found_.outputs.partial |= !action_.is_test();
    return !action_.is_test();
  }

  void add_traced(const RepoPath& file, const TracedPath& traced) {
    if (!traced.written) {
      // An incremental build looks at an output, and leaves it if it is up to date.
      if (!action_.is_test() && !traced.uses.empty() && known_.contains(file))
        add_written(file, false);
      return;
    }
    const bool was_used = was_a_file(traced.first_seen) && (traced.appended || was_read(traced));
    if (was_used && !site_.tree.has_file(file) && !note_earlier_content_used(file)) return;
    add_written(file, traced.moved_in);
  }

  void add_written(const RepoPath& file, bool with_content) {
    if (const FileEntry* entry = site_.tree.find(file)) {
      if (!is_as_listed(site_, *entry)) found_.changed_source = file;
      if (found_.changed_source != file) found_.written_back.push_back(file);
      return;
    }
    auto there = site_.look_at(file);
    if (!there) return note_removed(file);
    const bool is_folder = there->kind == OutputFile::Kind::EmptyFolder;
    if (const Strings names = is_folder ? files::names_in(on_disk(file)) : Strings();
        !names.empty()) {
      for (const auto& name : with_content ? names : Strings())
        add_written(path::join(file, name), true);
    } else if (!site_.is_ignored(file, is_folder)) {
      if (!is_folder) found_.changed_source = file;
    } else if (path::leaves_root(file) || text::has('/' + file + '/', "/.git/")) {
      pin(file, MadeFile::Kind::State, true);
    } else {
      files_.insert_or_assign(file, std::move(*there));
    }
  }

  void note_removed(const std::string& file) {
    if (!action_.is_test()) removed_.insert(file);
  }

  void add_state(const std::string& file, const TracedState& state) {
    if (state.kind == ToolState::Product && !path::leaves_root(file)) {
      if (state.read && was_a_file(state.first_seen) && !note_earlier_content_used(file)) return;
      if (state.written) return add_written(file, true);
      if (state.read && !known_.contains(file)) pin(file, MadeFile::Kind::Cache, false);
      return;
    }
    const auto now = files::link_stamp(on_disk(file));
    const bool is_cache = state.kind == ToolState::Cache;
    if (is_cache && state.read && was_a_file(state.first_seen)) {
      is_incremental_ = true;
      found_.outputs.partial |=
          !is_in_a_ledger({file, MadeFile::Kind::Cache, digest_of_stamp(*state.first_seen)});
    }
    if (!now) {
      if (state.written && !is_cache) note_removed(file);
    } else if (state.written || (is_cache ? state.read : !S_ISDIR(now->mode))) {
      pin(file, is_cache ? MadeFile::Kind::Cache : MadeFile::Kind::State, state.written);
    }
  }

  void pin(const std::string& file, MadeFile::Kind kind, bool written) {
    if (action_.is_test()) return;
    const Digest state = site_.state_of(file);
    state_.insert_or_assign(file, StateFile{file, state, kind == MadeFile::Kind::Cache});
    if (written) found_.made.push_back({file, kind, state});
  }

  void add_declared(const Strings& globs) {
    const GlobSet wanted(globs);
    for (const auto& glob : globs) {
      if (glob.starts_with('!')) continue;
      const auto found =
          fingerprint::unlisted_files(site_.root, site_.tree, glob, Glob::has_wildcard(glob));
      if (!found) found_.changed_source = glob;
      for (const auto& file : found.value_or(std::vector<fingerprint::UnlistedFile>())) {
        if (wanted.matches(file.path) && !is_restore_draft(path::name(file.path)))
          add_written(file.path, false);
      }
    }
    // The registry has said what the whole result is.
    found_.outputs.partial = false;
  }

  // What a hit has to find as it is now, besides the files.
  void describe_surroundings() {
    Outputs& outputs = found_.outputs;
    for (const auto& ledger : ledgers_) {
      for (const auto& made : ledger->files()) {
        if (made.kind == MadeFile::Kind::State && files::link_stamp(on_disk(made.path)))
          pin(made.path, made.kind, false);
      }
    }
    for (auto& [file, state] : state_) {
      if (!state.is_cache || outputs.partial) outputs.checkout = Digest::of(site_.top);
      outputs.state.push_back(std::move(state));
    }
    for (const auto& file : removed_) {
      if (!removed_.contains(std::string(path::parent(file)))) outputs.removed.push_back(file);
    }
    std::set<RepoPath> folders;
    for (const auto& file : outputs.files) {
      for (const auto folder : path::ancestors(file.path)) {
        if (folder.empty() || folders.contains(RepoPath(folder))) break;
        if (site_.is_ignored(RepoPath(folder), true)) folders.emplace(folder);
      }
    }
    for (const auto& folder : folders) {
      for (const auto& name : files::names_in(on_disk(folder))) {
        const RepoPath file = path::join(folder, name);
        if (!files_.contains(file) && !folders.contains(file) && !known_.contains(file))
          outputs.bystanders.push_back(file);
      }
    }
    sort_unique(outputs.bystanders);
    outputs.folders.assign(folders.begin(), folders.end());
  }

  // What is in these is checked with the outputs. As reads, they would make each key depend on the
  // run before.
  void forget_looks_at_own_folders(Trace& trace) const {
    std::set<std::string_view> shared;
    for (const auto& file : found_.outputs.bystanders) shared.insert(path::parent(file));
    for (const auto& folder : found_.outputs.folders) {
      const auto traced = trace.paths.find(path::join(site_.tree.prefix(), folder));
      if (traced != trace.paths.end() && !shared.contains(folder)) traced->second.uses.clear();
    }
  }

  // After a partial run, neither its files nor its tool's cache say what a whole run would make.
  void list_what_was_made() {
    if (found_.outputs.partial) {
      std::erase_if(found_.made,
                    [](const auto& made) { return made.kind != MadeFile::Kind::State; });
      return;
    }
    for (auto& made : made_files(found_.outputs)) found_.made.push_back(std::move(made));
  }

  const Site& site_;
  const std::vector<std::shared_ptr<const Ledger>>& ledgers_;
  const std::set<RepoPath>& known_;
  const Action& action_;
  std::map<RepoPath, OutputFile> files_;
  std::map<std::string, StateFile> state_;
  std::set<std::string> removed_;
  // It read what an earlier run left, and so may have kept outputs without a look at them.
  bool is_incremental_ = false;
  Captured found_;
};

bool holds_text(const ChunkSource& bytes, std::string_view wanted) {
  bool found = false;
  std::string window;
  bytes([&](std::string_view chunk) {
    if (found) return;
    window += chunk;
    found = memmem(window.data(), window.size(), wanted.data(), wanted.size()) != nullptr;
    window.erase(0, window.size() - std::min(window.size(), wanted.size()));
  });
  return found;
}

}  // namespace

bool is_as_listed(const Site& site, const FileEntry& entry) {
  const std::string file = path::join(site.root, entry.path);
  const auto stamp = files::link_stamp(file);
  if (!stamp) return false;
  if (entry.kind == FileKind::Symlink)
    return has_bytes(entry, files::link_target(file).value_or(""));
  if (!S_ISREG(stamp->mode) ||
      ((stamp->mode & S_IXUSR) != 0) != (entry.kind == FileKind::Executable)) {
    return false;
  }
  constexpr size_t kSha1Bytes = 20;
  Hasher hasher = blob_hasher(
      entry.id.raw().size() == kSha1Bytes ? HashKind::Sha1 : HashKind::Sha256, stamp->size);
  const auto add = [&](std::string_view chunk) { hasher.bytes(chunk); };
  return files::read_chunks(files::open_to_read(file).get(), add) && hasher.finish() == entry.id;
}

Capture::Capture(const Site& site, std::vector<std::shared_ptr<const Ledger>> ledgers)
    : site_(site), ledgers_(std::move(ledgers)) {
  for (const auto& ledger : ledgers_) {
    std::optional<OutputFile> there;
    for (const auto& [file, kind, state] : ledger->files()) {
      if (kind != MadeFile::Kind::Output) continue;
      if (!there || there->path != file) there = site.look_at(file).value_or(OutputFile{file});
      if (there->content == state) known_.insert(file);
    }
  }
}

Captured Capture::after(const Action& action, Trace& trace) const {
  return OutputFinder(site_, ledgers_, known_, action).run(trace);
}

void store_outputs(const Site& site, OutputStore& store,
                   const std::function<bool(const ChunkSource&)>& is_secret, Outputs& outputs) {
  std::uint64_t size = 0;
  for (const auto& file : outputs.files) size += file.size;
  const bool stores = !outputs.partial && store.has_room_for(size);
  std::atomic<bool> holds_path = false;
  std::atomic<bool> has_failed = false;
  parallel_for(outputs.files.size(), [&](size_t at) {
    const OutputFile& file = outputs.files[at];
    if (text::has(file.target, site.top)) holds_path = true;
    if (file.kind != OutputFile::Kind::File) return;
    const Descriptor opened = files::open_to_read(path::join(site.root, file.path));
    const ChunkSource bytes = [&](const ChunkSink& sink) {
      files::read_chunks(opened.get(), sink);
    };
    if (!holds_path && holds_text(bytes, site.top)) holds_path = true;
    if (!stores || has_failed || is_secret(bytes)) return;
    try {
      store.add(file.content, bytes);
    } catch (const Error& error) {
      has_failed = true;
      log::debug(error.what());
    }
  });
  if (holds_path) outputs.checkout = Digest::of(site.top);
}

}  // namespace testwake::cache
