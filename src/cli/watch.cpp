#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "background_run.hpp"
#include "commands.hpp"
#include "save_sorter.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/units.hpp"
#include "testwake/engine/forecast.hpp"
#include "testwake/git/followed_tree.hpp"

namespace testwake::cli {
namespace {

// An editor's save is several calls, and a formatter's comes right after.
constexpr double kQuietSeconds = 0.03;
constexpr double kLongestWaitSeconds = 0.5;
constexpr size_t kMostNamedInWatch = 5;

// As when --bail has stopped the run.
std::set<RepoPath> folders_left_untested(const TestRun& run) {
  std::set<RepoPath> folders;
  const auto& projects = run.plan().workspace->projects;
  for (size_t at = 0; at < projects.size(); ++at) {
    if (run.outcome().results[at].status == Status::Cancelled) folders.insert(projects[at].path);
  }
  return folders;
}

class WatchLoop {
 public:
  WatchLoop(const Arguments& arguments, const Environment& environment)
      : arguments_(arguments),
        environment_(environment),
        terminal_(people_descriptor(arguments), environment),
        tree_([&] { return engine::find_place(arguments.request, environment).checkout; }) {}

  int run() {
    const process::SignalTrap trap(stop_);
    start(std::make_unique<TestRun>(arguments_, arguments_.request, environment_, terminal_,
                                    &tree_.work()));
    while (!stop_.raised()) {
      const double now = units::steady_seconds();
      const int wait = due_ ? static_cast<int>(std::max(*due_ - now, 0.0) * 1000 + 1) : -1;
      // With no events asked for, poll() tells only that the other end has gone.
      std::array<pollfd, 5> ready{{{tree_.descriptor(), POLLIN, 0},
                                   {running_ ? running_->descriptor() : -1, POLLIN, 0},
                                   {stop_.descriptor(), POLLIN, 0},
                                   {STDOUT_FILENO, 0, 0},
                                   {STDERR_FILENO, 0, 0}}};
      poll(ready.data(), ready.size(), wait);
      if (ready[3].revents != 0 || ready[4].revents != 0) break;
      try {
        step(ready[1].revents != 0);
      } catch (const Error& error) {
        // As for a registry that is half edited. What is owed stays so, until the next save.
        log::error(error.what());
        has_news_ = false;
      }
    }
    running_.reset();
    return kSignalBase + (stop_.raised() ? process::SignalTrap::caught() : SIGPIPE);
  }

 private:
  void step(bool has_ended) {
    const double now = units::steady_seconds();
    if (tree_.take_events()) {
      if (!due_) first_event_ = now;
      due_ = std::min(now + kQuietSeconds, first_event_ + kLongestWaitSeconds);
    }
    if (due_ && (has_ended || now >= *due_)) take_saves();
    if (has_ended) end_run();
    if (running_ || due_ || !has_news_) return;
    start(std::make_unique<TestRun>(arguments_, next_request(), environment_, terminal_,
                                    &tree_.work()));
  }

  void say(const std::string& words, report::Colour colour = report::Colour::Faint) {
    const std::lock_guard lock(showing_);
    terminal_.line(terminal_.styled(words, colour));
    terminal_.flush();
  }

  void take_saves() {
    const double started = units::steady_seconds();
    due_.reset();
    const auto glanced = tree_.glance();
    if (glanced) decide(*glanced, started);
    const std::vector<Change> changes = tree_.refresh();
    if (!glanced) decide(changes, started);
    for (const auto& change : changes) (running_ ? meanwhile_ : owed_).insert(change.path);
    has_news_ |= !running_ && !changes.empty();
  }

