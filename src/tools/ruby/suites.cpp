#include "suites.hpp"

#include "../common/discovery/manifest.hpp"
#include "../common/runners/line_sink.hpp"
#include "manifests.hpp"
#include "parts.hpp"

namespace testwake::tools::ruby {
namespace {

constexpr std::string_view kThroughBundler = "bundle exec ";
constexpr std::string_view kRSpec = "rspec";
// The option also tells this command from a registry's `rake test`, which may run anything.
constexpr std::string_view kRake = "rake --no-search test";

Command command_in(const FileTree& tree, const RepoPath& folder, std::string_view line) {
  return {std::string(gemfile_for(tree, folder) ? kThroughBundler : "").append(line), folder};
}

std::optional<RepoPath> rakefile_in(const FileTree& tree, const RepoPath& folder) {
  for (const auto* name : {"rakefile", "Rakefile", "rakefile.rb", "Rakefile.rb"}) {
    if (RepoPath file = path::join(folder, name); tree.has_file(file)) return file;
  }
  return std::nullopt;
}

// Minitest has specs too, in which RSpec would find no example.
bool specs_are_minitests(const FileTree& tree, const RepoPath& folder, const FileEntry& spec) {
  static const Pattern minitest(R"((?m)^\s*require[ (]+["']minitest/(?:autorun|spec))");
  if (tree.has_file(path::join(folder, ".rspec"))) return false;
  return minitest.found_in(read_source(tree, spec).value_or("")) ||
         minitest.found_in(text_or_empty(tree, path::join(folder, "spec/spec_helper.rb")));
}

struct Counts {
  bool has_summary = false;
  bool has_test = false;
};

// The pattern's group is the number of tests.
Counts counts_in(const ChunkSource& log, const Pattern& summary) {
  constexpr size_t kLongestLine = 4096;
  Counts counts;
  log(by_lines(kLongestLine, [&](std::string line) {
    line = text::without_colours(std::move(line));
    const auto match = summary.first(line);
    counts.has_summary |= match.has_value();
    counts.has_test |= match && (*match)[1] != "0";
  }));
  return counts;
}

// Rake passes if its task does nothing, and takes a folder named `test` for such a task.
std::string check_rake(const ChunkSource& log, bool is_filtered) {
  static const Pattern summary(R"(\b(\d+) (?:runs|tests), \d+ assertions)");
  const Counts counts = counts_in(log, summary);
  if (counts.has_test || (counts.has_summary && is_filtered)) return "";
  return "rake passed, but its output shows no test that ran. Define `test` in the Rakefile with "
         "Rake::TestTask, or give the project a `test` in registry.toml";
}

// Its formatter may print no summary.
std::string check_rspec(const ChunkSource& log, bool is_filtered) {
  static const Pattern summary(R"(^(\d+) examples?, \d+ failure)");
  const Counts counts = counts_in(log, summary);
  if (counts.has_test || !counts.has_summary || is_filtered) return "";
  return "rspec found no example. Check .rspec, or give the project another `test` in "
         "registry.toml";
}

}  // namespace

bool may_be_test(std::string_view file) {
  return (file.ends_with(".rb") && (text::has(file, "test") || text::has(file, "spec"))) ||
         file.ends_with(".feature");
}

std::vector<std::optional<Command>> suites_of(const FileTree& tree, const RepoPath& folder,
                                              const Files& files) {
  static const Pattern data(R"((?:^|/)(?:dummy|fixtures?|templates?|vendor|node_modules)/)");
  static const Pattern spec(R"(^spec/.*_spec\.rb$)");
  static const Pattern test(
      R"(^tests?/(?:.*/)?(?:[^/]*_(?:test|spec)|(?:test|spec|tc)_[^/]*)\.rb$)");
  static const Pattern elsewhere(R"(^tests?/.*\.rb$|(?:^|/)spec/.*\.rb$|/test/.*_test\.rb$)");
  const FileEntry* first_spec = nullptr;
  bool has_tests = false;
  bool has_others = false;
  bool has_features = false;
  for (const FileEntry* file : files) {
    const std::string inside = path::relative(file->path, folder);
    if (data.found_in(inside) || inside.starts_with("lib/") || inside.ends_with("_helper.rb"))
      continue;
    if (first_spec == nullptr && spec.found_in(inside)) first_spec = file;
    has_tests = has_tests || test.found_in(inside);
    has_others = has_others || elsewhere.found_in(inside);
    has_features =
        has_features || (inside.starts_with("features/") && inside.ends_with(".feature"));
  }
  std::vector<std::optional<Command>> suites;
  if (first_spec != nullptr && !specs_are_minitests(tree, folder, *first_spec)) {
    suites.emplace_back(command_in(tree, folder, kRSpec));
  }
  if (has_tests || (suites.empty() && has_others)) {
    suites.push_back(rakefile_in(tree, folder) ? std::optional(command_in(tree, folder, kRake))
                                               : std::nullopt);
  }
  if (has_features && tree.has_folder(path::join(folder, "features/step_definitions")))
    suites.emplace_back();
  return suites;
}

std::optional<Command> build_of(const FileTree& tree, const RepoPath& folder) {
  const auto rakefile = rakefile_in(tree, folder);
  if (!rakefile || !text::has(text_or_empty(tree, *rakefile), "Rake::ExtensionTask"))
    return std::nullopt;
  return command_in(tree, folder, "rake compile");
}

std::string default_test(const FileTree& tree, const RepoPath& folder) {
  return command_in(tree, folder, tree.has_folder(path::join(folder, "spec")) ? kRSpec : kRake)
      .line;
}

PassCheck check_for(const std::string& line) {
  const auto bare =
      std::string_view(line).substr(line.starts_with(kThroughBundler) ? kThroughBundler.size() : 0);
  if (bare == kRake) return check_rake;
  return bare == kRSpec ? check_rspec : nullptr;
}

}  // namespace testwake::tools::ruby
