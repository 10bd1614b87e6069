#include <charconv>
#include <map>
#include <set>

#include "job_file.hpp"
#include "marking.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools {
namespace {

using Verdict = UnitResult::Verdict;

// A unit may be reported case by case, and by several workers.
struct Progress {
  Journal::Entry entry;
  std::set<std::string> found;
  std::set<std::string> finished;
  std::set<Verdict> verdicts;

  void add(const formats::Node& line) {
    UnitResult& unit = entry.unit;
    unit.name = line["unit"].text();
    if (line.has("file")) unit.file = line["file"].text();
    if (line.has("context")) entry.context = line["context"].text();
    if (line.has("attachment")) entry.attachment = line["attachment"].text();
    entry.shares_process |= line["shares_process"].is_true();
    entry.has_code |= line["code"].is_true();
    if (!line.has("is") &&
        (line.has("attachment") || line.has("shares_process") || line.has("code")))
      return;
    unit.seconds += line["seconds"].as_number();
    const std::string& word = line["is"].text();
    if (word == "found") {
      found.insert(line["case"].text());
    } else if (word == "reused") {
      unit.reusing = Reusing::Reused;
      if (!line.has("intact")) return;
      entry.intact.push_back(line["intact"].text());
      finished.insert(line["case"].text());
    } else {
      finished.insert(line["case"].text());
      verdicts.insert(unit_verdict_named(word).value_or(Verdict::Cancelled));
    }
  }

  Verdict verdict() const {
    if (verdicts.contains(Verdict::Failed)) return Verdict::Failed;
    if (!std::includes(finished.begin(), finished.end(), found.begin(), found.end()))
      return Verdict::Cancelled;
    for (const Verdict each : {Verdict::Cancelled, Verdict::OtherShard, Verdict::Unaffected,
                               Verdict::Passed, Verdict::Skipped}) {
      if (verdicts.contains(each)) return each;
    }
    return entry.unit.reusing == Reusing::Reused ? Verdict::Passed : Verdict::Cancelled;
  }
};

Journal::Outline outline_in(const formats::Node& line) {
  const bool is_built = line.has("built");
  return {
      line["outline"].text(),
      line["id"].text(),
      {path::join("", line[is_built ? "built" : "file"].text()), is_built, line["variant"].text()},
      line["reader"].text(),
      line.has("context") ? std::optional(line["context"].text()) : std::nullopt};
}

void add_ran(const formats::Node& line, Journal& journal) {
  for (const auto& parts : line["ran"].items()) {
    CodeUse use{{}, line["positions"].is_true(), line["strict"].is_true()};
    for (const auto digits : text::split(parts.text(), ' ')) {
      const char* end = digits.data() + digits.size();
      if (std::from_chars(digits.data(), end, use.ran.emplace_back()).ptr != end)
        throw Error("a part has no number");
    }
    sort_unique(use.ran);
    journal.ran.push_back(
        {line["context"].text(), parts.key(), std::move(use), line["bytes"].text()});
  }
}

void add_line(const formats::Node& line, Journal& journal, std::map<std::string, Progress>& units) {
  if (line.has("unit")) return units[line["unit"].text()].add(line);
  if (line.has("outline")) return journal.outlines.push_back(outline_in(line));
  if (line.has("ran")) return add_ran(line, journal);
  if (line.has("runner")) journal.runner = line["runner"].text();
  if (line.has("declined") && journal.declined.empty()) journal.declined = line["declined"].text();
  if (line.has("reused_file")) journal.reused_files.push_back(line["reused_file"].text());
  if (line.has("whole")) journal.whole = line["whole"].text();
  if (line.has("changed")) {
    journal.changes.push_back({line["changed"].text(), line["to"].text(),
                               path::join("", line["by"].text()), line["setting"].is_true()});
  }
  if (!line.has("end")) return;
  journal.ended = true;
  journal.explained = line["explained"].is_true();
  journal.claims_build = line["claims_build"].is_true();
  journal.isolates = line["isolates"].is_true();
}

}  // namespace

Journal read_journal(const std::string& folder) {
  const std::string content = files::read(path::join(folder, kJournalFile)).value_or("");
  Journal journal;
  std::map<std::string, Progress> units;
  try {
    for (const auto line : text::split(content, '\n'))
      add_line(formats::read_json(line, kJournalFile), journal, units);
  } catch (const Error&) {
    journal.ended = false;
  }
  // It may have left units out without being able to say so.
  if (journal.runner.empty() && files::is_folder(path::join(folder, kClaimFile)))
    journal.runner = "its runner";
  for (auto& [name, progress] : units) {
    progress.entry.unit.verdict = progress.verdict();
    // Only a part of it was reused.
    if (!progress.entry.intact.empty() &&
        (!progress.verdicts.empty() || !progress.entry.unit.passed()))
      progress.entry.unit.reusing = Reusing::Nothing;
    if (progress.entry.context.empty()) progress.entry.context = mark::of_unit(name);
    journal.entries.push_back(std::move(progress.entry));
  }
  sort_unique(journal.reused_files);
  return journal;
}

}  // namespace testwake::tools
