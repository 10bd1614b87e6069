#include <git2.h>

#include <climits>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "backend.hpp"
#include "testwake/base/error.hpp"

// A self-contained build links this in place of libgit2's set-up of TLS and SSH.
extern "C" int testwake_skip_transport() { return 0; }

namespace testwake::git {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

void check(int code) {
  if (code >= 0) return;
  const git_error* error = git_error_last();
  throw Error(std::string("libgit2: ") + (error != nullptr ? error->message : "unknown error"));
}

template <typename Object, typename Open, typename... Arguments>
Owned<Object> acquire(void (*release)(Object*), Open open, Arguments... arguments) {
  Object* object = nullptr;
  check(open(&object, arguments...));
  return {object, release};
}

Digest to_digest(const git_oid* id) {
  constexpr size_t kSha1Size = 20;
  return Digest::from_raw({reinterpret_cast<const char*>(id->id), kSha1Size});
}

git_oid to_oid(const Digest& digest) {
  git_oid id;
  check(git_oid_fromstr(&id, digest.hex().c_str()));
  return id;
}

Listing read_index(const std::string& file) {
  const auto loaded = acquire(git_index_free, git_index_open, file.c_str());
  ListingBuilder files;
  files.reserve(git_index_entrycount(loaded.get()));
  for (size_t at = 0; at < git_index_entrycount(loaded.get()); ++at) {
    const git_index_entry* entry = git_index_get_byindex(loaded.get(), at);
    files.add({entry->path, to_digest(&entry->id), kind_of_git_mode(entry->mode),
               (entry->flags_extended & GIT_INDEX_ENTRY_SKIP_WORKTREE) != 0});
  }
  return std::move(files).finish();
}

class LibraryBackend final : public Backend {
 public:
  explicit LibraryBackend(const Location& location)
      : repository_(acquire(git_repository_free, git_repository_open_ext, location.top.c_str(),
                            GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr)),
        settings_(acquire(git_config_free, git_repository_config_snapshot, repository_.get())) {}

  std::optional<std::string> setting(const std::string& name) override {
    git_config_entry* entry = nullptr;
    const int code = git_config_get_entry(&entry, settings_.get(), name.c_str());
    if (code == GIT_ENOTFOUND) return std::nullopt;
    check(code);
    const Owned<git_config_entry> owned(entry, git_config_entry_free);
    return entry->value != nullptr ? entry->value : "true";
  }

  // git_remote_list() would compile a pattern and read the settings again.
  Strings remotes() override {
    Strings names;
    const auto add = [](const git_config_entry* entry, void* found) {
      if (auto remote = remote_set_by(entry->name))
        static_cast<Strings*>(found)->push_back(*remote);
      return 0;
    };
    check(git_config_foreach(settings_.get(), add, &names));
    return names;
  }

  std::optional<std::string> symbolic_target(const std::string& ref) override {
    git_reference* found = nullptr;
    const int code = git_reference_lookup(&found, repository_.get(), ref.c_str());
    if (code == GIT_ENOTFOUND) return std::nullopt;
    check(code);
    const Owned<git_reference> owned(found, git_reference_free);
    const char* target = git_reference_symbolic_target(found);
    return target != nullptr ? std::optional<std::string>(target) : std::nullopt;
  }

  std::optional<Digest> commit_of(const std::string& revision) override {
    git_object* found = nullptr;
    const int code = git_revparse_single(&found, repository_.get(), revision.c_str());
    // In `main~3`, "not found" may be a parent that only git knows how to reach.
    if (code == GIT_ENOTFOUND && revision.find_first_of("~^@") == std::string::npos) {
      return std::nullopt;
    }
    check(code);
    const Owned<git_object> object(found, git_object_free);
    const auto commit = acquire(git_object_free, git_object_peel, found, GIT_OBJECT_COMMIT);
    return to_digest(git_object_id(commit.get()));
  }

  // A shallow clone's boundary looks like "no merge base", so git has the last word on that.
  std::optional<Digest> merge_base(const Digest& one, const Digest& other) override {
    const git_oid left = to_oid(one);
    const git_oid right = to_oid(other);
    git_oid base;
    check(git_merge_base(&base, repository_.get(), &left, &right));
    return to_digest(&base);
  }

  Commit commit(const Digest& digest) override {
    const git_oid id = to_oid(digest);
    const auto found = acquire(git_commit_free, git_commit_lookup, repository_.get(), &id);
    const git_oid* parent = git_commit_parent_id(found.get(), 0);
    const char* subject = git_commit_summary(found.get());
    return {digest, parent != nullptr ? std::optional(to_digest(parent)) : std::nullopt,
            subject != nullptr ? subject : ""};
  }

  Listing files_of(const Digest& commit) override {
    // A walk through history lists many commits, which have most of their folders in common.
    constexpr size_t kLargestKeptFolder = 1U << 20U;
    if (++listings_ == 4) {
      git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, kLargestKeptFolder);
      git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 1);
    }
    const git_oid id = to_oid(commit);
    const auto found = acquire(git_commit_free, git_commit_lookup, repository_.get(), &id);
    ListingBuilder files;
    add_tree(git_commit_tree_id(found.get()), "", files);
    return std::move(files).finish();
  }

  Listing index() override {
    Listing files = read_index(path::join(git_repository_path(repository_.get()), "index"));
#ifdef __GLIBC__
    // libgit2's copy was the largest thing in memory, and other threads' heaps cannot reuse it.
    malloc_trim(0);
#endif
    return files;
  }

  std::string blob(const Digest& digest) override {
    const git_oid id = to_oid(digest);
    const auto found = acquire(git_blob_free, git_blob_lookup, repository_.get(), &id);
    return {static_cast<const char*>(git_blob_rawcontent(found.get())),
            static_cast<size_t>(git_blob_rawsize(found.get()))};
  }

 private:
  void add_tree(const git_oid* id, const std::string& folder, ListingBuilder& files) {
    if (folder.size() > PATH_MAX) throw Error("a path in the commit is too long to check out");
    const auto tree = acquire(git_tree_free, git_tree_lookup, repository_.get(), id);
    for (size_t at = 0; at < git_tree_entrycount(tree.get()); ++at) {
      const git_tree_entry* entry = git_tree_entry_byindex(tree.get(), at);
      const std::string file = folder + git_tree_entry_name(entry);
      if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) {
        add_tree(git_tree_entry_id(entry), file + '/', files);
      } else {
        files.add({file, to_digest(git_tree_entry_id(entry)),
                   kind_of_git_mode(git_tree_entry_filemode(entry))});
      }
    }
  }

  Owned<git_repository> repository_;
  Owned<git_config> settings_;
  size_t listings_ = 0;
};

}  // namespace

std::unique_ptr<Backend> open_with_library(const Location& location) {
  static const int initialised = [] {
    const int code = git_libgit2_init();
    // Most runs read each object once.
    git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0);
    // As git does, it trusts zlib's checksum.
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
    return code;
  }();
  check(initialised);
  return std::make_unique<LibraryBackend>(location);
}

}  // namespace testwake::git
