#include "testwake/git/listing.hpp"

#include "raw_fields.hpp"
#include "testwake/base/codec.hpp"

namespace testwake::git {

Listing Listing::remembered(const StateFolder& state, std::string_view name,
                            std::string_view version, const std::function<Listing()>& make) {
  constexpr std::string_view kFormat = "testwake listing 2";
  const auto bytes = state.load(name);
  Listing listing;
  if (auto in = Decoder::open(kFormat, *bytes); in && in->text() == version) {
    listing.records_ = in->text();
    listing.paths_ = in->text();
    listing.has_gaps_ = !in->text().empty();
    listing.storage_ = bytes;
    if (in->ok() && listing.is_sound()) return listing;
  }
  listing = make();
  state.save(name, sealed_texts(kFormat, {version, listing.records_, listing.paths_,
                                          listing.has_gaps_ ? "gaps" : ""}));
  return listing;
}

bool Listing::is_sound() const {
  for (size_t at = 0; at < size(); ++at) {
    const char* bytes = records_.data() + at * sizeof(Record);
    Record record;
    std::memcpy(&record, bytes, sizeof record);
    if (size_t{record.path_start} + record.path_size > paths_.size() || !is_sound_id(record.id) ||
        !is_bool(bytes[offsetof(Record, absent)])) {
      return false;
    }
  }
  return true;
}

std::vector<FileEntry> Listing::entries() const {
  std::vector<FileEntry> all;
  all.reserve(size());
  for (size_t at = 0; at < size(); ++at) all.push_back((*this)[at]);
  return all;
}

size_t Listing::first_from(std::string_view path) const {
  size_t first = 0;
  for (size_t end = size(); first < end;) {
    const size_t middle = first + (end - first) / 2;
    if ((*this)[middle].path < path) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

std::optional<FileEntry> Listing::find(std::string_view path) const {
  const size_t at = first_from(path);
  return at < size() && (*this)[at].path == path ? std::optional((*this)[at]) : std::nullopt;
}

bool Listing::has_folder(std::string_view folder) const {
  const std::string start = std::string(folder) + '/';
  const size_t at = first_from(start);
  return at < size() && (*this)[at].path.starts_with(start);
}

void ListingBuilder::add(const FileEntry& entry) {
  parts_->records.push_back({static_cast<std::uint32_t>(parts_->paths.size()),
                             static_cast<std::uint32_t>(entry.path.size()), entry.id, entry.kind,
                             entry.absent});
  parts_->paths += entry.path;
}

Listing ListingBuilder::finish() && {
  using Record = Listing::Record;
  auto& records = parts_->records;
  const std::string_view paths = parts_->paths;
  const auto path_of = [&](const Record& record) {
    return paths.substr(record.path_start, record.path_size);
  };
  const auto is_before = [&](const Record& one, const Record& other) {
    return path_of(one) < path_of(other);
  };
  const auto is_same = [&](const Record& one, const Record& other) {
    return path_of(one) == path_of(other);
  };
  if (!std::is_sorted(records.begin(), records.end(), is_before)) {
    std::stable_sort(records.begin(), records.end(), is_before);
  }
  records.erase(std::unique(records.begin(), records.end(), is_same), records.end());
  Listing listing;
  listing.records_ = {reinterpret_cast<const char*>(records.data()),
                      records.size() * sizeof(Record)};
  listing.paths_ = paths;
  listing.has_gaps_ = std::any_of(records.begin(), records.end(), [](const Record& record) {
    return record.absent || record.kind == FileKind::Submodule;
  });
  listing.storage_ = std::move(parts_);
  return listing;
}

FileKind kind_of_git_mode(unsigned mode) {
  if (S_ISLNK(mode)) return FileKind::Symlink;
  if (!S_ISREG(mode)) return FileKind::Submodule;
  return (mode & S_IXUSR) != 0 ? FileKind::Executable : FileKind::Regular;
}

Listing seen_from(Listing listing, std::string_view prefix) {
  if (prefix.empty()) return listing;
  ListingBuilder moved;
  moved.reserve(listing.size());
  for (size_t at = 0; at < listing.size(); ++at) {
    FileEntry entry = listing[at];
    const std::string relative = path::relative(entry.path, prefix);
    entry.path = relative;
    moved.add(entry);
  }
  return std::move(moved).finish();
}

}  // namespace testwake::git
