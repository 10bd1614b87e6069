#include "testwake/cache/capture.hpp"

#include <sys/stat.h>

#include "testwake/base/glob.hpp"
#include "testwake/fingerprint/unlisted_files.hpp"

namespace testwake::cache {
namespace {

bool was_read(const TracedPath& traced) {
  return std::any_of(traced.uses.begin(), traced.uses.end(),
                     [](const Use& use) { return use.way == Use::Way::Read; });
}

bool was_a_file(const std::optional<FileStamp>& stamp) { return stamp && S_ISREG(stamp->mode); }

// Nothing if there are more than can be listed.
std::optional<std::map<RepoPath, FileStamp>> files_matching(const Site& site,
                                                            const Strings& globs) {
  const GlobSet wanted(globs);
  std::map<RepoPath, FileStamp> matches;
  for (const auto& glob : globs) {
    if (glob.starts_with('!')) continue;
    const auto found =
        fingerprint::unlisted_files(site.root, site.tree, glob, Glob::has_wildcard(glob));
    if (!found) return std::nullopt;
    for (const auto& file : *found) {
      if (wanted.matches(file.path) && !is_restore_draft(path::name(file.path)))
        matches.emplace(file.path, file.stamp);
    }
  }
  return matches;
}

Digest digest_of(const Outputs& outputs) {
  Hasher hasher;
  for (const auto& file : outputs.files) hasher.field(file.path).field(file.content.raw());
  for (const auto& each : outputs.state) {
    if (!each.is_cache) hasher.field(each.path).field(each.state.raw());
  }
  return hasher.finish();
}

}  // namespace

class OutputFinder {
 public:
  explicit OutputFinder(const Capture& before)
      : site_(before.site_),
        ledgers_(before.ledgers_),
        known_(before.known_),
        declared_(before.declared_),
        action_(before.action_) {}

  Captured run(Trace& trace) && {
    for (auto& [from_top, traced] : trace.paths)
      add_traced(path::relative(from_top, site_.tree.prefix()), traced);
    for (const auto& [file, state] : trace.state)
      add_state(path::within(file, site_.top) ? path::relative(file, site_.root) : file, state);
    if (action_.outputs) add_declared(*action_.outputs, trace.incomplete.empty());
    if (!action_.is_test() && is_incremental_) add_kept();

    const auto traced_at = [&](const RepoPath& file) -> TracedPath& {
      return trace.paths[path::join(site_.tree.prefix(), file)];
    };
    for (auto& [file, output] : files_) {
      traced_at(file).written = true;
      found_.outputs.files.push_back(std::move(output));
    }
    // A replay does not write the one kind again, and the other is another action's output.
    for (const auto* reads : {&found_.written_back, &products_read_}) {
      for (const auto& file : *reads) {
        traced_at(file).first_seen = files::link_stamp(on_disk(file));
        traced_at(file).uses.insert({Use::Way::Read});
      }
    }
    list_what_was_made();
    if (action_.is_test()) {
      keep_only_reports();
    } else {
      describe_surroundings(trace);
      forget_looks_at_own_folders(trace);
      found_.outputs.digest = digest_of(found_.outputs);
    }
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
    has_unknown_origin_ |= !action_.is_test();
    return !action_.is_test();
  }

  void add_traced(const RepoPath& file, const TracedPath& traced) {
    if (!traced.written) {
      // An incremental build looks at an output, and leaves it if it is up to date.
      is_incremental_ |= !traced.uses.empty() && known_.contains(file);
      return;
    }
    const bool was_used = traced.appended ? files::link_stamp(on_disk(file)).has_value()
                                          : was_a_file(traced.first_seen) && was_read(traced);
    if (was_used && !site_.tree.has_file(file)) {
      if (!note_earlier_content_used(file)) return;
      found_.outputs.partial |= traced.appended && !action_.is_test();
    }
    add_written(file, traced.moved_in);
  }

  // That an earlier run made a file does not show that a clean run on these inputs would. And the
  // tool may believe in one that has since been edited or removed.
  void add_kept() {
    for (const auto& ledger : ledgers_) {
      for (const auto& [file, kind, state] : ledger->files()) {
        if (kind != MadeFile::Kind::Output || files_.contains(file)) continue;
        found_.outputs.partial = true;
        if (known_.contains(file) && files::link_stamp(on_disk(file))) add_written(file, false);
      }
    }
  }

  void add_written(const RepoPath& file, bool with_content) {
    if (const FileEntry* entry = site_.tree.find(file)) {
      if (!is_as_listed(site_.root, *entry)) found_.changed_source = file;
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
    } else if (path::leaves_root(file) || text::has('/' + file + '/', "/.git/") ||
               site_.has_other_names(file)) {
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
      if (!state.written && !known_.contains(file)) {
        if (state.read && !action_.is_test()) products_read_.push_back(file);
        return;
      }
      const bool was_used = state.read && was_a_file(state.first_seen);
      builds_on_products_ |= was_used;
      if (was_used && !note_earlier_content_used(file)) return;
      if (state.written) add_written(file, true);
      return;
    }
    const auto now = files::link_stamp(on_disk(file));
    const bool is_cache = state.kind == ToolState::Cache;
    if (is_cache && state.read && was_a_file(state.first_seen)) {
      is_incremental_ = true;
      has_unknown_origin_ |=
          !is_in_a_ledger({file, MadeFile::Kind::Cache, digest_of_stamp(*state.first_seen)});
    }
    if (!now) {
      if (state.written && !is_cache) note_removed(file);
    } else if (!S_ISDIR(now->mode) && (state.written || state.read || !is_cache)) {
      pin(file, is_cache ? MadeFile::Kind::Cache : MadeFile::Kind::State, state.written);
    }
  }

