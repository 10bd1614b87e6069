#include "testwake/engine/unlisted_inputs.hpp"

#include "testwake/engine/fingerprinter.hpp"

namespace testwake::engine {
namespace {

bool is_env_file_of(const Project& project, std::string_view file) {
  const auto folder = path::parent(file);
  return path::within(file, project.path) || path::within(project.path, folder) ||
         folder.ends_with("..");
}

}  // namespace

UnlistedInputs::UnlistedInputs(const Session& session, fingerprint::DiskDigests& digests)
    : session_(session), digests_(digests) {
  for (const auto& file : session.work.ignored_env_files())
    env_files_[file] = files::stamp(path::join(session.place.root, file));
}

UnlistedInputs::Listing UnlistedInputs::list(const graph::InputGraph::DiskGroup& group) const {
  const git::Checkout& checkout = session_.place.checkout;
  auto files =
      fingerprint::unlisted_files(session_.place.root, session_.tree(), group.path, group.is_glob);
  if (!files) return files;
  std::erase_if(*files, [&](const fingerprint::UnlistedFile& file) {
    return contains(checkout.own_output, path::join(checkout.prefix, file.path));
  });
  return files;
}

const std::vector<UnlistedInputs::Listing>& UnlistedInputs::listings() {
  if (!listings_) {
    listings_.emplace();
    for (const auto& group : session_.graph.disk_groups()) listings_->push_back(list(group));
  }
  return *listings_;
}

std::vector<Digest> UnlistedInputs::group_digests(bool key_only) {
  const auto& groups = session_.graph.disk_groups();
  std::vector<Digest> own(session_.graph.size());
  for (size_t at = 0; at < groups.size(); ++at) {
    const Listing& files = listings()[at];
    if (groups[at].key_only_name.empty() == key_only || (files && files->empty())) continue;
    Hasher hasher;
    hasher.field(groups[at].key_only_name);
    for (const auto& file : files.value_or(Listing::value_type())) {
      // An absolute path is no part of a key.
      hasher.field(file.path.starts_with('/') ? path::relative(file.path, groups[at].path)
                                              : file.path);
      hasher.field(digests_.of(path::join(session_.place.root, file.path)).raw());
      hasher.field((file.stamp.mode & S_IXUSR) != 0 ? "x" : "");
    }
    own[groups[at].node] = hasher.finish();
  }
  return own;
}

NamedDigests UnlistedInputs::env_files_of(const Project& project) {
  NamedDigests files;
  for (const auto& [file, stamp] : env_files_) {
    if (!is_env_file_of(project, file)) continue;
    const Digest digest = digests_.of(path::join(session_.place.root, file));
    if (!digest.empty()) files[file] = digest;
  }
  return files;
}

std::vector<Digest> UnlistedInputs::env_file_digests() {
  const auto& projects = session_.workspace->projects;
  std::vector<Digest> own(session_.graph.size());
  for (size_t at = 0; at < projects.size(); ++at) {
    const NamedDigests files = env_files_of(projects[at]);
    if (!files.empty()) own[session_.graph.exports_of(at)] = digest_of(files);
  }
  return own;
}

std::vector<graph::InputGraph::DiskGroup> UnlistedInputs::oversized_groups() {
  std::vector<graph::InputGraph::DiskGroup> groups;
  for (size_t at = 0; at < listings().size(); ++at) {
    if (!listings()[at]) groups.push_back(session_.graph.disk_groups()[at]);
  }
  return groups;
}

void UnlistedInputs::add_modified(const std::vector<RepoPath>& modified,
                                  std::vector<graph::InputGraph::Seed>& seeds) {
  std::vector<RepoPath> env_files = modified;
  std::erase_if(env_files,
                [](const RepoPath& file) { return !path::name(file).starts_with(".env"); });
  // A symlink's own stamp says nothing of its target.
  for (const auto& [file, stamp] : env_files_) {
    if (files::stamp(path::join(session_.place.root, file)) != stamp) env_files.push_back(file);
  }
  const auto& projects = session_.workspace->projects;
  for (const auto& file : env_files) {
    for (size_t at = 0; at < projects.size(); ++at) {
      if (is_env_file_of(projects[at], file))
        seeds.push_back({session_.graph.files_of(at, false), file});
    }
  }
  for (size_t at = 0; at < listings().size(); ++at) {
    const auto& group = session_.graph.disk_groups()[at];
    if (list(group) != listings()[at]) seeds.push_back({group.node, group.path});
  }
}

}  // namespace testwake::engine
