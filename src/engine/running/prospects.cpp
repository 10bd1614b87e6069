#include "prospects.hpp"

#include <cmath>
#include <set>

#include "../lookup/keys.hpp"
#include "testwake/tools/source_files.hpp"
#include "testwake/tools/units.hpp"

namespace testwake::engine {
namespace {

constexpr double kChanceIfChanged = 0.2;
constexpr double kChanceIfFar = 0.02;

// "tests/test_tax_rates.py" has "tax" and "rate". A file such as index.ts goes by its folder.
std::set<std::string> words_of_name(std::string_view file) {
  std::set<std::string> words;
  for (auto name : {path::name(file), path::name(path::parent(file))}) {
    std::string spaced;
    for (const unsigned char letter : name.substr(0, name.find('.', 1))) {
      if (std::isupper(letter) != 0 && !spaced.empty()) spaced += ' ';
      spaced += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    }
    for (auto word : text::words(spaced)) {
      if (word.ends_with('s')) word.remove_suffix(1);
      if (!text::is_one_of(word, {"", "test", "spec", "index", "init", "mod", "lib", "src"}))
        words.emplace(word);
    }
    if (!words.empty()) break;
  }
  return words;
}

// From 0 to 1. Tests are mostly named after what they test.
double likeness(const std::set<std::string>& test, std::string_view changed_file) {
  const auto changed = words_of_name(changed_file);
  const auto common = static_cast<double>(
      std::ranges::count_if(changed, [&](const std::string& word) { return test.contains(word); }));
  return common == 0 ? 0 : common / (static_cast<double>(test.size() + changed.size()) - common);
}

bool takes_files(const Session& session, const Project& project) {
  const std::string& root = session.place.root;
  return std::ranges::all_of(project.tests, [&](const Command& test) {
    const auto found = tools::recognise(test.line, path::join(root, test.folder), root);
    return !found.adapters.empty() && (project.tests.size() == 1 || found.joins_runs);
  });
}

// What speaks for the failure of one test file.
struct Signs {
  std::optional<double> seconds;
  // Of its nearest unit.
  double nearness = 0;
  size_t reached_units = 0;
  std::set<std::string_view> changed_files;

  void add(const UnitTrail& trail) {
    // A unit that ran the edited code is nearer than one that only loads its file.
    const double certainty = trail.ends_in_code ? 1 : 0.5;
    const double steps = static_cast<double>(std::max<size_t>(trail.chain.size(), 1));
    nearness = std::max(nearness, certainty / std::sqrt(steps));
    ++reached_units;
    if (!trail.chain.empty()) changed_files.insert(trail.chain.back());
  }

  double chance(const RepoPath& file) const {
    constexpr double kGainOfSameName = 8;
    const auto words = words_of_name(file);
    double likest = 0;
    for (const auto changed : changed_files) likest = std::max(likest, likeness(words, changed));
    const double expected = kChanceIfChanged * nearness * (1 + kGainOfSameName * likest) *
                            std::sqrt(static_cast<double>(std::max<size_t>(reached_units, 1)));
    // Scaled down, so that the likeliest files still differ.
    return 1 - std::exp(-expected / kGainOfSameName);
  }
};

bool has_passed_whole(const Session& session, const Plan& plan, size_t goal) {
  const auto& fingerprint = plan.decisions[goal].fingerprint;
  auto last = session.cache.value().last_run(id_on(Basis::Reads, plan.id_of(goal)));
  return last && fingerprint &&
         last->parts[std::string(kOwnKeyPart)] == key_without_reads(Basis::Reads, *fingerprint);
}

// After a whole pass, an unchanged file with no record is one that the runner leaves out.
void add_files_without_records(const Session& session, const Plan& plan, size_t goal,
                               std::map<RepoPath, Signs>& files) {
  const auto& changes = plan.changes.changes;
  const RepoPath& folder = plan.project_of(goal).path;
  const bool knows_all = has_passed_whole(session, plan, goal);
  for (const FileEntry* entry : session.tree().under(folder)) {
    const RepoPath file(entry->path);
    const bool has_changed = std::ranges::binary_search(changes, file, {}, &Change::path);
    const auto unit = knows_all && !has_changed ? std::nullopt : tools::unit_of_test_file(file);
    if (!unit || files.contains(*unit) || session.graph.holder_of(file).value_or("") != folder)
      continue;
    files[*unit].nearness = has_changed ? 1 : 0.5;
  }
}

PastResults past_of_file(const PastResults& past, const RepoPath& file) {
  PastResults own;
  for (const auto& result : past) {
    const bool failed = std::ranges::any_of(result.failed, [&](const TestName& test) {
      return test.kind == "unit" && file_of_unit(test.name) == file;
    });
    own.push_back({failed ? Status::Failed : Status::Passed});
  }
  return own;
}

}  // namespace

double chance_by_nearness(const Reason& reason) {
  if (reason.kind != Reason::Kind::Changed) return kChanceIfFar;
  double chance = kChanceIfChanged;
  for (const Step* step = reason.steps.get(); step != nullptr && chance > kChanceIfFar;
       step = step->next.get()) {
    if (step->kind != Step::Kind::Holds) chance /= 2;
  }
  return std::max(chance, kChanceIfFar);
}

RepoPath file_of_unit(std::string_view name) { return RepoPath(name.substr(0, name.find("::"))); }

std::map<RepoPath, Prospect> prospects_of_files(const Session& session, const Plan& plan,
                                                size_t goal, const PastResults& past) {
  const Decision& decision = plan.decisions[goal];
  if (!decision.units || decision.unit_share || !takes_files(session, plan.project_of(goal)))
    return {};
  const UnitPlan& units = *decision.units;
  std::map<RepoPath, Signs> files;
  for (const auto& unit : units.known) {
    // One that failed last time is known by its name alone.
    const bool has_failed = unit.file.empty();
    Signs& signs = files[has_failed ? file_of_unit(unit.name) : unit.file];
    if (has_failed) {
      signs.nearness = 1;
    } else if (unit.reusing != Reusing::Reused) {
      signs.seconds = signs.seconds.value_or(0) + unit.seconds;
    }
  }
  for (const auto& trail : units.trails) {
    if (const UnitResult* unit = units.find(trail.name); unit != nullptr && !unit->file.empty())
      files[unit->file].add(trail);
  }
  add_files_without_records(session, plan, goal, files);
  std::map<RepoPath, Prospect> prospects;
  for (auto& [file, signs] : files) {
    if (signs.nearness == 0 || !files::stamp(path::join(session.place.root, file))) continue;
    // A trail leads to only one of the changed files that a test uses.
    constexpr size_t kMostCompared = 100;
    const auto& changes = plan.changes.changes;
    for (size_t at = 0; at < std::min(changes.size(), kMostCompared); ++at)
      signs.changed_files.insert(changes[at].path);
    prospects[file] = {signs.seconds, failure_chance(past_of_file(past, file), signs.chance(file))};
  }
  return prospects;
}

}  // namespace testwake::engine
