// The test cases of a run, where its runner gives them.
#pragma once

#include <map>

#include "launcher.hpp"

namespace testwake::engine {

// As tools::runner_to_ask.
std::string runner_to_ask(const Session& session, const Command& command);

// Runs a command for which runner_to_ask() gave `runner`, and reads the report.
Attempt test_with_report(const Session& session, const Launcher& launcher, const Project& project,
                         const Command& command, const std::string& runner);

// Finds the cases that runners leave unasked: in their output, and in result files.
// Make it before the run, so that older files can be told apart.
class CaseGatherer {
 public:
  CaseGatherer(const Session& session, std::vector<size_t> members);

  // By project.
  std::map<size_t, std::vector<TestCase>> gather(const Log& log) const;

 private:
  void add_from_log(const Log& log, std::map<size_t, std::vector<TestCase>>& cases) const;

  const Session& session_;
  std::vector<size_t> members_;
  std::map<std::string, FileStamp> earlier_files_;
};

// Adds to a result's cases. One that passed shows no failed case, whatever its output said.
void add_cases(Result& result, const std::vector<TestCase>& cases);

}  // namespace testwake::engine
