#include "testwake/cache/restore.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <set>

#include "testwake/base/error.hpp"
#include "testwake/base/leftovers.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/platform.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kDraftPrefix = ".testwake-draft-";

[[noreturn]] void fail_to_restore(std::string_view file) {
  throw Error(fmt::format("cannot write {}: {}", file, std::strerror(errno)));
}

// A step at a time and through no symlink, so that what is written stays below the root.
Descriptor open_folder(int root, std::string_view folder, bool makes) {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Descriptor opened(openat(root, ".", kFlags));
  for (const auto step : text::split(folder, '/')) {
    const std::string name(step);
    Descriptor next(openat(opened.get(), name.c_str(), kFlags));
    if (!next && errno == ENOENT && makes) {
      mkdirat(opened.get(), name.c_str(), 0777);
      next = Descriptor(openat(opened.get(), name.c_str(), kFlags));
    }
    if (!next) fail_to_restore(folder);
    opened = std::move(next);
  }
  return opened;
}

// Files come in path order, so the last folder is most often the next one too.
class FolderCursor {
 public:
  explicit FolderCursor(int root) : root_(root) {}

  int holding(std::string_view file, bool makes = false) {
    if (!opened_ || folder_ != path::parent(file)) {
      opened_ = open_folder(root_, path::parent(file), makes);
      folder_ = path::parent(file);
    }
    return opened_.get();
  }

 private:
  int root_;
  std::string folder_;
  Descriptor opened_;
};

class Restorer {
 public:
  Restorer(const Site& site, const OutputStore& store, const RestoreSteps& steps)
      : site_(site), store_(store), steps_(steps), root_(files::open_to_read(site.root)) {
    static std::atomic<unsigned> serial = 0;
    drafts_ = fmt::format("{}{}-{}-", kDraftPrefix, getpid(), serial++);
  }

  void run() const {
    try {
      write_drafts();
      // All go before any comes, so that a kill leaves files missing and never a mix of two runs.
      remove_old_files();
      put_drafts_in_place();
    } catch (const Error&) {
      remove_drafts();
      throw;
    }
    remove_emptied_folders();
  }

 private:
  std::string draft_of(size_t write) const { return drafts_ + std::to_string(write); }

  void write_drafts() const {
    constexpr size_t kFilesForAThread = 64;
    const size_t count = steps_.writes.size();
    parallel_for((count + kFilesForAThread - 1) / kFilesForAThread, [&](size_t part) {
      FolderCursor cursor(root_.get());
      for (size_t at = part * kFilesForAThread; at < std::min(count, (part + 1) * kFilesForAThread);
           ++at) {
        write_draft(cursor.holding(steps_.writes[at]->path, true), at);
      }
    });
  }

  void write_draft(int folder, size_t at) const {
    const OutputFile& file = *steps_.writes[at];
    const std::string draft = draft_of(at);
    if (file.kind != OutputFile::Kind::File) {
      const int failed = file.kind == OutputFile::Kind::Symlink
                             ? symlinkat(file.target.c_str(), folder, draft.c_str())
                             : mkdirat(folder, draft.c_str(), 0777);
      if (failed != 0) fail_to_restore(file.path);
      return;
    }
    Descriptor made(
        openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file.mode));
    if (!made) fail_to_restore(file.path);
    store_.read(file)([&](std::string_view chunk) {
      if (!files::write_all(made.get(), chunk)) fail_to_restore(file.path);
    });
    if (close(made.release()) != 0) fail_to_restore(file.path);
  }

  // Writing the drafts may have taken long enough for someone to save a file.
  void remove_old_files() const {
    for (const auto& [file, stamp] : steps_.removals) {
      if (files::link_stamp(path::join(site_.root, file)) != stamp)
        throw Error(fmt::format("{} changed during the restore", file));
    }
    FolderCursor cursor(root_.get());
    for (const auto& [file, stamp] : steps_.removals) {
      if (unlinkat(cursor.holding(file), std::string(path::name(file)).c_str(), 0) != 0)
        fail_to_restore(file);
    }
  }

  void put_drafts_in_place() const {
    FolderCursor cursor(root_.get());
    for (size_t at = 0; at < steps_.writes.size(); ++at) {
      const RepoPath& file = steps_.writes[at]->path;
      const int folder = cursor.holding(file);
      const std::string name(path::name(file));
      if (!platform::rename_unless_taken(folder, draft_of(at), name)) fail_to_restore(file);
    }
  }

  void remove_drafts() const {
    FolderCursor cursor(root_.get());
    for (size_t at = 0; at < steps_.writes.size(); ++at) {
      const OutputFile& file = *steps_.writes[at];
      try {
        unlinkat(cursor.holding(file.path), draft_of(at).c_str(),
                 file.kind == OutputFile::Kind::EmptyFolder ? AT_REMOVEDIR : 0);
      } catch (const Error&) {
        // Its folder could not be made, so neither was the draft.
        continue;
      }
    }
  }

  // A folder that is not empty stays, since rmdir refuses it.
  void remove_emptied_folders() const {
    std::set<std::string_view, std::greater<>> folders;
    for (const auto& [file, stamp] : steps_.removals) {
      for (const auto folder : path::ancestors(file)) folders.insert(folder);
    }
    for (const OutputFile* file : steps_.writes) folders.erase(file->path);
    for (const auto folder : folders) {
      if (folder.empty() || !site_.is_ignored(RepoPath(folder), true)) continue;
      unlinkat(open_folder(root_.get(), path::parent(folder), false).get(),
               std::string(path::name(folder)).c_str(), AT_REMOVEDIR);
    }
  }

  const Site& site_;
  const OutputStore& store_;
  const RestoreSteps& steps_;
  Descriptor root_;
  std::string drafts_;
};

// Their writer has gone, or has been silent for minutes.
void remove_abandoned_drafts(const Site& site, const RestoreSteps& steps) {
  std::set<std::string_view> folders;
  for (const OutputFile* file : steps.writes) folders.insert(path::parent(file->path));
  for (const auto folder : folders) {
    const std::string on_disk = path::join(site.root, folder);
    for (const auto& name : files::names_in(on_disk)) {
      if (!is_restore_draft(name)) continue;
      const std::string draft = path::join(on_disk, name);
      const auto writer = std::strtol(name.c_str() + kDraftPrefix.size(), nullptr, 10);
      const bool has_gone =
          writer > 0 && kill(static_cast<pid_t>(writer), 0) != 0 && errno == ESRCH;
      if (has_gone || leftovers::is_abandoned(files::link_stamp(draft).value_or(FileStamp{})))
        std::remove(draft.c_str());
    }
  }
}

}  // namespace

bool is_restore_draft(std::string_view name) { return name.starts_with(kDraftPrefix); }

void restore(const Site& site, const OutputStore& store, const RestoreSteps& steps) {
  if (!steps.refusal.empty()) throw Error(steps.refusal);
  remove_abandoned_drafts(site, steps);
  Restorer(site, store, steps).run();
}

}  // namespace testwake::cache
