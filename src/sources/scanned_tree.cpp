#include "scanned_tree.hpp"

#include "lex/lex.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/base/shebang.hpp"
#include "testwake/model/limits.hpp"
#include "testwake/sources/scans.hpp"

namespace testwake::sources {
namespace {

std::string unreadable(const Error& error) {
  // A longer mention would be dropped.
  constexpr size_t kLongestCause = 4000;
  MentionWriter out;
  out.add(
      {.kind = Kind::Unreadable, .text = std::string_view(error.what()).substr(0, kLongestCause)});
  return std::move(out).finish();
}

// A committed program, or data. The zero byte tells it from a script that is being saved, and empty
// for now.
bool is_binary(const FileTree& tree, const FileEntry& file, Language language) {
  if (language != Language::Shebang && language != Language::Settings) return false;
  const std::string start = tree.start_of(file);
  return start.find('\0') != std::string::npos && !shebang::line_in(start);
}

std::string lex_other(const FileTree& tree, const FileEntry& file, Language language) {
  try {
    return is_binary(tree, file, language) ? "" : lex(language, tree.bytes(file));
  } catch (const Error& error) {
    return unreadable(error);
  }
}

bool is_scanned(const FileEntry& file, Language language) {
  return language != Language::None && !file.path.starts_with("../");
}

}  // namespace

Scan scan_file(const FileTree& tree, const FileEntry& file, Language language, Lexer lexer) {
  try {
    if (is_binary(tree, file, language)) return {"", true};
    const std::string bytes = tree.bytes_to_scan(file);
    if (language == Language::Settings && bytes.size() > kLargestSettingsFile) return {"", true};
    return {lexer(language, bytes), has_bytes(file, bytes)};
  } catch (const Error& error) {
    // Any data may pass for settings. What is too large or closed to us holds none for a test.
    if (language == Language::Settings)
      return {"", dynamic_cast<const TooLarge*>(&error) != nullptr};
    return {unreadable(error)};
  }
}

void scan_ahead(const FileEntry& file, std::string_view bytes, ScanCache& cache) {
  const Language language = language_of(file);
  if (language != Language::None)
    cache.offer(file.id, static_cast<std::uint8_t>(language), lex(language, bytes));
}

std::optional<std::uint64_t> hash_of_scan(const FileTree& tree, const FileEntry& file,
                                          ScanCache* cache) {
  const Language language = language_of(file);
  if (!is_scanned(file, language)) return 0;
  if (cache != nullptr) {
    const auto known = cache->find(file.id, static_cast<std::uint8_t>(language));
    return known ? std::optional(quick_hash(*known)) : std::nullopt;
  }
  const Scan fresh = scan_file(tree, file, language, lex);
  return fresh.matches_id ? std::optional(quick_hash(fresh.mentions)) : std::nullopt;
}

ScannedTree::ScannedTree(const FileTree& tree, ScanCache& cache)
    : tree_(tree), first_(tree.files().data()), mentions_(tree.files().size()) {
  languages_.reserve(mentions_.size());
  std::vector<size_t> unknown;
  for (const auto& file : tree.files()) {
    const Language language = languages_.emplace_back(language_of(file));
    if (!is_scanned(file, language)) continue;
    const auto known = cache.find(file.id, static_cast<std::uint8_t>(language));
    if (known) mentions_[place_of(file)] = *known;
    if (!known) unknown.push_back(place_of(file));
  }
  std::vector<Scan> scans(unknown.size());
  parallel_for(unknown.size(), [&](size_t at) {
    scans[at] = scan_file(tree, first_[unknown[at]], languages_[unknown[at]], lex);
  });
  for (size_t at = 0; at < unknown.size(); ++at) {
    const size_t place = unknown[at];
    const auto language = static_cast<std::uint8_t>(languages_[place]);
    if (scans[at].matches_id) {
      cache.add(first_[place].id, language, scans[at].mentions);
      mentions_[place] = cache.find(first_[place].id, language).value_or("");
    } else {
      mentions_[place] = others_[{place, languages_[place]}] = std::move(scans[at].mentions);
    }
  }
  cache.save();
}

std::string_view ScannedTree::mentions(const FileEntry& file) const {
  return mentions_as(file, language(file));
}

std::string_view ScannedTree::mentions_as(const FileEntry& file, Language wanted) const {
  if (wanted == Language::None) return {};
  if (wanted == language(file) && !file.path.starts_with("../")) return mentions_[place_of(file)];
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = others_.try_emplace({place_of(file), wanted});
  tree_.rely_on(file, FileTree::Reliance::Read);
  if (is_new) entry->second = lex_other(tree_, file, wanted);
  return entry->second;
}

std::span<const FileEntry> ScannedTree::at_or_below(std::string_view place) const {
  const auto files = tree_.files();
  if (place.empty()) return files;
  if (const FileEntry* file = tree_.find(place)) return {file, 1};
  const auto first_from = [&](char after) {
    const std::string bound = std::string(place) + after;
    return std::partition_point(files.begin(), files.end(),
                                [&](const FileEntry& file) { return file.path < bound; });
  };
  return {first_from('/'), first_from('/' + 1)};
}

}  // namespace testwake::sources
