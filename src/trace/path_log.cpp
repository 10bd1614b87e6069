#include "path_log.hpp"

#include <utility>
#include "testwake/base/platform.hpp"
#include "testwake/tools/reads.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::trace {
namespace {

using Way = Use::Way;

bool is_device(std::string_view file) {
  return file.starts_with("/dev/") && !file.starts_with("/dev/shm/");
}

std::optional<std::string> source_of(std::string_view file, std::string_view top) {
  for (const auto hook : tools::read_rules().source_of) {
    if (auto source = hook(file, top)) return source;
  }
  return std::nullopt;
}

bool is_recorded(const Place& place) { return place.area == Area::Repository; }

bool is_for_compiled_sources(std::string_view folder) {
  return contains(tools::read_rules().compile_caches, '/' + std::string(path::name(folder)) + '/');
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

PathLog::PathLog(const Scope& scope, Trace& trace)
    : scope_(scope), trace_(trace), places_(scope), outside_(scope, trace) {
  for (const auto folder : text::split(scope.environment.get("PATH"), ':')) {
    if (folder.starts_with('/')) search_folders_.insert(path::join(folder, ""));
  }
}

bool PathLog::is_own_output(std::string_view real) const {
  for (; !made_.empty() && real.size() > 1; real = path::parent(real)) {
    if (made_.contains(real)) return true;
  }
  return false;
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
  return is_in(scope_.environment.get("TMPDIR")) ||
         (is_in("/tmp") && !is_in(scope_.environment.get("HOME"))) ||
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

bool PathLog::note_own_file(const std::string& real, Way way, const Describe& describe) {
  if (is_own_output(real)) return false;
  TracedPath& path = traced(real);
  // Opening a folder shows nothing until it is listed.
  if (way == Way::Read && path.first_seen && S_ISDIR(path.first_seen->mode)) way = Way::Probe;
  if (way == Way::List && path.names.empty()) path.names = files::names_in(real);
  bool is_new_use = false;
  for (auto& use : describe(way)) is_new_use |= path.uses.insert(std::move(use)).second;
  // Something else has made it since it was sought, and may remove it before the run ends.
  if (is_new_use && !path.first_seen && path.uses.size() > 1)
    path.first_seen = files::link_stamp(real);
  return false;
}

// A build driver's look at its own folder says nothing that its look at the sources does not. A
// task's use of such state is kept with its outputs instead.
bool PathLog::note_derived(const Place& place, Way way, const Describe& describe) {
  const bool is_git = place.area == Area::Git;
  if (is_own_output(place.real) || (trace_.follows_state && !is_git)) return false;
  std::vector<Use> uses = describe(way);
  std::erase_if(uses, [&](const Use& use) {
    const bool is_by_a_build =
        use.by != Use::By::Tests || use.incremental || use.context == kSearchContext;
    // An adapter in the driver judges tests by what was built, which may be stale.
    const bool is_a_drivers =
        use.by == Use::By::Crawl || (use.by == Use::By::Toolchain && use.context != kSearchContext);
    return !is_git && (is_a_drivers || (way != Way::Read && is_by_a_build));
  });
  if (uses.empty()) return false;
  const auto [found, is_new] = (is_git ? trace_.git_data : trace_.derived).try_emplace(place.real);
  if (is_new) found->second.first_seen = place.stamp;
  found->second.uses.insert(uses.begin(), uses.end());
  return false;
}

bool PathLog::note(const Place& place, Way way, const Describe& describe) {
  if (place.area == Area::Repository) return note_own_file(place.real, way, describe);
  if (place.area == Area::Git || place.area == Area::Build)
    return note_derived(place, way, describe);
  // Beside compiled sources, a file of another kind is one that some build has left.
  if (place.state == ToolState::Cache && place.depth > 0 && way == Way::Read &&
      is_for_compiled_sources(path::parent(place.real)))
    return note_derived(place, way, describe);
  if (place.area >= Area::Temporary || place.real == platform::own_program()) return true;
  const bool is_own = is_own_output(place.real);
  if (is_own && places_.is_in_temporary_folder(place.real)) return true;
  return outside_.note(place, describe(way).front(), is_own);
}

// A compiled file that is no newer than the last change of its source may have been made from
// other text. It then counts by its own bytes too.
void PathLog::note_compiled(const std::string& compiled, const std::string& source,
                            const Describe& describe) {
  use(source, Way::Read, true, describe);
  if (!path::within(source, scope_.top) || places_.at(source, true).area != Area::Repository)
    return;
  const auto made = files::stamp(compiled);
  const auto changed = files::stamp(source);
  if (made && changed && made->modified_ns < changed->changed_ns)
    note_derived(places_.at(compiled, true), Way::Read, describe);
}

// Tools such as git rewrite their settings whether or not anything has changed.
void PathLog::note_bytes_before(const Place& place) {
  constexpr std::uint64_t kLargest = 1U << 20U;
  if (!place.stamp || !S_ISREG(place.stamp->mode) || place.stamp->size > kLargest ||
      (place.area != Area::Git && place.area != Area::Outside) ||
      first_stamp_of(place.real) != place.stamp)
    return;
  bytes_before_.try_emplace(place.real, Digest::of(files::read(place.real).value_or("")));
}

std::optional<FileStamp> PathLog::first_stamp_of(const std::string& real) const {
  if (const auto found = trace_.git_data.find(real); found != trace_.git_data.end())
    return found->second.first_seen;
  const auto found = trace_.outside.find(real);
  return found == trace_.outside.end() ? std::nullopt : found->second.first_seen;
}

void PathLog::note_pipe(const Place& place) {
  if (place.stamp && S_ISFIFO(place.stamp->mode) && place.area <= Area::Temporary &&
      !is_own_output(place.real))
    trace_.unrepeatable = place.real;
}

bool PathLog::note_search(const std::string& written) {
  if (!search_folders_.contains(path::parent(written))) return false;
  const auto name = path::name(written);
  if (!text::is_one_of(name, {"", ".", ".."})) trace_.programs.emplace(name);
  return true;
}

void PathLog::use(const std::string& written, Way way, bool follow, const Describe& describe) {
  PathSet& settled = settled_.at(static_cast<size_t>(way) * 2 + (follow ? 1 : 0));
  if (settled.contains(written) || is_device(written)) return;
  if (const auto source = way == Way::Read ? source_of(written, scope_.top) : std::nullopt)
    return note_compiled(written, *source, describe);
  const Place place = places_.at(written, follow);
  // A search along PATH counts by the program that it finds, whichever folders it tries first.
  const bool is_search = way == Way::Probe && note_search(written);
  if (is_search && place.area != Area::Repository && !path::within(written, scope_.top)) return;

  bool is_settled = !written.starts_with("/proc/");
  for (const auto& [real, area] : place.links) {
    if (settled_links_.contains(real)) continue;
    const Place link{.real = real, .area = area, .depth = 1, .stamp = files::link_stamp(real)};
    if (note(link, Way::Read, describe)) {
      settled_links_.insert(real);
    } else {
      is_settled = false;
    }
  }
  is_settled &= note(place, way, describe);
  if (way == Way::Read) note_pipe(place);
  trace_.uses_warm_cache |= (place.state == ToolState::Cache || place.area == Area::Cache) &&
                            place.stamp && S_ISREG(place.stamp->mode) && !is_own_output(place.real);
  if (is_settled) settled.insert(written);
  if (place.area == Area::Repository) return;
  if (trace_.has_producers && is_scratch(place) && !is_in_cache(place.real))
    trace_.scratch_uses.insert(place.real);
  if (TracedState* state = traced_state(place, false))
    state->read |= way == Way::Read && state->first_seen && !state->written;
}

void PathLog::execute(const std::string& written, const Describe& describe) {
  const bool on_path = note_search(written);
  const Place place = places_.at(written, true);
  // Outside the repository, a program counts by its name or path, as one of `programs`.
  if (path::within(written, scope_.top) || path::within(place.real, scope_.top) ||
      place.area == Area::Build || !(on_path || is_lasting_program(place.real)))
    use(written, Way::Read, true, describe);
  if (on_path || path::within(written, scope_.top) || path::within(place.real, scope_.top) ||
      written.starts_with("/proc/") || trace_.programs.contains(written)) {
    return;
  }
  if (place.area != Area::Build && is_lasting_program(place.real)) trace_.programs.insert(written);
}

// Adapters start testwake itself, as a shim for a runner.
bool PathLog::is_lasting_program(const std::string& real) const {
  return files::is_file(real) && !is_own_output(real) && !is_cached_program(real) &&
         real != platform::own_program();
}

void PathLog::write(const std::string& written, bool replaces, bool is_log) {
  if (is_device(written)) return;
  const Place place = places_.at(written, !replaces);
  if (replaces && places_.note_replaced(place.real)) settled_ = {};
  note_bytes_before(place);
  // What is there now may be a link to somewhere else, or a file that was sought in vain before.
  for (auto& settled : settled_) settled.erase(written);
  if (!is_recorded(place)) {
    if (TracedState* state = traced_state(place, true)) state->written = true;
    if (trace_.follows_state && !is_log && is_scratch(place) && !is_in_cache(place.real))
      trace_.scratch_writes.insert(place.real);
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

void PathLog::touch(const std::string& written) {
  const std::string real = places_.at(written, true).real;
  if (path::within(real, scope_.top) &&
      scope_.tree.has_file(path::relative(real, path::join(scope_.top, scope_.prefix))))
    write(written, false);
}

void PathLog::move_in(const std::string& written, bool is_own_work) {
  write(written, true);
  const Place place = places_.at(written, false);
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
  const Place place = places_.at(written, false);
  if (place.state != ToolState::None) {
    const auto state = trace_.state.find(place.real);
    return state != trace_.state.end() && state->second.written && !state->second.read;
  }
  auto places = path::ancestors(place.real);
  places.push_back(place.real);
  return is_own_output(place.real) &&
         std::none_of(places.begin(), places.end(),
                      [&](std::string_view each) { return only_moved_.contains(each); });
}

// `mkdir -p` tries folders that exist, and what is in those is not the run's own.
void PathLog::make(const std::string& written) {
  if (!files::link_stamp(written)) write(written, true);
}

void PathLog::add_to(const std::string& written) {
  if (is_device(written)) return;
  const Place place = places_.at(written, true);
  if (is_recorded(place)) {
    TracedPath& path = traced(place.real);
    path.appended |= !std::exchange(path.written, true) && !is_own_output(place.real);
  } else if (TracedState* state = traced_state(place, true)) {
    state->written = true;
  }
}

Strings PathLog::listed_below(const std::string& written) {
  const Place place = places_.at(written, false);
  if (!is_recorded(place)) return {};
  const std::string root = path::join(scope_.top, scope_.prefix);
  Strings found;
  for (const FileEntry* entry : scope_.tree.under(path::relative(place.real, root)))
    found.push_back(path::join(root, entry->path));
  return found;
}

void PathLog::finish() {
  for (const auto& [real, before] : bytes_before_) {
    if (Digest::of(files::read(real).value_or("")) != before) continue;
    const auto git = trace_.git_data.find(real);
    (git != trace_.git_data.end() ? git->second.first_seen : trace_.outside[real].first_seen) =
        files::link_stamp(real);
  }
  // What an earlier run left in the temporary folder, and this one cleared away.
  std::erase_if(trace_.outside, [&](const auto& each) {
    return places_.is_in_temporary_folder(each.first) && is_own_output(each.first);
  });
  std::unordered_set<std::string_view> written_to;
  for (const auto& file : made_) written_to.insert(path::parent(file));
  outside_.finish([&](const std::string& real) { return is_own_output(real); },
                  [&](const std::string& real) { return written_to.contains(real); });
  // What the run has rewritten in a build folder is the tool's own notes, or was found out of date.
  std::erase_if(trace_.derived, [&](const auto& each) {
    return is_own_output(each.first) || written_to.contains(each.first) ||
           each.second.first_seen != files::link_stamp(each.first);
  });
}

}  // namespace testwake::trace
