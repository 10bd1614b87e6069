// Dividing a root's `cargo test` or `cargo nextest run` among the packages that it selects.
#include <fmt/format.h>

#include "../common/discovery/literal_call.hpp"
#include "batches.hpp"
#include "commands.hpp"
#include "features.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

// The arguments of `cargo test`, by whether they say which packages and features are meant.
struct TestCall {
  // Up to `test` or `run`, and from `--` on.
  Strings start;
  Strings for_tests;
  bool is_nextest = false;
  bool takes_workspace = false;
  Strings packages;
  Strings excluded;
  Strings features;
  // Those that mean the same for any selection.
  Strings flags;
  // It has an option that may not.
  bool has_other_flags = false;

  static std::optional<TestCall> read(Strings words);

 private:
  void take(const std::string& name, const std::string& value);
};

std::optional<TestCall> TestCall::read(Strings words) {
  static const Pattern with_value(
      R"(^(?:-[pFjP]|--(?:package|exclude|features|jobs|profile|target|target-dir|color|)"
      R"(cargo-profile|test-threads|build-jobs|retries|run-ignored|(?:final-)?status-level))$)");
  static const Pattern joined(R"((?s)^(?:(--[\w-]+)=|(-[pFjP])=?)(.+)$)");
  static const Pattern harmless(
      R"(^(?:[^-].*|-[qr]|-v+|--(?:quiet|verbose|release|locked|offline|frozen|all-features|)"
      R"(no-default-features|all-targets|tests|lib|doc|bins|examples|benches))$)");
  TestCall call;
  const auto dashes = std::ranges::find(words, "--");
  call.for_tests.assign(dashes, words.end());
  words.erase(dashes, words.end());
  size_t at = words.size() > 1 && words[1].starts_with('+') ? 2 : 1;
  call.is_nextest = at + 1 < words.size() && words[at] == "nextest" && words[at + 1] == "run";
  if (call.is_nextest) ++at;
  if (at >= words.size() || words.front() != "cargo" || (words[at] != "test" && !call.is_nextest))
    return std::nullopt;
  call.start.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(++at));
  for (; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (word == "--no-run" || word.starts_with("--manifest-path")) return std::nullopt;
    const auto parts = joined.first(word);
    const std::string name = parts ? std::string((*parts)[(*parts)[1].empty() ? 2 : 1]) : word;
    if (with_value.found_in(name) && (parts || at + 1 < words.size())) {
      call.take(name, parts ? std::string((*parts)[3]) : words[++at]);
    } else if (word == "--workspace" || word == "--all") {
      call.takes_workspace = true;
    } else if (word != "--no-fail-fast") {
      call.has_other_flags |= !harmless.found_in(word);
      call.flags.push_back(word);
    }
  }
  return call;
}

void TestCall::take(const std::string& name, const std::string& value) {
  if (name == "-p" || name == "--package") return packages.push_back(value);
  if (name == "--exclude") return excluded.push_back(value);
  if (name != "-F" && name != "--features") {
    flags.insert(flags.end(), {name, value});
    return;
  }
  const std::string spaced = text::replace_all(value, ",", " ");
  for (const auto feature : text::words(spaced)) features.emplace_back(feature);
}

class Division {
 public:
  Division(const FileTree& tree, const Crates& crates, size_t here, const TestCall& call)
      : tree_(tree),
        crates_(crates),
        here_(here),
        root_(crates[crates.root_of(here)]),
        call_(call) {}

  // Empty if a name is not plainly that of a member.
  std::vector<size_t> selected() const {
    std::vector<size_t> found = crates_.packages_of(crates_.root_of(here_));
    const auto is_member = [&](const std::string& name) {
      return std::ranges::any_of(found, [&](size_t at) { return crates_[at].name() == name; });
    };
    if (!std::ranges::all_of(call_.packages, is_member) ||
        !std::ranges::all_of(call_.excluded, is_member) ||
        (!call_.takes_workspace && !call_.excluded.empty()))
      return {};
    const MemberList& defaults = crates_[here_].default_members;
    std::erase_if(found, [&](size_t at) {
      if (call_.takes_workspace) return contains(call_.excluded, crates_[at].name());
      if (!call_.packages.empty()) return !contains(call_.packages, crates_[at].name());
      if (defaults.is_given()) return !defaults.lists(crates_[at].path);
      return at != here_ && !crates_[here_].is_virtual();
    });
    return found;
  }

