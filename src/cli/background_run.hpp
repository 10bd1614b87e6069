// A run that goes on while `watch` listens for saves.
#pragma once

#include <future>
#include <mutex>

#include "test_run.hpp"

namespace testwake::cli {

class BackgroundRun final : private Observer {
 public:
  // `showing` guards the terminal.
  BackgroundRun(std::unique_ptr<TestRun> run, std::mutex& showing);
  ~BackgroundRun() override;

  // Readable once it has ended.
  int descriptor() const { return ended_.descriptor(); }
  bool is_waiting_for_any(const Strings& projects) const;
  void cancel() { cancel_.raise(); }
  // Waits for its end. Throws what the run threw.
  TestRun& join();

 private:
  void started(const std::vector<size_t>& actions) override;
  void postponed(size_t action) override;
  void finished(size_t action, const Result& result) override;
  void waiting() override;

  std::unique_ptr<TestRun> run_;
  std::mutex& showing_;
  report::Console& console_;
  // By goal: its project's name.
  std::map<size_t, std::string> unfinished_;
  process::Latch cancel_;
  process::Latch ended_;
  std::future<void> running_;
};

}  // namespace testwake::cli
