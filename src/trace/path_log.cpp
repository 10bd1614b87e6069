#include "path_log.hpp"

#include <utility>
#include "testwake/base/platform.hpp"
#include "testwake/tools/reads.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::trace {
namespace {

using Way = Use::Way;

constexpr int kMostHops = 40;

// Most calls are for these, and none of them leads into a repository.
bool is_system_path(std::string_view file) {
  for (const auto* folder :
       {"/usr/lib/", "/usr/include/", "/usr/share/", "/lib/", "/etc/", "/sys/", "/dev/"}) {
    if (file.starts_with(folder)) return true;
  }
  return false;
}

std::optional<std::string> source_of(std::string_view file, std::string_view top) {
  for (const auto hook : tools::read_rules().source_of) {
    if (auto source = hook(file, top)) return source;
  }
  return std::nullopt;
}

// Programs that a toolchain has built or unpacked for itself.
bool is_cached_program(std::string_view file) {
  for (const auto folder : path::ancestors(file)) {
    if (tools::read_rules().program_caches.has(path::name(folder)) ||
        files::is_file(path::join(folder, "CACHEDIR.TAG"))) {
      return true;
    }
  }
  return false;
}

}  // namespace

PathLog::PathLog(const Scope& scope, Trace& trace) : scope_(scope), trace_(trace) {
  for (const auto folder : text::split(scope.search_path, ':')) {
    if (folder.starts_with('/')) search_folders_.insert(path::join(folder, ""));
  }
}

const PathLog::Place& PathLog::folder_at(const std::string& written, int& hops) {
  static const Place root{"/"};
  if (written.size() <= 1) return root;
  if (const auto known = folders_.find(written); known != folders_.end()) return known->second;
  Place place = place_at(written, true, hops);
  // A descriptor or a working folder under /proc may lead elsewhere at the next call.
  return folders_[written.starts_with("/proc/") ? "/proc/" : written] = std::move(place);
}

PathLog::Place PathLog::place_at(const std::string& written, bool follow, int& hops) {
  return step(folder_at(std::string(path::parent(written)), hops), path::name(written), follow,
              hops);
}

PathLog::Place PathLog::step(Place from, std::string_view name, bool follow, int& hops) {
  if (name.empty() || name == ".") return from;
  const auto restart = [&](const std::string& written) {
    Place place = place_at(written, true, hops);
    place.links.insert(place.links.end(), from.links.begin(), from.links.end());
    return place;
  };
  if (name == "..") return restart(std::string(path::parent(from.real)));

  const std::string folder = from.real;
  from.real.append(folder == "/" ? "" : "/").append(name);
  const bool inside = path::within(from.real, scope_.top);
  if (inside && from.state == ToolState::None && from.real != scope_.top) {
    const auto from_top = std::string_view(from.real).substr(scope_.top.size() + 1);
    from.state = tool_state_of(scope_.tree, path::relative(from_top, scope_.prefix), from.real);
  } else if (from.state == ToolState::Installed && is_cache_among_packages(name)) {
    from.state = ToolState::Cache;
  } else if (from.state == ToolState::Installed && is_generated_among_packages(from.real)) {
    from.state = ToolState::Other;
  } else if (from.state == ToolState::Cache && tools::read_rules().products.has(name)) {
    from.state = ToolState::Product;
  }
  const auto target = follow && hops < kMostHops ? files::link_target(from.real) : std::nullopt;
  if (!target) return from;
  ++hops;
  if (inside && from.state == ToolState::None) from.links.push_back(from.real);
  return restart(target->starts_with('/') ? *target : folder + '/' + *target);
}

bool PathLog::is_recorded(const Place& place) const {
  return place.state == ToolState::None && path::within(place.real, scope_.top);
}

bool PathLog::is_own_output(const std::string& real) const {
  if (made_.empty()) return false;
  const auto folders = path::ancestors(real);
  return made_.contains(real) ||
         std::any_of(folders.begin(), folders.end(),
                     [&](std::string_view folder) { return made_.contains(std::string(folder)); });
}

