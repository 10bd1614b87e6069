#include "announced_threads.hpp"

#include <fmt/format.h>

#include <set>

#include "testwake/base/files.hpp"

namespace testwake::trace {

void AnnouncedThreads::expect(Context context, std::string_view name) {
  expected_.push_back({context, std::string(name.substr(0, kLongestName))});
}

std::string AnnouncedThreads::read_about(pid_t thread, std::string_view file) const {
  return files::read(fmt::format("/proc/{}/task/{}/{}", process_, thread, file)).value_or("");
}

// A thread that has been joined may still be listed for a moment.
bool AnnouncedThreads::has_ended(pid_t thread) const {
  constexpr size_t kFlagsAfterName = 6;
  constexpr unsigned long kExiting = 4;
  const std::string status = read_about(thread, "stat");
  const auto fields = text::words(std::string_view(status).substr(status.rfind(')') + 1));
  return fields.size() <= kFlagsAfterName ||
         (std::strtoul(fields[kFlagsAfterName].data(), nullptr, 10) & kExiting) != 0;
}

// Threads may ask for their names in any order. Each has its starter's until the tracer answers.
void AnnouncedThreads::find_new_threads() {
  const std::string inherited = read_about(process_, "comm");
  std::set<pid_t> unnamed;
  for (const auto& id : files::names_in(fmt::format("/proc/{}/task", process_))) {
    const auto thread = static_cast<pid_t>(std::strtol(id.c_str(), nullptr, 10));
    if (thread != process_ && !running_.contains(thread) && read_about(thread, "comm") == inherited)
      unnamed.insert(thread);
  }
  for (const pid_t thread : unnamed) {
    // Ids rise until they start again from the bottom.
    is_lost_ |= thread < newest_ || found_ == expected_.size();
    if (is_lost_) return;
    newest_ = thread;
    running_[thread] = found_++;
  }
}

std::optional<Context> AnnouncedThreads::context_of(pid_t thread, std::string_view name) {
  if (!is_lost_ && !running_.contains(thread)) find_new_threads();
  const auto place = running_.find(thread);
  if (is_lost_ || place == running_.end()) return std::nullopt;
  Expected& expected = expected_[place->second];
  if (std::exchange(expected.is_named, true)) return std::nullopt;
  is_lost_ = expected.name != name;
  return is_lost_ ? std::nullopt : std::optional(expected.context);
}

std::vector<Context> AnnouncedThreads::take_ended() {
  std::vector<Context> ended;
  std::erase_if(running_, [&](const auto& each) {
    if (!has_ended(each.first)) return false;
    ended.push_back(expected_[each.second].context);
    return true;
  });
  return ended;
}

std::vector<Context> AnnouncedThreads::doubted() const {
  if (!is_lost_ && std::ranges::all_of(expected_, &Expected::is_named)) return {};
  std::vector<Context> contexts;
  contexts.reserve(expected_.size());
  for (const auto& each : expected_) contexts.push_back(each.context);
  return contexts;
}

}  // namespace testwake::trace