  // By crate. Nothing unless an invocation for any few of them does to those what the call does.
  std::optional<std::map<size_t, Command>> batch(const std::vector<size_t>& members,
                                                 const std::string& variables,
                                                 const std::string& line) const {
    const bool has_feature_flags =
        !call_.features.empty() || contains(call_.flags, "--no-default-features");
    if (&crates_[here_] != &root_ || call_.has_other_flags ||
        (has_feature_flags && root_.has_old_feature_flags()))
      return std::nullopt;
    const bool takes_all = members.size() == crates_.packages_of(here_).size();
    const auto of_test = takes_all ? kWorkspaceRunner : kSelectionRunner;
    const auto of_nextest = takes_all ? kNextestWorkspaceRunner : kNextestSelectionRunner;
    Batch run{std::string(call_.is_nextest ? of_nextest : of_test), root_.path,
              fmt::format("{}{} --no-fail-fast{} {{members}}{}", variables,
                          text::trim(as_arguments(call_.start)), as_arguments(call_.flags),
                          as_arguments(call_.for_tests))};
    // nextest fails where it finds no test, which a part of the run must not.
    if (call_.is_nextest) run.whole_line = line;
    const CrateSources crate_sources(tree_, root_);
    std::set<std::string> unclaimed(call_.features.begin(), call_.features.end());
    std::map<size_t, Command> commands;
    for (const size_t at : members) {
      const Crate& crate = crates_[at];
      const auto table = features_of(crate);
      Strings features = call_.features;
      std::erase_if(features, [&](const std::string& name) { return !table.contains(name); });
      for (const auto& name : features) unclaimed.erase(name);
      if (lacks_target(crate) || (!features.empty() && crate_sources.is_ambiguous(crate.name())))
        return std::nullopt;
      const std::string words =
          crate_sources.selection_of(crate.name()) + feature_flag(features, crate.name() + "/");
      commands[at] = {run.line_for({words}), run.folder, Membership{run, words, crate.name()}};
    }
    return unclaimed.empty() ? std::optional(std::move(commands)) : std::nullopt;
  }

 private:
  // `--lib` and `--doc` are errors where no selected package has such a target.
  bool lacks_target(const Crate& crate) const {
    const Node& library = crate.manifest["lib"];
    if (contains(call_.flags, "--doc") && library.has("crate-type")) return true;
    return (contains(call_.flags, "--doc") || contains(call_.flags, "--lib")) &&
           library.is_null() && !tree_.has_file(path::join(crate.path, "src/lib.rs"));
  }

  const FileTree& tree_;
  const Crates& crates_;
  size_t here_;
  const Crate& root_;
  const TestCall& call_;
};

}  // namespace

std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  const auto literal = LiteralCall::read(command.line);
  const auto call = literal ? TestCall::read(literal->words) : std::nullopt;
  if (!call) return std::nullopt;
  std::vector<RepoPath> folders;
  std::vector<size_t> positions;
  for (size_t at = 0; at < packages.size(); ++at) {
    if (packages[at].type != "rust") continue;
    folders.push_back(packages[at].path);
    positions.push_back(at);
  }
  const Crates crates(tree, folders);
  const auto here = crates.index().at(command.folder);
  if (!here) return std::nullopt;
  const Division division(tree, crates, *here, *call);
  const std::vector<size_t> members = division.selected();
  const auto is_sound = [&](size_t at) {
    return packages[positions[at]].is_project && packages[positions[at]].problem.empty();
  };
  if (members.empty() || !std::ranges::all_of(members, is_sound)) return std::nullopt;
  if (members.size() == 1) return RunParts{{positions[members.front()], {command}}};
  const auto commands = division.batch(members, literal->variables, command.line);
  if (!commands) return std::nullopt;
  RunParts parts;
  for (const auto& [at, part] : *commands) parts[positions[at]] = {part};
  return parts;
}

}  // namespace testwake::tools::cargo
