// Single test cases, from what runners print and write. What cannot be read gives no case.
#pragma once

#include "testwake/model/file_tree.hpp"
#include "testwake/model/result.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools {

struct FoundCase {
  TestCase test;
  // The absolute path of its file. Cargo gives one from the package's folder. Empty if unknown.
  std::string file;
  // Cargo's name for the test program, and the program's place in the run.
  std::string target;
  size_t program = 0;
};

// Gives the project that a case belongs to, if that can be told. It takes the cases in order.
using CaseOwners = std::function<std::optional<size_t>(const FoundCase&)>;

// For the cases in the log of a run of these projects.
CaseOwners case_owners(const Workspace& workspace, const FileTree& tree,
                       const std::vector<size_t>& members);
// The JUnit XML files that runners leave, unasked, for the project in this absolute folder.
Strings result_files(const std::string& home);

// From the report that report_arguments() asked of a runner in `folder`.
std::vector<FoundCase> cases_in_report(std::string_view runner, const std::string& report,
                                       const std::string& folder);
// From JUnit XML, as Surefire and Gradle write it.
std::vector<TestCase> cases_in_junit(std::string_view xml);
// From the output of `go test`, `cargo test` or CTest, whatever started them.
std::vector<FoundCase> cases_in_log(const ChunkSource& log);

}  // namespace testwake::tools
