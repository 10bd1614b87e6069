#include "disk_scan.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <condition_variable>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::git {
namespace {

using Standing = FolderRecord::Standing;

// What a folder inherits from those above it.
struct Scope {
  IgnoreRules::Chain rules;
  const Repository* repository = nullptr;
  // The length of that repository's folder with its slash.
  size_t repository_depth = 0;
  // The folder is ignored, and is entered only for the tracked files in it.
  bool ignored = false;
};

struct Folder {
  std::string path;
  Scope scope;
  DiskFolder* found = nullptr;
  // As an earlier listing has it, in a rescan.
  const DiskFolder* before = nullptr;
};

// A folder's name ends with a slash, which sorts whole paths by their bytes. Nothing on an error.
std::optional<Strings> read_names(DIR* handle) {
  Strings names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(handle);
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    bool is_folder = entry->d_type == DT_DIR;
    if (struct stat status{}; entry->d_type == DT_UNKNOWN) {
      is_folder = fstatat(dirfd(handle), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                  S_ISDIR(status.st_mode);
    }
    names.emplace_back(name).append(is_folder ? "/" : "");
  }
  if (errno != 0) return std::nullopt;
  std::sort(names.begin(), names.end());
  return names;
}

// One that is too large stops the run: without its `!` lines, inputs would be hidden.
std::string read_ignore_file(const std::string& file) {
  if (const auto stamp = files::stamp(file)) check_size(file, stamp->size, kLargestScriptFile);
  return files::read(file).value_or("");
}

IgnoreRules::Chain standing_rules(const Repository& repository, const std::string& folder) {
  const std::string user_file = repository.user_file("core.excludesFile", "ignore");
  IgnoreRules::Chain rules;
  for (const auto& file : {user_file, repository.location().common_folder + "/info/exclude"}) {
    rules = IgnoreRules::add(rules, folder, read_ignore_file(file));
  }
  return rules;
}

bool is_tracked(const Scope& scope, std::string_view path, bool is_folder) {
  if (scope.repository == nullptr) return false;
  const Listing& index = scope.repository->index();
  path.remove_prefix(scope.repository_depth);
  return index.find(path) || (is_folder && index.has_folder(path));
}

class Scanner {
 public:
  Scanner(const Checkout& checkout, const std::vector<std::string_view>& earlier,
          const ScanClock& clock, FolderVisit visit = nullptr)
      : checkout_(checkout),
        clock_(clock),
        visit_(std::move(visit)),
        top_(open(checkout.top.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
        stamping_device_(files::device_that_stamps_folders(top_.get())) {
    earlier_.reserve(earlier.size());
    for (const auto bytes : earlier) {
      if (const FolderRecord record(bytes); record.has_path())
        earlier_.emplace(record.path(), bytes);
    }
  }

  DiskListing run_again(const DiskListing& before, const FolderTest& may_differ) && {
    before_ = &before;
    may_differ_ = &may_differ;
    listing_.storage = before.storage;
    return std::move(*this).run();
  }

  DiskListing run() && {
    Folder& top = waiting_.emplace_back(Folder{.found = &listing_.folders.emplace_back()});
    if (checkout_.repository) enter_repository(top, checkout_.repository);
    if (before_ != nullptr) top.before = &before_->folders.front();
    parallel_for(before_ != nullptr ? 1 : usable_cores(), [&](size_t) { work(); });
    if (failure_) std::rethrow_exception(failure_);
    return std::move(listing_);
  }

 private:
  struct Yield {
    std::vector<Folder> folders;
    size_t file_count = 0;
  };

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return !waiting_.empty() || busy_ == 0; });
      if (waiting_.empty()) return;
      Folder folder = std::move(waiting_.back());
      waiting_.pop_back();
      ++busy_;
      lock.unlock();
      std::exception_ptr failure;
      Yield yield;
      try {
        yield = stands(folder) ? take_over(folder) : read_folder(folder);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure) failure_ = failure;
      listing_.file_count += folder.found->file_count = yield.file_count;
      folder.found->ignored = folder.scope.ignored;
      for (auto& inner : yield.folders) {
        inner.found = folder.found->folders.emplace_back(&listing_.folders.emplace_back());
        waiting_.push_back(std::move(inner));
      }
      if (--busy_ == 0 || !yield.folders.empty()) changed_.notify_all();
    }
  }

  // A folder that could not be read has no record, not even of its path.
  bool stands(const Folder& folder) const {
    const auto is_known = [](const DiskFolder* each) { return !each->record.bytes().empty(); };
    return folder.before != nullptr && is_known(folder.before) && !(*may_differ_)(folder.path) &&
           std::all_of(folder.before->folders.begin(), folder.before->folders.end(), is_known);
  }

  Yield take_over(Folder& folder) {
    folder.found->record = folder.before->record;
    const FolderRecord::Head head = folder.found->record.head();
    if (const auto nested =
            head.has_git ? before_->repositories.find(folder.path) : before_->repositories.end();
        nested != before_->repositories.end()) {
      enter_repository(folder, nested->second);
    }
    if (const auto rules = head.has_ignore_file ? before_->ignore_rules.find(folder.path)
                                                : before_->ignore_rules.end();
        rules != before_->ignore_rules.end()) {
      listing_.ignore_rules[folder.path] = folder.scope.rules = rules->second;
    }
    Yield yield{.file_count = folder.before->file_count};
    yield.folders.reserve(folder.before->folders.size());
    for (const DiskFolder* inner : folder.before->folders) {
      yield.folders.push_back({std::string(inner->record.path()), folder.scope, nullptr, inner});
      yield.folders.back().scope.ignored = inner->ignored;
    }
    return yield;
  }

  static void pair_with_earlier(const DiskFolder& before, std::vector<Folder>& folders) {
    std::unordered_map<std::string_view, const DiskFolder*> known;
    for (const DiskFolder* each : before.folders) {
      if (!each->record.bytes().empty()) known.emplace(each->record.path(), each);
    }
    for (auto& folder : folders) {
      if (const auto found = known.find(folder.path); found != known.end())
        folder.before = found->second;
    }
  }

  Yield read_folder(Folder& folder) {
    const Descriptor opened(openat(top_.get(), folder.path.empty() ? "." : folder.path.c_str(),
                                   O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW));
    FolderRecord& record = folder.found->record;
    if (!opened || !find_names(opened.get(), folder, record)) {
      report_unreadable(folder);
      return {};
    }
    FolderRecord::Head head = record.head();
    if (!folder.path.empty() && head.has_git) enter_nested_repository(folder);
    if (head.has_ignore_file) add_ignore_file(folder);
    const std::uint64_t rules = IgnoreRules::hash_of(folder.scope.rules);
    const bool rules_changed = std::exchange(head.rules, rules) != rules;
    if (rules_changed) record.set(head);

    Yield yield;
    for (std::uint32_t at = 0; at < head.item_count; ++at) {
      FolderRecord::Item item = record.item(at);
      const auto path = record.path_of(item);
      if (rules_changed)
        item.matched = IgnoreRules::ignores(folder.scope.rules, path, item.is_folder);
      if (look_at(folder, opened.get(), path, item) || rules_changed) record.set(at, item);
      if (item.standing != Standing::Listed) continue;
      if (item.is_folder) {
        yield.folders.push_back({std::string(path), folder.scope});
        yield.folders.back().scope.ignored = is_matched(folder.scope, path, item);
        continue;
      }
      ++yield.file_count;
      if (item.id.empty()) folder.found->unidentified.push_back(at);
    }
    if (visit_ && !folder.found->unidentified.empty()) visit_(*folder.found, opened);
    if (folder.before != nullptr) pair_with_earlier(*folder.before, yield.folders);
    return yield;
  }

  FolderRecord earlier_record(const Folder& folder) const {
    if (folder.before != nullptr && !folder.before->record.bytes().empty())
      return folder.before->record.copy();
    const auto known = earlier_.find(folder.path);
    FolderRecord stored(known == earlier_.end() ? std::string_view() : known->second);
    return stored.is_sound() ? stored : FolderRecord();
  }

  // A folder whose stamp is as it was has the names that it had.
  bool find_names(int opened, const Folder& folder, FolderRecord& record) const {
    struct stat status {};
    if (fstat(opened, &status) != 0) return false;
    const FileStamp stamp = FileStamp::of(status);
    const bool is_telling = status.st_dev == stamping_device_;
    FolderRecord earlier = earlier_record(folder);
    const bool is_known = !earlier.bytes().empty();
    if (is_known && is_telling && earlier.head().stamp == stamp) {
      record = std::move(earlier);
      return true;
    }
    const bool settled = is_telling && stamp.settled_at(clock_());
    const std::unique_ptr<DIR, int (*)(DIR*)> handle(fdopendir(fcntl(opened, F_DUPFD_CLOEXEC, 0)),
                                                     closedir);
    const auto names = handle ? read_names(handle.get()) : std::nullopt;
    if (!names) return false;
    record = FolderRecord(folder.path, *names, is_known ? &earlier : nullptr);
    FolderRecord::Head head = record.head();
    if (settled) head.stamp = stamp;
    record.set(head);
    return true;
  }

  bool is_matched(const Scope& scope, std::string_view path, const FolderRecord::Item& item) const {
    return item.matched || scope.ignored || contains(checkout_.own_output, path);
  }

  // Brings the item up to date, and says whether that changed it.
  bool look_at(const Folder& folder, int opened, std::string_view path,
               FolderRecord::Item& item) const {
    const auto name = path.substr(folder.path.empty() ? 0 : folder.path.size() + 1);
    Standing standing = name == ".git" ? Standing::LeftOut : Standing::Listed;
    if (standing == Standing::Listed && is_matched(folder.scope, path, item) &&
        !is_tracked(folder.scope, path, item.is_folder)) {
      const bool is_env_file =
          !item.is_folder && name.starts_with(".env") && !contains(checkout_.own_output, path);
      standing = is_env_file ? Standing::IgnoredEnvFile : Standing::LeftOut;
    }
    struct stat status;
    const bool is_file = standing != Standing::LeftOut && !item.is_folder;
    if (is_file && (fstatat(opened, name.data(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
                    (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)))) {
      standing = Standing::LeftOut;
    } else if (is_file && (item.stamp != FileStamp::of(status) ||
                           (!item.settled && standing == Standing::Listed))) {
      item = {FileStamp::of(status), item.path_start, item.path_size, {}, false,
              item.matched,          false,           standing};
      return true;
    }
    return std::exchange(item.standing, standing) != standing;
  }

  void report_unreadable(const Folder& folder) const {
    const int cause = errno;
    if (cause == ENOENT || cause == ENOTDIR) return;
    const auto message = fmt::format("cannot read the folder {}: {}",
                                     path::join(checkout_.top, folder.path), std::strerror(cause));
    // Tests cannot read a forbidden folder either. Any other cause would hide real inputs.
    if (cause != EACCES) throw Error(message);
    log::warn(message);
  }

  void add_ignore_file(Folder& folder) {
    const auto file = path::join(path::join(checkout_.top, folder.path), ".gitignore");
    // git does not follow a .gitignore that is a symlink.
    if (files::link_target(file)) return;
    folder.scope.rules = IgnoreRules::add(folder.scope.rules, folder.path, read_ignore_file(file));
    const std::lock_guard lock(mutex_);
    listing_.ignore_rules[folder.path] = folder.scope.rules;
  }

  void enter_nested_repository(Folder& folder) {
    const Scope& scope = folder.scope;
    const auto location = Location::at(path::join(checkout_.top, folder.path));
    if (!location || scope.repository == nullptr ||
        scope.repository->index().has_folder(folder.path.substr(scope.repository_depth))) {
      return;
    }
    try {
      auto nested = std::make_shared<Repository>(*location, scope.repository->environment());
      nested->index();
      enter_repository(folder, nested);
    } catch (const Error& error) {
      log::warn(fmt::format("{} counts as plain files: {}", folder.path, error.what()));
      folder.scope = {};
    }
  }

  void enter_repository(Folder& folder, const std::shared_ptr<const Repository>& repository) {
    folder.scope = {standing_rules(*repository, folder.path), repository.get(),
                    folder.path.empty() ? 0 : folder.path.size() + 1};
    const std::lock_guard lock(mutex_);
    listing_.repositories[folder.path] = repository;
    listing_.ignore_rules[folder.path] = folder.scope.rules;
  }

  const Checkout& checkout_;
  const ScanClock& clock_;
  FolderVisit visit_;
  Descriptor top_;
  std::optional<std::uint64_t> stamping_device_;
  std::unordered_map<std::string_view, std::string_view> earlier_;
  const DiskListing* before_ = nullptr;
  const FolderTest* may_differ_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Folder> waiting_;
  size_t busy_ = 0;
  std::exception_ptr failure_;
  DiskListing listing_;
};

}  // namespace

bool DiskListing::ignores(std::string_view path) const {
  IgnoreRules::Chain rules;
  for (auto above = path::ancestors(path); !above.empty(); above.pop_back()) {
    const auto folder = above.back();
    if (!folder.empty() && IgnoreRules::ignores(rules, folder, true)) return true;
    if (const auto own = ignore_rules.find(folder); own != ignore_rules.end()) rules = own->second;
  }
  return IgnoreRules::ignores(rules, path, false);
}

DiskListing scan_disk(const Checkout& checkout, const std::vector<std::string_view>& earlier,
                      const ScanClock& clock, const FolderVisit& visit) {
  return Scanner(checkout, earlier, clock, visit).run();
}

DiskListing rescan_disk(const Checkout& checkout, const DiskListing& earlier,
                        const FolderTest& may_differ, const ScanClock& clock) {
  return Scanner(checkout, {}, clock).run_again(earlier, may_differ);
}

}  // namespace testwake::git
