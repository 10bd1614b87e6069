#include <map>
#include <set>
#include "../common/runners/failure_text.hpp"
#include "../common/runners/runner.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::cargo {
namespace {

class CargoLog {
 public:
  explicit CargoLog(std::vector<FoundCase>& found) : found_(found) {}

  void read(std::string_view line) {
    static const Pattern running(
        R"(^ +(?:Running (?:unittests )?(\S.*) \(.*/([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$)");
    static const Pattern ending(R"(^test (.+) \.\.\. (ok|FAILED|ignored)(?:,|$))");
    static const Pattern output(R"(^---- (.+) stdout ----$)");
    if (line.starts_with("     Running ") || line.starts_with("   Doc-tests ")) {
      const auto match = running.first(line);
      if (!match) return;
      const bool is_doc = (*match)[1].empty();
      program_ = {.test = {.group = std::string(is_doc ? "doc-tests" : (*match)[1])},
                  .file = std::string((*match)[1]),
                  .target = std::string((*match)[is_doc ? 3 : 2]),
                  .program = program_.program + 1};
      failed_.clear();
    } else if (program_.program == 0) {
      return;
    } else if (const auto ended = line.starts_with("test ") ? ending.first(line) : std::nullopt) {
      FoundCase each = program_;
      each.test.name = (*ended)[1];
      each.test.verdict = (*ended)[2] == "ok"       ? TestCase::Verdict::Passed
                          : (*ended)[2] == "FAILED" ? TestCase::Verdict::Failed
                                                    : TestCase::Verdict::Skipped;
      if (each.test.verdict == TestCase::Verdict::Failed) failed_[each.test.name] = found_.size();
      found_.push_back(std::move(each));
    } else if (const auto named = line.starts_with("---- ") ? output.first(line) : std::nullopt) {
      current_ = (*named)[1];
    } else if (line == "failures:") {
      current_.clear();
    } else if (const auto at = failed_.find(current_); at != failed_.end()) {
      add_failure_lines(found_[at->second].test.failure, line);
    }
  }

 private:
  std::vector<FoundCase>& found_;
  FoundCase program_;
  // By name: the place in found_.
  std::map<std::string, size_t> failed_;
  std::string current_;
};

// Cargo names a test program by its source file and target, but not by its package.
class CargoOwners {
 public:
  CargoOwners(const Workspace& workspace, const FileTree& tree, const std::vector<size_t>& members)
      : workspace_(workspace), tree_(tree) {
    for (const size_t member : members) {
      const auto& membership = workspace.projects[member].tests.front().membership;
      if (membership) by_package_.emplace(membership->label, member);
    }
  }

  std::optional<size_t> owner_of(const FoundCase& found) {
    const auto [known, is_new] = by_program_.try_emplace(found.program);
    if (is_new) known->second = search(found);
    return known->second;
  }

 private:
  // It runs packages in the order of their names, which parts two that have the same file.
  std::optional<size_t> search(const FoundCase& found) {
    std::optional<size_t> first_free;
    for (const auto& [package, member] : by_package_) {
      const RepoPath file = path::join(workspace_.projects[member].path, found.file);
      if (!found.file.empty() && !tree_.has_file(file)) continue;
      if (text::replace_all(package, "-", "_") == found.target) return take(member, found);
      if (!first_free && !taken_.contains({member, found.file})) first_free = member;
    }
    return first_free && !found.file.empty() ? take(*first_free, found) : std::nullopt;
  }

  std::optional<size_t> take(size_t member, const FoundCase& found) {
    taken_.emplace(member, found.file);
    return member;
  }

  const Workspace& workspace_;
  const FileTree& tree_;
  std::map<std::string, size_t> by_package_;
  std::map<size_t, std::optional<size_t>> by_program_;
  std::set<std::pair<size_t, std::string>> taken_;
};

}  // namespace

CaseOwners case_owners(const Workspace& workspace, const FileTree& tree,
                       const std::vector<size_t>& members) {
  return [owners = CargoOwners(workspace, tree, members)](const FoundCase& found) mutable {
    return owners.owner_of(found);
  };
}

LogReader log_reader(std::vector<FoundCase>& found) {
  return [log = CargoLog(found)](std::string_view line) mutable { log.read(line); };
}

}  // namespace testwake::tools::cargo