TracedPath& PathLog::traced(const std::string& real) {
  const auto [found, is_new] =
      trace_.paths.try_emplace(real.substr(std::min(scope_.top.size() + 1, real.size())));
  if (is_new) found->second.first_seen = files::link_stamp(real);
  return found->second;
}

// A home folder may itself lie in /tmp, and what is installed there lasts.
bool PathLog::is_scratch(const Place& place) const {
  if (place.state != ToolState::None) return place.state == ToolState::Cache;
  const auto is_in = [&](std::string_view folder) {
    return folder.size() > 1 && path::within(place.real, folder);
  };
  return is_in(scope_.temporary_folder) || (is_in("/tmp") && !is_in(scope_.home)) ||
         text::has(place.real, "/.cache/");
}

// The part of a path that can say whether it is a cache. The repository may lie anywhere.
bool PathLog::is_in_cache(const std::string& real) const {
  return is_in_named_cache(
      std::string_view(real).substr(path::within(real, scope_.top) ? scope_.top.size() : 0));
}

// For a place that is not recorded. Null if this use of it does not matter.
TracedState* PathLog::traced_state(const Place& place, bool writes) {
  ToolState kind = place.state;
  if (kind != ToolState::Product && !trace_.follows_state) return nullptr;
  // Many tools look for this only to find the repository's top.
  if (!writes && (kind == ToolState::Installed || place.real.ends_with("/.git"))) return nullptr;
  if (kind == ToolState::None) {
    const bool is_device = place.real.starts_with("/proc/") || place.real.starts_with("/sys/");
    const bool matters = writes ? !is_device && !is_scratch(place) && !is_in_cache(place.real)
                                : text::has(place.real, "/.git/");
    if (!matters) return nullptr;
    kind = ToolState::Other;
  }
  const auto [found, is_new] = trace_.state.try_emplace(place.real);
  if (is_new) found->second = {kind, files::link_stamp(place.real)};
  return &found->second;
}

void PathLog::note(const std::string& real, Way way, const Describe& describe) {
  if (is_own_output(real)) return;
  TracedPath& path = traced(real);
  // Opening a folder shows nothing until it is listed.
  if (way == Way::Read && path.first_seen && S_ISDIR(path.first_seen->mode)) way = Way::Probe;
  if (way == Way::List && path.names.empty()) path.names = files::names_in(real);
  bool is_new_use = false;
  for (auto& use : describe(way)) is_new_use |= path.uses.insert(std::move(use)).second;
  // Something else has made it since it was sought, and may remove it before the run ends.
  if (is_new_use && !path.first_seen && path.uses.size() > 1)
    path.first_seen = files::link_stamp(real);
}

bool PathLog::note_search(const std::string& written) {
  if (!search_folders_.contains(std::string(path::parent(written)))) return false;
  const auto name = path::name(written);
  if (!text::is_one_of(name, {"", ".", ".."})) trace_.programs.emplace(name);
  return true;
}

void PathLog::use(const std::string& written, Way way, bool follow, const Describe& describe) {
  if (is_system_path(written) && !path::within(written, scope_.top)) return;
  if (way == Way::Probe) note_search(written);
  if (const auto source = way == Way::Read ? source_of(written, scope_.top) : std::nullopt) {
    return use(*source, way, true, describe);
  }
  int hops = 0;
  Place folder = folder_at(std::string(path::parent(written)), hops);
  // Elsewhere, a last look for a symlink is worth its time only for what is really read.
  follow = follow && (way != Way::Probe || is_recorded(folder));
  const Place place = step(std::move(folder), path::name(written), follow, hops);
  for (const auto& link : place.links) note(link, Way::Read, describe);
  if (is_recorded(place)) return note(place.real, way, describe);
  if (trace_.has_producers && is_scratch(place) && !is_in_cache(place.real))
    trace_.scratch_uses.insert(place.real);
  if (TracedState* state = traced_state(place, false))
    state->read |= way == Way::Read && state->first_seen && !state->written;
}

