#include "change_finding.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/ci/systems.hpp"
#include "testwake/git/comparison.hpp"

namespace testwake::engine {
namespace {

// People write a path from where they stand, and git prints it from the top. Where it is not
// clear which is meant, all count.
std::vector<RepoPath> meanings_of(const Session& session, const std::string& written) {
  const Place& place = session.place;
  std::vector<RepoPath> all;
  std::vector<RepoPath> existing;
  for (const auto& folder : {place.root, session.request.working_folder, place.checkout.top}) {
    std::string file = path::join(folder, written);
    if (!path::within(file, place.checkout.top)) file = files::real_path(file).value_or(file);
    if (!path::within(file, place.checkout.top)) continue;
    all.push_back(path::relative(file, place.root));
    if (files::link_stamp(file)) existing.push_back(all.back());
  }
  if (all.empty()) {
    throw Error(
        fmt::format("--files: '{}' is outside the repository at {}", written, place.checkout.top));
  }
  return existing.empty() ? all : existing;
}

std::vector<Change> given_changes(const Session& session) {
  std::vector<RepoPath> paths;
  for (const auto& written : session.request.files) {
    for (const auto& meant : meanings_of(session, written)) {
      if (!session.tree().has_folder(meant)) paths.push_back(meant);
      for (const FileEntry* entry : session.tree().under(meant)) paths.emplace_back(entry->path);
    }
  }
  sort_unique(paths);
  std::vector<Change> changes;
  changes.reserve(paths.size());
  for (auto& file : paths) changes.push_back({std::move(file)});
  return changes;
}

// A manifest among the named files may have lost edges that only the base still shows.
std::function<FileTree()> base_tree(const Session& session) {
  try {
    return git::compare(session.work, session.base.get().commit).earlier_tree;
  } catch (const Error& error) {
    log::debug(error.what());
    return nullptr;
  }
}

FoundChanges changes_since_base(const Session& session) {
  const git::FoundBase& base = session.base.get();
  git::Comparison comparison = git::compare(session.work, base.commit);
  FoundChanges found{{Base{base.ref, base.commit.hex()}, std::move(comparison.changes)},
                     std::move(comparison.earlier_tree)};
  if (!base.is_head || base.ref == "HEAD") return found;
  if (ci::event_of(session.environment).in_ci) {
    found.set.everything = fmt::format("this is the full run on {} in CI", base.ref);
    found.set.backstop = true;
  } else if (found.set.changes.empty()) {
    found.set.everything =
        fmt::format("nothing has changed since {}, so this is a full run", base.ref);
  }
  return found;
}

// Only what the remote has is known to have been judged. A local base may hold unpushed commits.
FoundChanges changes_up_to_commit(const Session& session) {
  const git::FoundBase& base = session.base.get();
  FoundChanges found{{Base{base.ref, base.commit.hex()}, committed_changes(session)},
                     git::compare(session.work, base.commit).earlier_tree};
  const git::Repository& repository = *session.place.checkout.repository;
  const auto is_among = [&](const char* refs) { return repository.commit_of(refs + base.ref); };
  if (!is_among("refs/remotes/") && (base.is_head || is_among("refs/heads/")))
    found.set.everything = fmt::format("{} has no branch on a remote to compare with", base.ref);
  return found;
}

}  // namespace

std::vector<Change> committed_changes(const Session& session) {
  // Through the work tree, which knows its submodules' files.
  const auto tree_at = [&](const Digest& commit) {
    return git::compare(session.work, commit).earlier_tree();
  };
  return git::changes_between(tree_at(session.base.get().commit),
                              tree_at(session.request.commit.value()));
}

FoundChanges find_changes(const Session& session) {
  const Request& request = session.request;
  if (request.names_projects()) return {};
  if (request.all) return {{.everything = "--all was given"}};
  if (!request.files.empty()) return {{.changes = given_changes(session)}, base_tree(session)};
  try {
    return request.commit ? changes_up_to_commit(session) : changes_since_base(session);
  } catch (const Error& error) {
    log::warn(fmt::format("selecting every project, because {}.", error.what()));
    return {{.everything = "there is no usable base"}};
  }
}

}  // namespace testwake::engine
