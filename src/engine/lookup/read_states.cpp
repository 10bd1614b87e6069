#include "read_states.hpp"

#include <fmt/format.h>

#include "code_judge.hpp"
#include "read_lists.hpp"
#include "search_states.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {
namespace {

using Kind = Read::Kind;

Digest digest_of_names(const Strings& names) { return Digest::of(text::join(names, "/")); }

}  // namespace

std::vector<SeenRead> ReadStates::of(const Project& project, const ReadSet& reads) {
  std::vector<SeenRead> seen;
  seen.reserve(reads.size());
  const auto is_code = [](const Read& read) { return read.kind == Kind::Code; };
  const auto of_code = std::ranges::any_of(reads, is_code)
                           ? code_states(outlines(), project.name, reads)
                           : std::vector<Digest>();
  for (size_t at = 0; at < reads.size(); ++at) {
    const Read& read = reads[at];
    seen.push_back({read, is_code(read) ? of_code[at] : state_of(project, read, reads)});
  }
  return seen;
}

std::vector<Digest> ReadStates::again(const Project& project, const std::vector<SeenRead>& seen) {
  ReadSet distinct;
  for (const auto& each : seen) distinct.push_back(each.read);
  sort_unique(distinct);
  const auto found = of(project, distinct);
  std::vector<Digest> now;
  now.reserve(seen.size());
  for (const auto& each : seen) {
    const auto place = std::lower_bound(distinct.begin(), distinct.end(), each.read);
    now.push_back(found[place - distinct.begin()].state);
  }
  return now;
}

ReadSet ReadStates::changed(const Project& project, const std::vector<SeenRead>& seen) {
  const auto now = again(project, seen);
  ReadSet reads;
  for (size_t at = 0; at < now.size(); ++at) {
    if (now[at] != seen[at].state) reads.push_back(seen[at].read);
  }
  return reads;
}

Digest ReadStates::state_of(const Project& project, const Read& read, const ReadSet& reads) {
  if (read.kind == Kind::Output || read.kind == Kind::Installation) return {};
  if (read.kind == Kind::Server) return unrepeatable_state();
  if (read.is_list()) return lists().state_of(read);
  if (read.kind == Kind::Meaning && contains(session_.workspace->understood, read.path) &&
      tools::meaning_of(path::join(session_.place.root, read.path)) == nullptr)
    return fingerprinter_.resolutions_digest(project, read.path);
  if (read.kind == Kind::Program) {
    const bool in_home = read.path.starts_with("~/");
    return fingerprinter_.program_digest(
        in_home ? session_.environment.get("HOME") + read.path.substr(1) : read.path, project.path);
  }
  if (read.kind == Kind::Names) return listing_state(read.path, reads);
  if (read.kind == Kind::Search) return search_state(read, reads);
  const auto [known, is_new] = known_.try_emplace(read);
  if (is_new) known->second = own_state(read);
  return known->second;
}

// For the kinds whose state is the same in every project's record.
Digest ReadStates::own_state(const Read& read) {
  OutsideStates& outside = lists().states();
  if (read.kind == Kind::ListedNames) return digest_of_names(listed_names(read.path));
  if (read.kind == Kind::Tree) return tree_state(read.path);
  if (read.kind == Kind::Git) return git_state(read.path);
  if (read.kind == Kind::Meaning && session_.work.differs_on_disk(read.path))
    return unrepeatable_state();
  if (read.kind == Kind::Meaning)
    return outside.of(path::join(session_.place.root, read.path), Kind::Meaning);
  if (read.kind != Kind::Derived) return file_state(read);
  const std::string file = outside.on_disk(read.path);
  return outside.of(file, files::is_folder(file) ? Kind::Names : Kind::Content);
}

Digest ReadStates::search_state(const Read& read, const ReadSet& reads) {
  const Search search(read);
  Read with_outputs = read;
  for (const auto& each : reads) {
    if (each.kind == Kind::Output && path::within(each.path, search.folder()))
      with_outputs.path.append(1, '\0').append(each.path);
  }
  const auto [known, is_new] = known_.try_emplace(with_outputs);
  if (is_new) known->second = search.state(session_, reads);
  return known->second;
}

Digest ReadStates::tree_state(const RepoPath& folder) const {
  Hasher hasher;
  const auto add = [&](const FileEntry& entry) {
    hasher.field(entry.path)
        .field(entry.id.raw())
        .field(std::string{static_cast<char>(entry.kind)});
  };
  const FileTree& tree = session_.tree();
  if (const FileEntry* entry = tree.find(folder)) add(*entry);
  // The repository's top lies above a workspace that is only a part of it.
  if (folder.empty() || path::name(folder) == "..") {
    for (const auto& entry : tree.files()) add(entry);
  } else {
    for (const FileEntry* entry : tree.under(folder)) add(*entry);
  }
  return hasher.finish();
}

// The index counts by its entries, since git rewrites it whenever it has looked at files' times.
Digest ReadStates::git_state(const std::string& name) {
  const auto& repository = session_.place.checkout.repository;
  if (!repository) return {};
  Hasher hasher;
  const Digest& supposed = session_.work.supposed_commit();
  if (name == "HEAD" && !supposed.empty() && repository->commit_of(name) != supposed)
    return unrepeatable_state();
  if (name == "index") {
    const git::Listing index =
        supposed.empty() ? repository->index() : repository->files_of(supposed);
    for (const auto& entry : index.entries())
      hasher.field(entry.path)
          .field(entry.id.raw())
          .field(std::string{static_cast<char>(entry.kind)});
    return hasher.finish();
  }
  const git::Location& location = repository->location();
  std::string file = path::join(location.git_folder, name);
  if (!files::is_file(file)) file = path::join(location.common_folder, name);
  return lists().states().of(file, files::is_folder(file) ? Kind::Names : Kind::Content);
}