  void pin(const std::string& file, MadeFile::Kind kind, bool written) {
    if (action_.is_test()) return;
    const Digest state = site_.state_of(file);
    state_.insert_or_assign(file, StateFile{file, state, kind == MadeFile::Kind::Cache});
    if (written) found_.made.push_back({file, kind, state});
  }

  // What the run did not touch may be a person's. Without a trace, it may also have been kept.
  void add_declared(const Strings& globs, bool is_traced) {
    const auto matches = files_matching(site_, globs);
    if (!matches) found_.changed_source = globs.front();
    for (const auto& [file, stamp] : matches.value_or(std::map<RepoPath, FileStamp>())) {
      const auto before = declared_.find(file);
      if (before == declared_.end() || before->second != stamp) {
        state_.erase(file);
        std::erase_if(found_.made,
                      [&, name = &file](const auto& made) { return made.path == *name; });
        add_written(file, false);
      } else if (!is_traced) {
        found_.outputs.partial = true;
        is_incremental_ = true;
      }
    }
  }

  // A test that compiles on top of a compiler's earlier state must not get half of that back. And
  // it may make a file only if it is missing, and read it from then on.
  void keep_only_reports() {
    if (builds_on_products_) found_.outputs.files.clear();
    for (const auto& file : known_) {
      if (!files_.contains(file)) found_.outputs.unrelated_files.push_back(file);
    }
  }

  // What a hit has to find as it is now, besides the files.
  void describe_surroundings(const Trace& trace) {
    Outputs& outputs = found_.outputs;
    outputs.partial |= has_unknown_origin_;
    if (outputs.partial) outputs.checkout = Digest::of(site_.top);
    for (const auto& file : trace.scratch_writes) {
      if (files::is_file(file)) outputs.scratch.push_back(file);
    }
    for (const auto& ledger : ledgers_) {
      for (const auto& made : ledger->files()) {
        if (made.kind == MadeFile::Kind::State && files::link_stamp(on_disk(made.path)))
          pin(made.path, made.kind, false);
      }
    }
    for (auto& [file, state] : state_) {
      if (!state.is_cache) outputs.checkout = Digest::of(site_.top);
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
          outputs.unrelated_files.push_back(file);
      }
    }
    sort_unique(outputs.unrelated_files);
    outputs.folders.assign(folders.begin(), folders.end());
  }

  // What is in these is checked with the outputs. As reads, they would make each key depend on the
  // run before.
  void forget_looks_at_own_folders(Trace& trace) const {
    std::set<std::string_view> shared;
    for (const auto& file : found_.outputs.unrelated_files) shared.insert(path::parent(file));
    for (const auto& folder : found_.outputs.folders) {
      const auto traced = trace.paths.find(path::join(site_.tree.prefix(), folder));
      if (traced != trace.paths.end() && !shared.contains(folder)) traced->second.uses.clear();
    }
  }

  // What was made from files of unknown origin may hold what a person has put there.
  void list_what_was_made() {
    if (has_unknown_origin_) {
      std::erase_if(found_.made,
                    [](const auto& made) { return made.kind != MadeFile::Kind::State; });
      return;
    }
    for (auto& made : made_files(found_.outputs)) found_.made.push_back(std::move(made));
  }

  const Site& site_;
  const std::vector<std::shared_ptr<const Ledger>>& ledgers_;
  const std::set<RepoPath>& known_;
  const std::map<RepoPath, FileStamp>& declared_;
  const Action& action_;
  std::map<RepoPath, OutputFile> files_;
  std::map<std::string, StateFile> state_;
  std::set<std::string> removed_;
  std::vector<RepoPath> products_read_;
  bool builds_on_products_ = false;
  // It used a file of its own that no recorded run made.
  bool has_unknown_origin_ = false;
  // It read what an earlier run left, and so may have kept outputs without a look at them.
  bool is_incremental_ = false;
  Captured found_;
};

bool is_as_listed(const std::string& root, const FileEntry& entry) {
  const std::string file = path::join(root, entry.path);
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

Capture::Capture(const Site& site, const Action& action,
                 std::vector<std::shared_ptr<const Ledger>> ledgers)
    : site_(site), action_(action), ledgers_(std::move(ledgers)) {
  if (action.outputs) declared_ = files_matching(site, *action.outputs).value_or(declared_);
  for (const auto& ledger : ledgers_) {
    std::optional<OutputFile> there;
    for (const auto& [file, kind, state] : ledger->files()) {
      if (kind != MadeFile::Kind::Output) continue;
      if (!there || there->path != file) there = site.look_at(file).value_or(OutputFile{file});
      if (there->content == state) known_.insert(file);
    }
  }
}

Captured Capture::after(Trace& trace) const { return OutputFinder(*this).run(trace); }

}  // namespace testwake::cache
