#include "workspace_memory.hpp"

#include <cstring>

#include "testwake/base/codec.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/sources/scans.hpp"
#include "testwake/tools/test_files.hpp"
#include "workspace_codec.hpp"
#include "workspace_loading.hpp"

namespace testwake::engine {
namespace {

// The hash of the circumstances, a FileMark for each file, then the workspace.
constexpr std::string_view kMemoryFormat = "testwake workspace 1";
// Each is scanned again on every run, until there are more.
constexpr size_t kMostEditedFiles = 64;

struct FileMark {
  std::uint64_t id = 0;
  std::uint64_t scan : 56 = 0;
  FileTree::Reliance reliance : 8 = FileTree::Reliance::None;
};

FileMark mark_of(const FileTree& tree, const FileEntry& file, std::uint64_t scan) {
  return {quick_hash(file.id.raw()), scan >> 8U, tree.reliance_on(file)};
}

// All that the workspace takes from a file that does not count as read.
std::optional<std::uint64_t> hash_of_findings(const FileTree& tree, const FileEntry& file,
                                              sources::ScanCache* scans) {
  const auto scan = sources::hash_of_scan(tree, file, scans);
  const auto header = tools::header_of_test(tree, file);
  if (!scan || !header) return std::nullopt;
  return header->empty() ? *scan : quick_hash(*header, *scan);
}

// Nothing if it cannot be told which program this is.
std::optional<std::uint64_t> circumstances(const FileTree& tree, const Registry& registry) {
  const auto program = platform::program_stamp();
  if (!program) return std::nullopt;
  Encoder settings(kMemoryFormat);
  settings.stamp(*program)
      .text(registry.source)
      .number(tree.ignore_rules_hash())
      .text(tree.prefix());
  for (const auto& glob : registry.ignore) settings.text(glob);
  std::uint64_t hash = quick_hash(std::move(settings).seal());
  for (const auto& file : tree.files()) {
    hash =
        quick_hash(file.path, hash + static_cast<unsigned>(file.kind) * 2 + (file.absent ? 1 : 0));
  }
  return hash;
}

bool still_holds(const FileTree& tree, std::string_view marks) {
  const auto files = tree.files();
  if (marks.size() != files.size() * sizeof(FileMark)) return false;
  std::vector<std::pair<const FileEntry*, FileTree::Reliance>> relied_on;
  size_t edited = 0;
  for (size_t at = 0; at < files.size(); ++at) {
    FileMark mark;
    std::memcpy(&mark, marks.data() + at * sizeof mark, sizeof mark);
    const bool is_read = mark.reliance != FileTree::Reliance::None;
    if (is_read) relied_on.emplace_back(&files[at], FileTree::Reliance{mark.reliance});
    if (mark.id == quick_hash(files[at].id.raw())) continue;
    if (is_read || ++edited > kMostEditedFiles) return false;
    const auto scan = hash_of_findings(tree, files[at], nullptr);
    if (!scan || mark_of(tree, files[at], *scan).scan != mark.scan) return false;
  }
  for (const auto& [file, reliance] : relied_on) tree.rely_on(*file, reliance);
  return true;
}

std::optional<std::string> marks_of(const FileTree& tree, sources::ScanCache& scans) {
  std::string marks;
  marks.reserve(tree.files().size() * sizeof(FileMark));
  for (const auto& file : tree.files()) {
    const auto scan = hash_of_findings(tree, file, &scans);
    if (!scan) return std::nullopt;
    const FileMark mark = mark_of(tree, file, *scan);
    marks.append(reinterpret_cast<const char*>(&mark), sizeof mark);
  }
  return marks;
}

}  // namespace

Workspace remembered_workspace(const StateFolder& state, std::string_view name,
                               const FileTree& tree, const Registry& registry,
                               sources::ScanCache& scans, const std::optional<Strings>& lockfiles) {
  const auto now = circumstances(tree, registry);
  // Apart, so that runs of tests and of other tasks do not displace each other's.
  const std::string file = std::string(name) + (registry.for_tasks ? "-with-tasks" : "");
  const auto stored = state.load(file);
  const std::string version =
      std::to_string(now.value_or(0)) + (lockfiles ? '\n' + text::join(*lockfiles, "\n") : "");
  if (auto in = Decoder::open(kMemoryFormat, *stored);
      in && now && in->text() == version && still_holds(tree, in->text())) {
    if (auto workspace = decode_workspace(in->text())) return std::move(*workspace);
  }
  log::debug("finding the projects anew");
  Workspace workspace = load_workspace(tree, registry, scans, lockfiles);
  if (const auto marks = now && tree.unchanged() ? marks_of(tree, scans) : std::nullopt) {
    state.save(file, sealed_texts(kMemoryFormat, {version, *marks, encode(workspace)}));
  }
  return workspace;
}

bool stands_after(const FileTree& loaded, const FileTree& before, const FileTree& after,
                  const std::vector<Change>& changes) {
  const auto is_plain_edit = [&](const Change& change) {
    return change.kind == Change::Kind::Modified && !change.changes_kind &&
           loaded.reliance_on(*loaded.find(change.path)) == FileTree::Reliance::None;
  };
  const auto keeps_findings = [&](const Change& change) {
    const auto findings = hash_of_findings(before, *before.find(change.path), nullptr);
    return findings && findings == hash_of_findings(after, *after.find(change.path), nullptr);
  };
  return changes.size() <= kMostEditedFiles && std::ranges::all_of(changes, is_plain_edit) &&
         std::ranges::all_of(changes, keeps_findings);
}

}  // namespace testwake::engine