std::string ReadStates::cause_of_change(const SeenRead& seen) {
  const Read& read = seen.read;
  if (read.kind == Kind::Git) return path::join(".git", read.path);
  if (read.kind == Kind::Server)
    return read.path.empty() ? "a server that it did not start" : read.path;
  if (read.kind == Kind::Search)
    return "the set of test files in " + path::display(Search(read).folder());
  if (read.kind == Kind::Code) return version_of(read).value_or(CodeVersion()).file;
  if (read.kind == Kind::Tree) return "a file in " + path::display(read.path);
  if (!read.is_list()) return path::display(read.path);
  if (std::string file = lists().first_change(seen); !file.empty()) return file;
  return read.kind == Kind::InstalledFiles ? "an installed file" : "a file outside the repository";
}

// A listing also tells which names are folders and which are symlinks.
Digest ReadStates::digest_of_entries(const RepoPath& folder, Strings names) const {
  const FileTree& tree = session_.tree();
  for (auto& name : names) {
    const RepoPath file = path::join(folder, name);
    const FileEntry* entry = tree.find(file);
    if (entry == nullptr ? tree.has_folder(file) : entry->kind == FileKind::Symlink)
      name += entry == nullptr ? "\n/" : "\n@";
  }
  return digest_of_names(names);
}

ReadStates::Listing ReadStates::list(const RepoPath& folder) const {
  Listing listing{shown_names(folder, session_.work.names_in(folder), {})};
  listing.digest = digest_of_entries(folder, listing.names);
  for (const auto& name : listing.names) {
    RepoPath file = session_.tree().resolve(folder, name).value_or(name);
    if (!session_.tree().has_file(file))
      listing.unlisted.push_back({std::move(file), Kind::Output});
  }
  return listing;
}

void ReadStates::list_ahead(const std::vector<const ReadSet*>& sets) {
  std::vector<std::pair<const RepoPath, Listing>*> wanted;
  for (const ReadSet* set : sets) {
    for (const auto& read : *set) {
      if (read.kind != Kind::Names) continue;
      if (const auto [place, is_new] = listings_.try_emplace(read.path); is_new)
        wanted.push_back(&*place);
    }
  }
  parallel_for(wanted.size(), [&](size_t at) { wanted[at]->second = list(wanted[at]->first); });
}

// The records of all that comes after a build hold its listings, so each folder is listed once.
Digest ReadStates::listing_state(const RepoPath& folder, const ReadSet& reads) {
  const auto [known, is_new] = listings_.try_emplace(folder);
  if (is_new) known->second = list(folder);
  const Listing& listing = known->second;
  const auto is_output = [&](const Read& name) {
    return std::binary_search(reads.begin(), reads.end(), name);
  };
  if (std::none_of(listing.unlisted.begin(), listing.unlisted.end(), is_output))
    return listing.digest;
  return digest_of_entries(folder, shown_names(folder, listing.names, reads));
}

// A listed file is as the scan saw it, like every other input.
Digest ReadStates::file_state(const Read& read) {
  const FileEntry* entry = session_.tree().find(read.path);
  if (entry != nullptr && !entry->absent && entry->kind != FileKind::Submodule) {
    const bool has_content = read.kind == Kind::Content || entry->kind == FileKind::Symlink;
    // A script that only the trace has shown may name variables too.
    const Digest named = has_content || read.kind == Kind::Loaded
                             ? fingerprinter_.variables_named_in(*entry)
                             : Digest();
    return Hasher()
        .field(std::to_string(static_cast<int>(entry->kind)))
        .field(has_content ? entry->id.raw() : "")
        .field(named.raw())
        .finish();
  }
  const std::string file = path::join(session_.place.root, read.path);
  auto stamp = files::link_stamp(file);
  if (session_.work.differs_on_disk(read.path)) {
    if (entry != nullptr) return unrepeatable_state();
    if (!session_.tree().has_folder(read.path)) return {};
    stamp = FileStamp{.mode = S_IFDIR | S_IXUSR};
  }
  if (!stamp) return {};
  Hasher hasher;
  hasher.field(fmt::format("{:o}", stamp->mode & (S_IFMT | S_IXUSR)));
  if (S_ISLNK(stamp->mode)) hasher.field(files::link_target(file).value_or(""));
  if (S_ISREG(stamp->mode) && read.kind != Kind::Presence)
    hasher.field(fingerprinter_.file_digest(file).raw());
  return hasher.finish();
}

Strings ReadStates::listed_names(const RepoPath& folder) const {
  Strings names;
  for (const FileEntry* entry : session_.tree().under(folder)) {
    const auto below = entry->path.substr(folder.empty() ? 0 : folder.size() + 1);
    const auto name = below.substr(0, below.find('/'));
    if (!entry->absent && (names.empty() || names.back() != name)) names.emplace_back(name);
  }
  return names;
}

Strings ReadStates::shown_names(const RepoPath& folder, Strings names, const ReadSet& reads) const {
  const Place& place = session_.place;
  std::erase_if(names, [&](const std::string& name) {
    const RepoPath file = session_.tree().resolve(folder, name).value_or(name);
    if (session_.tree().has_file(file)) return false;
    return std::binary_search(reads.begin(), reads.end(), Read{file, Kind::Output}) ||
           trace::is_tool_state(session_.tree(), file, path::join(place.root, file)) ||
           contains(place.checkout.own_output, path::join(place.checkout.prefix, file));
  });
  return names;
}

}  // namespace testwake::engine
