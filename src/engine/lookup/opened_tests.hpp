// Which of a project's test files its last whole run opened. Only `doctor` asks.
#pragma once

#include <optional>

#include "testwake/engine/session.hpp"
#include "testwake/model/trace.hpp"

namespace testwake::engine {

// For a traced run that passed and left nothing out. `file_list` names the files that it ran on.
void store_opened_tests(Session& session, const Project& project, const Trace& trace,
                        const Digest& file_list);

struct OpenedTests {
  // Both are sorted. Nothing is known of a file that has changed since.
  std::vector<RepoPath> opened;
  std::vector<RepoPath> changed;
};
std::optional<OpenedTests> opened_tests(const Session& session, const Project& project);

}  // namespace testwake::engine
