#include "testwake/git/repository.hpp"

#include <fmt/format.h>

#include <mutex>

#include "backend.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/log.hpp"

namespace testwake::git {
namespace {

// From about 20,000 files, starting git costs less than what libgit2 does for each entry.
constexpr std::uint64_t kLargeIndexBytes = 2U << 20U;

// libgit2 does not read these, so it would see other settings than git does.
bool has_settings_elsewhere(const Location& location, const Environment& environment) {
  return files::is_file(location.git_folder + "/config.worktree") ||
         std::ranges::any_of(Strings{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_COUNT"},
                             [&](const auto& name) { return !environment.get(name).empty(); });
}

std::string folder_named_in(const std::string& file, std::string_view label) {
  const std::string content = files::read(file).value_or("");
  if (content.empty() || !content.starts_with(label)) return "";
  return path::join(path::parent(file), text::trim(std::string_view(content).substr(label.size())));
}

}  // namespace

std::optional<Location> Location::at(const std::string& folder) {
  std::string git_folder = path::join(folder, ".git");
  if (files::is_file(git_folder)) git_folder = folder_named_in(git_folder, "gitdir:");
  if (git_folder.empty() || !files::link_stamp(git_folder + "/HEAD")) return std::nullopt;
  const std::string common = folder_named_in(git_folder + "/commondir", "");
  return Location{folder, git_folder, common.empty() ? git_folder : common};
}

std::optional<Location> Location::enclosing(const std::string& folder) {
  if (auto found = at(folder)) return found;
  for (const auto above : path::ancestors(folder)) {
    if (auto found = at(std::string(above))) return found;
  }
  return std::nullopt;
}

Environment without_hook_variables(Environment environment) {
  for (const char* name :
       {"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
        "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE"}) {
    environment.unset(name);
  }
  return environment;
}

struct Repository::Backends {
  const Repository& owner;
  std::unique_ptr<Backend> library;
  std::unique_ptr<Backend> program;
  std::mutex mutex;
  std::once_flag index_once;
  Listing index;
  std::mutex base_mutex;
  std::pair<Digest, Listing> base;

  template <typename Question>
  auto ask(const Question& question) {
    const std::lock_guard lock(mutex);
    try {
      if (library) return question(*library);
    } catch (const Error& error) {
      log::debug(fmt::format("{}; asking git", error.what()));
    }
    return question(git());
  }

  Backend& git() {
    if (!program) program = open_with_program(owner.location_, owner.environment_);
    return *program;
  }
};

Repository::Repository(Location location, const Environment& environment)
    : location_(std::move(location)),
      environment_(without_hook_variables(environment)),
      state_(location_.git_folder + "/testwake"),
      backends_(new Backends{*this}) {
  try {
    if (!has_settings_elsewhere(location_, environment))
      backends_->library = open_with_library(location_);
  } catch (const Error& error) {
    log::debug(fmt::format("{}; asking git", error.what()));
  }
  if (!backends_->library) backends_->program = open_with_program(location_, environment_);
}

Repository::~Repository() = default;

HashKind Repository::hash_kind() const {
  return setting("extensions.objectFormat") == "sha256" ? HashKind::Sha256 : HashKind::Sha1;
}

bool Repository::is_shallow() const { return files::is_file(location_.common_folder + "/shallow"); }

std::optional<std::string> Repository::setting(const std::string& name) const {
  return backends_->ask([&](Backend& backend) { return backend.setting(name); });
}

bool Repository::flag(const std::string& name, bool otherwise) const {
  const auto value = setting(name);
  return value ? !text::is_one_of(text::lower(*value), {"", "0", "false", "no", "off"}) : otherwise;
}

std::string Repository::user_file(const std::string& name, std::string_view usual) const {
  const std::string file = setting(name).value_or(
      fmt::format("{}/git/{}", environment_.xdg_folder("XDG_CONFIG_HOME", ".config"), usual));
  return file.starts_with("~/") ? environment_.get("HOME") + file.substr(1)
                                : path::join(location_.top, file);
}

Strings Repository::remotes() const {
  Strings names = backends_->ask([](Backend& backend) { return backend.remotes(); });
  sort_unique(names);
  return names;
}

std::optional<std::string> Repository::symbolic_target(const std::string& ref) const {
  return backends_->ask([&](Backend& backend) { return backend.symbolic_target(ref); });
}

std::optional<Digest> Repository::commit_of(const std::string& revision) const {
  return backends_->ask([&](Backend& backend) { return backend.commit_of(revision); });
}

std::optional<Digest> Repository::merge_base(const Digest& one, const Digest& other) const {
  if (one == other) return one;
  return backends_->ask([&](Backend& backend) { return backend.merge_base(one, other); });
}

Commit Repository::commit(const Digest& id) const {
  Commit found = backends_->ask([&](Backend& backend) { return backend.commit(id); });
  const auto boundary = files::read(location_.common_folder + "/shallow");
  if (boundary && text::has(*boundary, id.hex())) found.parent.reset();
  return found;
}

Listing Repository::files_of(const Digest& commit) const {
  return backends_->ask([&](Backend& backend) { return backend.files_of(commit); });
}

Listing Repository::files_of_base(const Digest& commit) const {
  const std::lock_guard lock(backends_->base_mutex);
  auto& base = backends_->base;
  if (base.first != commit) {
    base = {commit,
            Listing::remembered(state_, "base", commit.raw(), [&] { return files_of(commit); })};
  }
  return base.second;
}

const Listing& Repository::index() const {
  std::call_once(backends_->index_once, [&] {
    const auto stamp = files::stamp(location_.git_folder + "/index");
    const auto load = [&] {
      try {
        if (stamp && stamp->size > kLargeIndexBytes)
          return index_by_program(location_, environment_);
      } catch (const Error& error) {
        log::debug(error.what());
      }
      try {
        // libgit2 reads an index apart from its repository, so this holds up no other question.
        if (backends_->library) return backends_->library->index();
      } catch (const Error& error) {
        log::debug(fmt::format("{}; asking git", error.what()));
      }
      try {
        const std::lock_guard lock(backends_->mutex);
        return backends_->git().index();
      } catch (const Error& error) {
        throw Error(
            fmt::format("cannot read {}/index. {}\nIf git cannot read it either, remove it and run "
                        "`git reset`.",
                        location_.git_folder, error.what()));
      }
    };
    if (!stamp || !stamp->settled_at(wall_clock_ns())) {
      backends_->index = load();
      return;
    }
    Encoder version("index");
    version.stamp(*stamp);
    backends_->index = Listing::remembered(state_, "index", std::move(version).seal(), load);
  });
  return backends_->index;
}

std::string Repository::blob(const Digest& id) const {
  return backends_->ask([&](Backend& backend) { return backend.blob(id); });
}

std::vector<Digest> Repository::filtered_ids(const Strings& paths) const {
  // Well below the system's limit on a command line, even with long paths.
  constexpr size_t kPathsAtOnce = 400;
  std::vector<Digest> ids;
  for (size_t start = 0; start < paths.size(); start += kPathsAtOnce) {
    Strings arguments{"hash-object", "--"};
    arguments.insert(arguments.end(), &paths[start],
                     paths.data() + std::min(start + kPathsAtOnce, paths.size()));
    const std::string answer = ask_git(location_, environment_, arguments);
    for (const auto line : text::lines(answer)) {
      ids.push_back(Digest::from_hex(line).value_or(Digest()));
    }
  }
  if (ids.size() != paths.size()) throw Error("git hash-object left out a file");
  return ids;
}

}  // namespace testwake::git
