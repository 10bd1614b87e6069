// How the disk differs from recorded outputs, and whether a restore may mend that.
#include <fmt/format.h>
#include <sys/stat.h>

#include "testwake/base/codec.hpp"
#include "testwake/cache/restore.hpp"

namespace testwake::cache {
namespace {

bool is_same(const OutputFile& one, const OutputFile& other) {
  return one.kind == other.kind && one.content == other.content &&
         (one.kind != OutputFile::Kind::File || ((one.mode ^ other.mode) & S_IXUSR) == 0);
}

bool is_in(const std::vector<RepoPath>& sorted, const RepoPath& file) {
  return std::binary_search(sorted.begin(), sorted.end(), file);
}

class Comparison {
 public:
  Comparison(const Site& site, const Outputs& outputs, const Ledger& own, const AllLedgers& all)
      : site_(site), outputs_(outputs), own_(own), all_(all) {}

  RestoreSteps run(bool with_files) && {
    if (!outputs_.checkout.empty() && outputs_.checkout != Digest::of(site_.top))
      return {"they hold the path of another checkout"};
    for (const auto& [name, value] : outputs_.variables) {
      if (Digest::of(site_.variables.get(name)) != value)
        return {fmt::format("they hold another value of {}", name)};
    }
    if (with_files) {
      for (const auto& file : outputs_.files) compare(file);
      find_stale_files();
      for (const auto& folder : outputs_.folders) find_unknown_files(folder);
    }
    for (const auto& file : outputs_.removed) {
      if (!steps_.removals.contains(file) && files::link_stamp(on_disk(file)))
        refuse(fmt::format("it removes {}, which is there again", file));
    }
    compare_state();
    if (outputs_.partial && !steps_.empty())
      refuse("it built on an earlier run's files, so a clean run may give others");
    return steps_.refusal.empty() ? std::move(steps_) : RestoreSteps{std::move(steps_.refusal)};
  }

 private:
  std::string on_disk(const std::string& file) const { return path::join(site_.root, file); }

  void refuse(std::string cause) {
    if (steps_.refusal.empty()) steps_.refusal = std::move(cause);
  }

  bool is_output(const RepoPath& file) const {
    const auto found = std::partition_point(outputs_.files.begin(), outputs_.files.end(),
                                            [&](const auto& each) { return each.path < file; });
    return found != outputs_.files.end() && found->path == file;
  }

  void compare(const OutputFile& wanted) {
    if (!steps_.refusal.empty()) return;
    // A whole folder is often missing.
    if (const auto folder = path::parent(wanted.path); folder != folder_) {
      folder_ = folder;
      is_folder_missing_ = !folder.empty() && !files::link_stamp(on_disk(folder_));
    }
    const auto stamp = is_folder_missing_ ? std::nullopt : files::link_stamp(on_disk(wanted.path));
    const auto there = stamp ? site_.look_at(wanted.path) : std::nullopt;
    if (there && is_same(*there, wanted)) return;
    if (!site_.is_ignored(wanted.path, wanted.kind == OutputFile::Kind::EmptyFolder))
      return refuse(fmt::format("git does not ignore {}", wanted.path));
    steps_.writes.push_back(&wanted);
    if (!stamp) return;
    const MadeFile made{wanted.path, MadeFile::Kind::Output, there ? there->content : Digest()};
    if (made.state.empty() ||
        (made.state != wanted.content && !own_.has(made) && !all_().has(made)))
      return refuse(fmt::format("{} is not as any recorded run left it", wanted.path));
    if (site_.has_other_names(wanted.path))
      return refuse(fmt::format("{} has another hard link", wanted.path));
    steps_.removals.emplace(wanted.path, *stamp);
  }

  // What another run of the action made, and this one did not.
  void find_stale_files() {
    const std::string* looked_at = nullptr;
    for (const auto& [file, kind, state] : own_.files()) {
      if (kind != MadeFile::Kind::Output || (looked_at != nullptr && *looked_at == file)) continue;
      looked_at = &file;
      if (!steps_.refusal.empty() || is_output(file) || is_in(outputs_.unrelated_files, file))
        continue;
      const auto stamp = files::link_stamp(on_disk(file));
      const auto there = stamp ? site_.look_at(file) : std::nullopt;
      if (!there || !own_.has({file, kind, there->content})) continue;
      // Another action may have taken the file over.
      if (site_.is_ignored(file, false) && all_().count({file, kind, there->content}) <= 1)
        steps_.removals.emplace(file, *stamp);
    }
  }

