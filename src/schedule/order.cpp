#include "testwake/schedule/order.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>

namespace testwake::schedule {
namespace {

using Order = std::vector<size_t>;
using Estimates = std::vector<Estimate>;

// How much longer a run may be expected to take, for the sake of early failures.
constexpr double kAllowedDelay = 0.02;
// No command starts sooner, so differences below this are noise.
constexpr double kLeastCostSeconds = 0.01;

Order by_falling(const Estimates& tasks, const auto& measure) {
  Order order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t left, size_t right) {
    return measure(tasks[left]) > measure(tasks[right]);
  });
  return order;
}

Order longest_first(const Estimates& tasks) {
  return by_falling(tasks, [](const Estimate& task) {
    return task.seconds.value_or(std::numeric_limits<double>::infinity());
  });
}

// On one worker, no order gives a shorter expected wait for the first failure.
Order likeliest_first(const Estimates& tasks) {
  std::vector<double> times;
  for (const auto& task : tasks) {
    if (task.seconds) times.push_back(*task.seconds);
  }
  std::sort(times.begin(), times.end());
  const double usual = times.empty() ? 1 : times[times.size() / 2];
  return by_falling(tasks, [&](const Estimate& task) {
    return task.chance / std::max(task.seconds.value_or(usual), kLeastCostSeconds);
  });
}

// The `anchors` longest, then the `promoted` likeliest, then the rest by length.
Order blended(const Order& longest, size_t anchors, const Order& likeliest, size_t promoted) {
  Order order;
  std::vector<bool> placed(longest.size());
  const auto place = [&](const Order& from, size_t count) {
    for (size_t at = 0; at < count; ++at) {
      if (!placed[from[at]]) order.push_back(from[at]);
      placed[from[at]] = true;
    }
  };
  place(longest, anchors);
  place(likeliest, promoted);
  place(longest, longest.size());
  return order;
}

double length_of_run(const Estimates& tasks, const Order& order, unsigned at_once) {
  std::priority_queue<double, std::vector<double>, std::greater<>> ends;
  double length = 0;
  for (const size_t task : order) {
    double end = tasks[task].seconds.value_or(0);
    if (ends.size() == at_once) {
      end += ends.top();
      ends.pop();
    }
    ends.push(end);
    length = std::max(length, end);
  }
  return length;
}

// Where the run cannot be foreseen, only so little goes first that it cannot delay the rest much.
Order with_a_few_promoted(const Estimates& tasks, const Order& longest, const Order& likeliest) {
  double allowance = 0;
  for (const auto& task : tasks) allowance += kAllowedDelay * task.seconds.value_or(0);
  Order promoted;
  for (const size_t task : likeliest) {
    const auto seconds = tasks[task].seconds;
    if (!seconds || *seconds > allowance) continue;
    allowance -= *seconds;
    promoted.push_back(task);
  }
  return blended(longest, 0, promoted, promoted.size());
}

}  // namespace

Order start_order(const Estimates& tasks, unsigned at_once, Aim aim) {
  Order longest = longest_first(tasks);
  if (aim == Aim::ShortestRun) return longest;
  Order likeliest = likeliest_first(tasks);
  if (aim == Aim::FirstFailure || at_once <= 1) return likeliest;
  const auto is_unforeseeable = [](const Estimate& task) { return task.may_wait || !task.seconds; };
  if (std::any_of(tasks.begin(), tasks.end(), is_unforeseeable))
    return with_a_few_promoted(tasks, longest, likeliest);
  const double limit = (1 + kAllowedDelay) * length_of_run(tasks, longest, at_once);
  // Half at most, so that short tasks are left to even out the end when estimates are off.
  for (size_t promoted = tasks.size() / 2; promoted > 0; promoted /= 2) {
    for (size_t anchors = 0; anchors < std::min<size_t>(at_once, tasks.size());
         anchors += anchors / 4 + 1) {
      Order order = blended(longest, anchors, likeliest, promoted);
      if (length_of_run(tasks, order, at_once) <= limit) return order;
    }
  }
  return longest;
}

}  // namespace testwake::schedule