  // This only tells, and stops a stale run. What runs next is planned from the tree.
  void decide(std::vector<Change> changes, double started) {
    // A file that comes or goes may be a test's own, which only the run's end will tell.
    std::erase_if(changes, [&](const Change& change) {
      return running_ && (!planned_on_->has_file(change.path) || sorter_.is_no_save(change.path));
    });
    if (changes.empty()) return;
    Strings files;
    for (const auto& change : changes) files.push_back(change.path);
    const Strings projects = forecast_->affected_by(changes);
    const bool is_stale = running_ && running_->is_waiting_for_any(projects);
    if (is_stale) running_->cancel();
    is_cancelled_ |= is_stale;
    say(fmt::format(
        "{} changed, which affects {}{}", text::summarize(files, kMostNamedInWatch),
        projects.empty() ? "no known tests" : text::summarize(projects, kMostNamedInWatch),
        is_stale ? ". Stopping the run that it has made stale" : ""));
    log::debug(fmt::format("decided in {:.1f} ms", (units::steady_seconds() - started) * 1000));
  }

  // Until the first run has come to its end, its selection is owed too.
  engine::Request next_request() const {
    engine::Request request = arguments_.request;
    if (!has_had_a_run_ || !request.projects.empty()) return request;
    request.all = request.fetch = false;
    request.files.clear();
    const git::Checkout& checkout = tree_.work().checkout();
    for (const auto& file : owed_)
      request.files.push_back(path::join(path::join(checkout.top, checkout.prefix), file));
    return request;
  }

  void start(std::unique_ptr<TestRun> run) {
    has_news_ = is_cancelled_ = false;
    planned_on_ = run->session().tree();
    const engine::Session& session = run->session();
    running_ = std::make_unique<BackgroundRun>(std::move(run), showing_);
    forecast_.emplace(session);
  }

  void end_run() {
    const auto ended = std::move(running_);
    TestRun& run = ended->join();
    note_standing(run);
    forecast_->load_reads();
    if (!is_cancelled_) {
      owed_ = folders_left_untested(run);
      has_had_a_run_ = true;
      run.conclude();
    }
    const auto [saves, suspects] = sorter_.sort(std::exchange(meanwhile_, {}), *planned_on_,
                                                tree_.work().tree(), run.outcome());
    owed_.insert(saves.begin(), saves.end());
    owed_.insert(suspects.begin(), suspects.end());
    has_news_ = is_cancelled_ || !saves.empty();
    if (!has_news_) say_how_it_stands(suspects);
  }

  void say_how_it_stands(const std::vector<RepoPath>& suspects) {
    if (!suspects.empty()) {
      say(fmt::format("Files change in every run, so these are untested until the next save: {}. "
                      "If tests write them, add them to .gitignore.",
                      text::summarize(suspects, kMostNamedInWatch)),
          report::Colour::Yellow);
    }
    if (!failing_.empty()) {
      say("Failing: " + text::summarize({failing_.begin(), failing_.end()}, kMostNamedInWatch),
          report::Colour::Red);
    }
    say("Watching for changes. Ctrl-C ends it.");
  }

  void note_standing(const TestRun& run) {
    const auto& projects = run.plan().workspace->projects;
    std::erase_if(failing_,
                  [&](const std::string& name) { return !run.plan().workspace->find(name); });
    for (size_t at = 0; at < projects.size(); ++at) {
      const Status status = run.outcome().results[at].status;
      if (is_failure(status)) {
        failing_.insert(projects[at].name);
      } else if (status != Status::Unaffected && status != Status::Cancelled) {
        failing_.erase(projects[at].name);
      }
    }
  }

  const Arguments& arguments_;
  const Environment& environment_;
  std::mutex showing_;
  report::Terminal terminal_;
  process::Latch stop_;
  git::FollowedTree tree_;
  // When the events so far count as one save.
  std::optional<double> due_;
  double first_event_ = 0;
  // The files and folders that no finished run has tested, and the changes during the present one.
  std::set<RepoPath> owed_;
  std::set<RepoPath> meanwhile_;
  SaveSorter sorter_;
  bool has_news_ = false;
  bool has_had_a_run_ = false;
  bool is_cancelled_ = false;
  std::set<std::string> failing_;
  std::optional<FileTree> planned_on_;
  std::optional<engine::Forecast> forecast_;
  std::unique_ptr<BackgroundRun> running_;
};

}  // namespace

int run_watch(const Arguments& arguments, const Environment& environment) {
  return WatchLoop(arguments, environment).run();
}

}  // namespace testwake::cli
