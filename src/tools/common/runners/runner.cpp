#include "runner.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools {
namespace {

const Runner* find_runner(std::string_view name) {
  for (const Tool& tool : all_tools()) {
    for (const Runner& runner : tool.runners) {
      if (runner.name == name) return &runner;
    }
  }
  return nullptr;
}

}  // namespace

std::string plain_tail(const ChunkSource& log) {
  constexpr size_t kTailSize = 1U << 20U;
  std::string tail;
  log([&](std::string_view chunk) {
    tail += chunk;
    if (tail.size() > 2 * kTailSize) tail.erase(0, tail.size() - kTailSize);
  });
  return text::without_colours(std::move(tail));
}

bool writes_report(std::string_view runner) {
  const Runner* row = find_runner(runner);
  return row != nullptr && row->ask_for_report != nullptr;
}

bool tests_dependencies(std::string_view runner) {
  const Runner* row = find_runner(runner);
  return row != nullptr && row->tests_dependencies;
}

Strings report_arguments(std::string_view runner, const std::string& file, const Strings& given) {
  if (!writes_report(runner)) return {};
  const Runner& row = *find_runner(runner);
  const auto redirects = [&](const std::string& word) {
    return Pattern(row.redirects_report).found_in(word);
  };
  if (std::any_of(given.begin(), given.end(), redirects)) return {};
  try {
    return row.ask_for_report(file);
  } catch (const Error& error) {
    log::debug(error.what());
    return {};
  }
}

const Companions* companions_of(std::string_view runner) {
  const Runner* row = find_runner(runner);
  return row != nullptr && row->companions.find != nullptr ? &row->companions : nullptr;
}

bool marks_test_processes(std::string_view runner) {
  const Runner* row = find_runner(runner);
  return row != nullptr && row->marks_test_processes;
}

CaseOwners case_owners(const Workspace& workspace, const FileTree& tree,
                       const std::vector<size_t>& members) {
  if (members.size() == 1) return [only = members.front()](const FoundCase&) { return only; };
  const auto& membership = workspace.projects[members.front()].tests.front().membership;
  const Runner* row = membership ? find_runner(membership->run.runner) : nullptr;
  if (row != nullptr && row->case_owners != nullptr)
    return row->case_owners(workspace, tree, members);
  return [](const FoundCase&) { return std::nullopt; };
}

Strings result_files(const std::string& home) {
  Strings found;
  for (const Tool& tool : all_tools()) {
    if (tool.result_folders == nullptr) continue;
    for (const auto& folder : tool.result_folders(home)) {
      for (const auto& name : files::names_in(folder)) {
        if (name.starts_with("TEST-") && name.ends_with(".xml"))
          found.push_back(path::join(folder, name));
      }
    }
  }
  return found;
}

Strings listing_arguments(std::string_view runner, const std::string& file) {
  const Runner* found = find_runner(runner);
  return found != nullptr && found->ask_for_list != nullptr ? found->ask_for_list(file) : Strings();
}

bool means_no_tests(std::string_view runner, int exit_code) {
  const Runner* row = find_runner(runner);
  return row != nullptr && row->no_tests_code == exit_code;
}

Blame read_blame(std::string_view runner, const Invocation& invocation) {
  const Runner* row = find_runner(runner);
  if (row == nullptr || (writes_report(runner) && invocation.report.empty())) return {};
  try {
    return row->blame(invocation);
  } catch (const Error& error) {
    log::debug(error.what());
    return {};
  }
}

std::vector<FoundCase> cases_in_report(std::string_view runner, const std::string& report,
                                       const std::string& folder) {
  const Runner* row = find_runner(runner);
  if (row == nullptr || row->cases == nullptr || report.empty()) return {};
  try {
    return row->cases(report, folder);
  } catch (const Error& error) {
    log::debug(error.what());
    return {};
  }
}

}  // namespace testwake::tools
