#include "outlines.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "shared_reads.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/version.hpp"
#include "testwake/cache/capture.hpp"
#include "testwake/cache/outline_codec.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::engine {
namespace {

constexpr std::string_view kCurrentOutlinesFile = "outlines";
constexpr std::string_view kCurrentOutlinesFormat = "testwake current outlines 1";
// Only a file that differs from some record needs an entry, so starting afresh costs little.
constexpr size_t kMostCurrentOutlines = 20'000;
constexpr double kLongestOutliningSeconds = 60;
// So that the command line stays far below the system's limit.
constexpr size_t kMostOutlinedAtOnce = 500;

// No variable may make the interpreter load anything of the repository's.
Environment bare_environment(const Environment& whole) {
  Environment bare;
  for (const char* name : {"HOME", "LD_LIBRARY_PATH"}) {
    if (!whole.get(name).empty()) bare.set(name, whole.get(name));
  }
  return bare;
}

std::vector<std::string_view> outlines_in(std::string_view printed) {
  const std::string next = fmt::format("\n{}\n", kOutlineHeader);
  std::vector<std::string_view> texts;
  while (!printed.empty()) {
    const size_t end = printed.find(next);
    texts.push_back(printed.substr(0, end));
    printed.remove_prefix(end == std::string_view::npos ? printed.size() : end + 1);
  }
  return texts;
}

}  // namespace

Outlines::~Outlines() {
  if (!has_news_) return;
  Encoder out(kCurrentOutlinesFormat);
  for (const auto& [key, name] : remembered()) out.digest(key).digest(name);
  session_.state().save(kCurrentOutlinesFile, std::move(out).seal());
}

const Outline* Outlines::find(const Digest& name) {
  if (name.empty()) return nullptr;
  std::unique_lock lock(mutex_);
  auto known = known_.find(name);
  if (known == known_.end()) {
    lock.unlock();
    const auto bytes = session_.outputs ? session_.outputs->read_whole(name) : std::nullopt;
    auto outline = bytes ? cache::unpack_outline(*bytes) : std::nullopt;
    if (!outline) return nullptr;
    lock.lock();
    known = known_.try_emplace(name, std::move(outline)).first;
  }
  const auto& outline = known->second;
  return outline ? &*outline : nullptr;
}

Digest Outlines::keep(const Outline& outline) {
  if (!session_.outputs) return {};
  const std::string bytes = cache::pack(outline);
  const Digest name = Digest::of(bytes);
  try {
    session_.outputs->add(name, one_chunk(bytes));
  } catch (const Error& error) {
    log::debug(std::string("an outline is not kept: ") + error.what());
    return {};
  }
  return name;
}

void Outlines::fetch(std::vector<Digest> names) {
  if (session_.shared && session_.outputs) fetch_blobs(session_, std::move(names));
}

void Outlines::publish(const std::vector<Digest>& names) {
  for (const auto& name : names) {
    if (auto bytes = session_.outputs->read_whole(name))
      session_.shared->publish_blob(std::move(*bytes));
  }
}

Digest Outlines::source_of(const RepoPath& file) const {
  const FileEntry* entry = session_.tree().find(file);
  const bool is_regular = entry != nullptr && !entry->absent && entry->kind != FileKind::Symlink &&
                          entry->kind != FileKind::Submodule;
  return is_regular ? entry->id : Digest();
}

Digest Outlines::key_of(const std::string& project, const WantedOutline& wanted) const {
  return Hasher()
      .field(source_version())
      .field(project)
      .field(wanted.file)
      .field(source_of(wanted.file).raw())
      .field(wanted.variant)
      .finish();
}

std::map<Digest, Digest>& Outlines::remembered() {
  if (remembered_) return *remembered_;
  auto& names = remembered_.emplace();
  const auto bytes = session_.state().load(kCurrentOutlinesFile);
  for (auto in = Decoder::open(kCurrentOutlinesFormat, *bytes); in && in->more() && in->ok();) {
    const Digest key = in->digest();
    names.emplace_hint(names.end(), key, in->digest());
  }
  if (names.size() > kMostCurrentOutlines) names.clear();
  return names;
}

