#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "background_run.hpp"
#include "commands.hpp"
#include "reports.hpp"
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

// A job in the background would be stopped for reading its terminal.
bool has_the_keyboard() { return tcgetpgrp(STDIN_FILENO) == getpgrp(); }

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
      // With no events asked for, poll() tells only that the other end has gone.
      std::array<pollfd, 6> ready{{{tree_.descriptor(), POLLIN, 0},
                                   {running_ ? running_->descriptor() : -1, POLLIN, 0},
                                   {stop_.descriptor(), POLLIN, 0},
                                   {STDOUT_FILENO, 0, 0},
                                   {STDERR_FILENO, 0, 0},
                                   {has_the_keyboard() ? STDIN_FILENO : -1, POLLIN, 0}}};
      poll(ready.data(), ready.size(), milliseconds_to_wait());
      if (ready[3].revents != 0 || ready[4].revents != 0) break;
      if (ready[5].revents != 0 && has_the_keyboard()) take_keys();
      try {
        step(ready[1].revents != 0);
      } catch (const Error& error) {
        const std::string& top = tree_.work().checkout().top;
        if (!files::is_folder(top)) throw Error(fmt::format("{} has been removed", top));
        // As for a registry that is half edited. What is owed stays so, until the next save.
        log::error(error.what());
        say("Nothing more is tested until a save mends that.", report::Colour::Red);
        has_news_ = false;
        is_stuck_ = true;
      }
    }
    running_.reset();
    return kSignalBase + (stop_.raised() ? process::SignalTrap::caught() : SIGPIPE);
  }

 private:
  int milliseconds_to_wait() const {
    if (due_) return static_cast<int>(std::max(*due_ - units::steady_seconds(), 0.0) * 1000 + 1);
    // Nothing tells a job that it has come to the foreground.
    const bool is_in_background = tcgetpgrp(STDIN_FILENO) > 0 && !has_the_keyboard();
    return is_in_background ? 1000 : -1;
  }

  // Enter is for what no event tells of: an install, a server, a file that git ignores.
  void take_keys() {
    std::array<char, 256> typed;
    if (read(STDIN_FILENO, typed.data(), typed.size()) <= 0) return;
    if (running_) running_->cancel();
    is_cancelled_ = has_news_ = is_asked_again_ = true;
    tree_.doubt_events();
    due_ = first_event_ = units::steady_seconds();
  }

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
    if (glanced) decide(without_editors_files(*glanced), started);
    const std::vector<Change> changes = without_editors_files(tree_.refresh());
    if (!glanced) decide(changes, started);
    for (const auto& change : changes) (running_ ? meanwhile_ : owed_).insert(change.path);
    has_news_ |= !running_ && (is_stuck_ || !changes.empty());
  }

  std::vector<Change> without_editors_files(std::vector<Change> changes) const {
    const git::Checkout& checkout = tree_.work().checkout();
    std::erase_if(changes, [&](const Change& change) {
      return is_editors_own(path::name(change.path)) &&
             !(checkout.repository &&
               checkout.repository->index().find(path::join(checkout.prefix, change.path)));
    });
    return changes;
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

  // The next graph may lack the edge that a save has broken, and so may the base's.
  void owe_what_the_last_graph_reaches() {
    std::vector<Change> changes;
    for (const auto& file : owed_) {
      if (planned_on_->has_file(file)) changes.push_back({file});
    }
    for (auto& name : forecast_->dependents_of(changes))
      owed_projects_.try_emplace(std::move(name), "it depended on a file that has changed");
  }

  // Until the first run has come to its end, its selection is owed too.
  engine::Request next_request() {
    owe_what_the_last_graph_reaches();
    engine::Request request = arguments_.request;
    request.owed_projects = owed_projects_;
    request.retry_failed |= is_asked_again_;
    // A report has no line for earlier failures, and would pass without them.
    if (is_asked_again_ || arguments_.json || wants_reports(arguments_, environment_)) {
      for (const auto& name : failing_) request.owed_projects.try_emplace(name, "it was failing");
    }
    if (!has_had_a_run_ || is_asked_again_ || owed_.empty() || !request.projects.empty())
      return request;
    request.all = request.fetch = false;
    request.files.clear();
    const git::Checkout& checkout = tree_.work().checkout();
    for (const auto& file : owed_)
      request.files.push_back(path::join(path::join(checkout.top, checkout.prefix), file));
    return request;
  }

  void start(std::unique_ptr<TestRun> run) {
    has_news_ = is_cancelled_ = is_stuck_ = false;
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
      owe_only_what_is_untested(run);
      has_had_a_run_ = true;
      is_asked_again_ = false;
      run.conclude();
    }
    const auto [saves, suspects] = sorter_.sort(std::exchange(meanwhile_, {}), *planned_on_,
                                                tree_.work().tree(), run.outcome());
    owed_.insert(saves.begin(), saves.end());
    owed_.insert(suspects.begin(), suspects.end());
    has_news_ = is_cancelled_ || !saves.empty();
    if (!has_news_) say_how_it_stands(suspects);
  }

  void owe_only_what_is_untested(const TestRun& run) {
    owed_.clear();
    owed_projects_.clear();
    for (size_t at = 0; at < run.plan().goals; ++at) {
      if (run.outcome().results[at].status == Status::Cancelled)
        owed_projects_[run.plan().project_of(at).name] = "the last run stopped before it";
    }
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
    say(fmt::format("Watching for changes. {}Ctrl-C ends it.",
                    has_the_keyboard() ? "Enter runs again, and " : ""));
  }

  void note_standing(const TestRun& run) {
    std::erase_if(failing_,
                  [&](const std::string& name) { return !run.plan().workspace->find(name); });
    std::set<std::string> failed;
    for (size_t at = 0; at < run.plan().goals; ++at) {
      const Status status = run.outcome().results[at].status;
      const std::string& name = run.plan().project_of(at).name;
      if (is_failure(status)) failed.insert(name);
      if (status != Status::Unaffected && status != Status::Cancelled) failing_.erase(name);
    }
    failing_.merge(failed);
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
  // The files and projects that no finished run has tested, and the changes during the present one.
  std::set<RepoPath> owed_;
  std::map<std::string, std::string> owed_projects_;
  std::set<RepoPath> meanwhile_;
  SaveSorter sorter_;
  bool has_news_ = false;
  bool has_had_a_run_ = false;
  bool is_cancelled_ = false;
  bool is_asked_again_ = false;
  bool is_stuck_ = false;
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