void PathLog::execute(const std::string& written, const Describe& describe) {
  const bool on_path = note_search(written);
  use(written, Way::Read, true, describe);
  int hops = 0;
  const Place place = place_at(written, true, hops);
  if (on_path || path::within(written, scope_.top) || path::within(place.real, scope_.top) ||
      written.starts_with("/proc/") || trace_.programs.contains(written)) {
    return;
  }
  // Adapters start testwake itself, as a shim for a runner.
  if (files::is_file(place.real) && !is_own_output(place.real) && !is_cached_program(place.real) &&
      place.real != platform::own_program()) {
    trace_.programs.insert(written);
  }
}

void PathLog::write(const std::string& written, bool replaces, bool is_log) {
  if (written.starts_with("/dev/") && !path::within(written, scope_.top)) return;
  int hops = 0;
  const Place place = place_at(written, !replaces, hops);
  // Not clear(), which takes as long as the table was ever large.
  if (replaces && (folders_.contains(written) || folders_.contains(place.real)))
    folders_ = decltype(folders_)();
  if (!is_recorded(place)) {
    if (TracedState* state = traced_state(place, true)) state->written = true;
    if (trace_.follows_state && !is_log && is_scratch(place) && !is_in_cache(place.real))
      trace_.scratch_writes.insert(place.real);
    if (place.state != ToolState::None) return;
  }
  if (is_own_output(place.real)) {
    // Another command may write to a folder that this one made, so each file is noted.
    if (is_recorded(place)) traced(place.real).written = true;
    return;
  }
  // Removing a folder that is not empty fails, and leaves what is in it to be read.
  if (files::is_folder(place.real) && !files::link_target(place.real) &&
      !files::names_in(place.real).empty()) {
    return;
  }
  if (is_recorded(place)) traced(place.real).written = true;
  made_.insert(place.real);
}

void PathLog::move_in(const std::string& written, bool is_own_work) {
  write(written, true);
  int hops = 0;
  const Place place = place_at(written, false, hops);
  if (is_own_work) {
    only_moved_.erase(place.real);
  } else {
    only_moved_.insert(place.real);
  }
  if (!is_recorded(place) || !is_own_output(place.real)) return;
  TracedPath& path = traced(place.real);
  path.moved_in = is_own_work;
  path.appended = !is_own_work;
}

bool PathLog::is_own_work(const std::string& written) {
  int hops = 0;
  const Place place = place_at(written, false, hops);
  if (place.state != ToolState::None) {
    const auto state = trace_.state.find(place.real);
    return state != trace_.state.end() && state->second.written && !state->second.read;
  }
  auto places = path::ancestors(place.real);
  places.push_back(place.real);
  return is_own_output(place.real) &&
         std::none_of(places.begin(), places.end(), [&](std::string_view each) {
           return only_moved_.contains(std::string(each));
         });
}

// `mkdir -p` tries folders that exist, and what is in those is not the run's own.
void PathLog::make(const std::string& written) {
  if (!files::link_stamp(written)) write(written, true);
}

void PathLog::add_to(const std::string& written) {
  if (is_system_path(written) && !path::within(written, scope_.top)) return;
  int hops = 0;
  const Place place = place_at(written, true, hops);
  if (is_recorded(place)) {
    TracedPath& path = traced(place.real);
    path.appended |= !std::exchange(path.written, true) && !is_own_output(place.real);
  } else if (TracedState* state = traced_state(place, true)) {
    state->written = true;
  }
}

Strings PathLog::listed_below(const std::string& written) {
  int hops = 0;
  const Place place = place_at(written, false, hops);
  if (!is_recorded(place)) return {};
  const std::string root = path::join(scope_.top, scope_.prefix);
  Strings found;
  for (const FileEntry* entry : scope_.tree.under(path::relative(place.real, root)))
    found.push_back(path::join(root, entry->path));
  return found;
}

}  // namespace testwake::trace