Digest Outlines::current(const std::string& project, const WantedOutline& wanted) {
  const std::lock_guard lock(mutex_);
  const auto found = remembered().find(key_of(project, wanted));
  return found == remembered().end() ? Digest() : found->second;
}

// The time shows an edit that was undone while the outline was being made.
bool Outlines::is_as_scanned(const RepoPath& file) const {
  const auto stamp = files::link_stamp(path::join(session_.place.root, file));
  return stamp && stamp->changed_ns <= started_ns_ && !source_of(file).empty() &&
         cache::is_as_listed(session_.place.root, *session_.tree().find(file));
}

void Outlines::note_current(const std::string& project, const WantedOutline& wanted,
                            const Digest& name) {
  if (wanted.is_built || name.empty() || !is_as_scanned(wanted.file)) return;
  const std::lock_guard lock(mutex_);
  has_news_ |= std::exchange(remembered()[key_of(project, wanted)], name) != name;
}

void Outlines::outline_ahead(const std::string& project, const Outline& like,
                             const std::vector<RepoPath>& files) {
  const std::string memory = adapters_memory(session_);
  // A record may come from another machine.
  if (memory.empty() || !text::has(like.reader, "/") ||
      !could_be_recorded(session_, {like.reader, Read::Kind::Program}))
    return;
  const std::string reader = like.reader.starts_with("~/")
                                 ? session_.environment.get("HOME") + like.reader.substr(1)
                                 : like.reader;
  Strings untried;
  for (const std::lock_guard lock(mutex_); const auto& file : files) {
    if (tried_ahead_.insert(key_of(project, {file, false, like.variant})).second)
      untried.push_back(file);
  }
  if (untried.empty() || !files::is_file(reader)) return;
  const Strings command = tools::outliner_for(reader, path::join(memory, "outliner"));
  for (size_t first = 0; !command.empty() && first < untried.size(); first += kMostOutlinedAtOnce) {
    const auto some =
        std::span(untried).subspan(first, std::min(kMostOutlinedAtOnce, untried.size() - first));
    Strings words = command;
    words.push_back(like.variant);
    words.insert(words.end(), some.begin(), some.end());
    const auto answer =
        process::capture(words, session_.place.root, bare_environment(session_.environment),
                         kLongestOutliningSeconds);
    const auto texts = outlines_in(answer.out);
    if (answer.code != 0 || texts.size() != some.size())
      return log::debug(fmt::format("{} gave no outlines: {}", reader, answer.err));
    for (size_t at = 0; at < some.size(); ++at) {
      auto outline = parse_outline(texts[at]);
      if (!outline) continue;
      outline->variant = like.variant;
      outline->reader = like.reader;
      note_current(project, {some[at], false, like.variant}, keep(*outline));
    }
  }
}

std::string adapters_memory(const Session& session) {
  constexpr std::int64_t kWeekNs = 7LL * 24 * 3600 * 1'000'000'000;
  if (session.state().path().empty()) return "";
  const std::string all = path::join(session.state().path(), "adapters");
  // A new folder each week and for each version bounds the size, with no look at single files.
  const std::int64_t week = wall_clock_ns() / kWeekNs;
  std::string own = path::join(all, fmt::format("{}-{}", week, source_version().substr(0, 16)));
  if (files::is_folder(own)) return own;
  std::error_code trouble;
  for (const auto& name : files::names_in(all)) {
    // Another run may still be using a recent one.
    const auto stamp = files::link_stamp(path::join(all, name));
    if (stamp && wall_clock_ns() - stamp->changed_ns > kWeekNs)
      std::filesystem::remove_all(path::join(all, name), trouble);
  }
  std::filesystem::create_directories(own, trouble);
  return trouble ? "" : own;
}

}  // namespace testwake::engine