  // The action may empty such a folder first. Only a run can tell whether a file there would stay.
  void find_unknown_files(const RepoPath& folder) {
    for (const auto& name : files::names_in(on_disk(folder))) {
      const RepoPath file = path::join(folder, name);
      if (is_output(file) || is_in(outputs_.folders, file) ||
          is_in(outputs_.unrelated_files, file) || steps_.removals.contains(file) ||
          is_restore_draft(name)) {
        continue;
      }
      if (!own_.has_output_within(file)) {
        if (all_().has_output_within(file)) continue;
      } else if (S_ISDIR(files::link_stamp(on_disk(file)).value_or(FileStamp{}).mode)) {
        find_unknown_files(file);
        continue;
      }
      return refuse(fmt::format("no recorded run made {}", file));
    }
  }

  // A tool that finds its own cache believes it about the outputs beside it. So a restore is done
  // only where that cache is as the recorded run left it, or is gone.
  void compare_state() {
    for (const auto& [file, state, is_cache] : outputs_.state) {
      const Digest now = site_.state_of(file);
      if (now == state || (is_cache && !outputs_.partial && (now.empty() || steps_.empty())))
        continue;
      return refuse(fmt::format("{}, which only its tool may write, has changed", file));
    }
    for (const auto& made : own_.files()) {
      if (made.kind != MadeFile::Kind::State) continue;
      const auto known =
          std::partition_point(outputs_.state.begin(), outputs_.state.end(),
                               [&](const auto& each) { return each.path < made.path; });
      if ((known == outputs_.state.end() || known->path != made.path) &&
          !site_.state_of(made.path).empty()) {
        return refuse(fmt::format("another run has written {}", made.path));
      }
    }
  }

  const Site& site_;
  const Outputs& outputs_;
  const Ledger& own_;
  const AllLedgers& all_;
  RestoreSteps steps_;
  // That of the last file.
  RepoPath folder_;
  bool is_folder_missing_ = false;
};

}  // namespace

std::optional<OutputFile> Site::look_at(const RepoPath& file) const {
  const std::string on_disk = path::join(root, file);
  const auto stamp = files::link_stamp(on_disk);
  if (!stamp) return std::nullopt;
  if (S_ISDIR(stamp->mode)) return OutputFile{file, OutputFile::Kind::EmptyFolder};
  if (S_ISREG(stamp->mode))
    return OutputFile{file, OutputFile::Kind::File, stamp->mode & 0777U, stamp->size,
                      digests.of(on_disk)};
  auto target = files::link_target(on_disk);
  if (!target) return std::nullopt;
  return OutputFile{file, OutputFile::Kind::Symlink, 0, 0, Digest::of(*target), std::move(*target)};
}

Digest Site::state_of(const std::string& file) const {
  const auto stamp = files::link_stamp(path::join(root, file));
  return stamp ? digest_of_stamp(*stamp) : Digest();
}

bool Site::has_other_names(const RepoPath& file) const {
  struct stat status {};
  return lstat(path::join(root, file).c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_nlink > 1;
}

bool Site::is_ignored(const RepoPath& file, bool is_folder) const {
  return !tree.has_file(file) && !tree.has_folder(file) &&
         tree.is_git_ignored(is_folder ? path::any_file_in(file) : file);
}

// Anyone's new file changes a folder's stamp.
Digest digest_of_stamp(const FileStamp& stamp) {
  Encoder out("stamp");
  return Digest::of(std::move(out.stamp(S_ISDIR(stamp.mode) ? FileStamp{} : stamp)).seal());
}

RestoreSteps steps_to_restore(const Site& site, const OutputStore& store, const ActionId& action,
                              const Outputs& outputs, const AllLedgers& all) {
  // Stamps are taken first, so that a write during the comparison is not remembered as checked.
  const auto token = CheckedOutputs::token_of(site.root, outputs, store.ledger_stamp(action));
  if (token && site.checked.has(*token)) return Comparison(site, outputs, Ledger(), all).run(false);
  RestoreSteps steps = Comparison(site, outputs, *store.ledger(action), all).run(true);
  if (token && steps.refusal.empty() && steps.empty()) site.checked.add(*token);
  return steps;
}

}  // namespace testwake::cache
