#include "places.hpp"

#include "testwake/tools/reads.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::trace {
namespace {

constexpr int kMostHops = 40;
// A cache is known by its name only this near to a folder for caches. Elsewhere, `pip` or
// `telemetry` may be code.
constexpr unsigned kDeepestNamedCache = 2;

std::string real_folder(const std::string& folder) {
  return folder.starts_with('/') ? files::real_path(folder).value_or(path::join("", folder)) : "";
}

bool is_installed_folder(const std::string& real) {
  const tools::ReadRules& rules = tools::read_rules();
  const auto marks_it = [&](const tools::MarkedFolder& each) {
    return each.state == ToolState::Installed &&
           (each.name.empty() || each.name == path::name(real)) &&
           files::is_file(path::join(real, each.marker));
  };
  return rules.installed.has(path::name(real)) ||
         std::ranges::any_of(rules.marked_folders, marks_it);
}

bool is_bookkeeping(std::string_view real) {
  return std::ranges::any_of(tools::read_rules().is_bookkeeping,
                             [&](const auto hook) { return hook(real); });
}

bool is_download(const std::string& real) {
  return std::ranges::any_of(tools::read_rules().downloads,
                             [&](const auto hook) { return hook(real); });
}

bool is_named_cache(std::string_view name, bool is_near_caches) {
  const tools::ReadRules& rules = tools::read_rules();
  return (is_near_caches || name.starts_with('.') || name.starts_with('_')) &&
         (rules.named_caches.has(name) || rules.caches.has(name));
}

Area area_of(ToolState state) {
  if (state == ToolState::None) return Area::Repository;
  if (state == ToolState::Installed) return Area::Installed;
  return state == ToolState::Other ? Area::Build : Area::Bookkeeping;
}

}  // namespace

bool is_system_state(std::string_view path) {
  static const tools::Names kPlaces{
      // The kernel's view of this moment, and the services of this boot.
      "/proc", "/sys", "/dev", "/run/systemd", "/run/nscd", "/var/run/nscd", "/run/lock",
      "/etc/mtab",
      // Who and where the machine is, which differs in every CI job.
      "/etc/hostname", "/etc/hosts", "/etc/resolv.conf", "/etc/machine-id",
      "/var/lib/dbus/machine-id", "/etc/passwd", "/etc/group",
      // An index of all libraries. Those that are loaded count.
      "/etc/ld.so.cache"};
  return std::ranges::any_of(kPlaces, [&](auto place) { return path::within(path, place); });
}

Places::Places(const Scope& scope)
    : scope_(scope),
      home_(real_folder(scope.environment.get("HOME"))),
      temporary_(real_folder(scope.environment.get("TMPDIR"))),
      cache_roots_{real_folder(scope.environment.xdg_folder("XDG_CACHE_HOME", ".cache"))},
      settings_root_(real_folder(scope.environment.xdg_folder("XDG_CONFIG_HOME", ".config"))) {
  if (temporary_.size() <= 1) temporary_ = real_folder("/tmp");
  for (const auto& folder : scope.git_folders) git_folders_.push_back(real_folder(folder));
}

bool Places::is_in_temporary_folder(std::string_view real) const {
  const auto is_nearer = [&](const std::string& folder) {
    return folder.size() > temporary_.size() && path::within(real, folder);
  };
  return path::within(real, temporary_) && !is_nearer(home_) && !is_nearer(scope_.top);
}

Place Places::at(const std::string& written, bool follow) {
  int hops = 0;
  return step(folder_at(std::string(path::parent(written)), hops), path::name(written), follow,
              false, hops);
}

bool Places::note_replaced(const std::string& real) {
  if (!passed_.contains(real)) return false;
  // Not clear(), which takes as long as the table was ever large.
  folders_ = decltype(folders_)();
  passed_ = decltype(passed_)();
  return true;
}

const Place& Places::folder_at(const std::string& written, int& hops) {
  static const Place root{"/"};
  if (written.size() <= 1) return root;
  if (const auto known = folders_.find(written); known != folders_.end()) return known->second;
  Place place = step(folder_at(std::string(path::parent(written)), hops), path::name(written), true,
                     true, hops);
  // A descriptor or a working folder under /proc may lead elsewhere at the next call.
  return folders_[written.starts_with("/proc/") ? "/proc/" : written] = std::move(place);
}

Place Places::step(Place from, std::string_view name, bool follow, bool is_folder, int& hops) {
  if (name == "..") {
    Place above = folder_at(std::string(path::parent(from.real)), hops);
    above.links.insert(above.links.end(), from.links.begin(), from.links.end());
    from = std::move(above);
  }
  if (name.empty() || name == "." || name == "..") {
    from.stamp = files::link_stamp(from.real);
    return from;
  }
  const ToolState state_above = from.state;
  from.real.append(from.real == "/" ? "" : "/").append(name);
  set_state(from, name);
  ++from.depth;
  const Area area = area_below(from, state_above, is_folder);
  if (std::exchange(from.area, area) != area) from.depth = 0;
  from.stamp = files::link_stamp(from.real);
  const bool is_link = from.stamp && S_ISLNK(from.stamp->mode);
  const auto target = is_link && hops < kMostHops ? files::link_target(from.real) : std::nullopt;
  if (is_folder || target) passed_.insert(from.real);
  if (!target) return from;
  // A process may follow the link by itself, and open only what it leads to.
  Place linked = through_link(from, *target, is_folder, ++hops);
  return follow ? linked : from;
}

Place Places::through_link(Place link, const std::string& target, bool is_folder, int& hops) {
  std::string written =
      target.starts_with('/') ? target : std::string(path::parent(link.real)) + '/' + target;
  while (written.size() > 1 && written.back() == '/') written.pop_back();
  Place place = step(folder_at(std::string(path::parent(written)), hops), path::name(written), true,
                     is_folder, hops);
  // Linked code is no temporary file, under whichever name it is opened later.
  if (place.area == Area::Temporary && link.area < Area::Temporary && place.real != temporary_) {
    place.area = Area::Outside;
    if (linked_.insert(place.real).second) note_replaced(place.real);
  }
  passed_.insert(link.real);
  place.links.insert(place.links.end(), link.links.begin(), link.links.end());
  if (link.area < Area::Temporary) place.links.push_back({std::move(link.real), link.area});
  return place;
}

void Places::set_state(Place& place, std::string_view name) const {
  if (place.state == ToolState::None) {
    if (place.real.size() <= scope_.top.size() || !path::within(place.real, scope_.top)) return;
    const auto from_top = std::string_view(place.real).substr(scope_.top.size() + 1);
    place.state = tool_state_of(scope_.tree, path::relative(from_top, scope_.prefix), place.real);
  } else if (place.state == ToolState::Installed && is_cache_among_packages(name)) {
    place.state = ToolState::Cache;
  } else if (place.state == ToolState::Installed && is_generated_among_packages(place.real)) {
    place.state = ToolState::Other;
  } else if (place.state == ToolState::Cache && tools::read_rules().products.has(name)) {
    place.state = ToolState::Product;
  }
}

// `place` still has the area of the folder above it.
Area Places::area_below(const Place& place, ToolState state_above, bool is_folder) const {
  const std::string& real = place.real;
  const auto name = path::name(real);
  if (real == scope_.top) return Area::Repository;
  // A worktree's `.git` is a file that only says where the rest is.
  if (name == ".git" && path::parent(real) == scope_.top && !contains(git_folders_, real))
    return Area::Bookkeeping;
  if (contains(git_folders_, real)) return Area::Git;
  // An object is named by its content, and is reached only through what does count.
  if (place.area == Area::Git) {
    const bool is_left_out = name == "objects" || (name == "testwake" && place.depth == 1);
    return is_left_out ? Area::Bookkeeping : Area::Git;
  }
  if (place.area == Area::Repository && place.state == ToolState::None) return Area::Repository;
  if (place.area == Area::System || is_system_state(real)) return Area::System;
  if (is_bookkeeping(real)) return Area::Bookkeeping;
  if (place.area == Area::Repository) return area_of(place.state);
  if (place.area == Area::Installed && is_cache_among_packages(name))
    return is_named_cache(name, true) ? Area::Bookkeeping : Area::Cache;
  if (place.area == Area::Installed || place.area == Area::Download) return place.area;
  if (state_above == ToolState::None) return area_outside(place, is_folder);
  const bool is_near_caches = place.area == Area::Cache && place.depth <= kDeepestNamedCache;
  return is_named_cache(name, is_near_caches) ? Area::Bookkeeping : place.area;
}

Area Places::area_outside(const Place& place, bool is_folder) const {
  const std::string& real = place.real;
  const auto name = path::name(real);
  if (real == temporary_) return Area::Temporary;
  if (real == home_ || linked_.contains(real)) return Area::Outside;
  // A tool may keep a whole environment in its cache.
  if (is_folder && is_download(real)) return Area::Download;
  if (is_folder && is_installed_folder(real)) return Area::Installed;
  if (place.area == Area::Bookkeeping) return place.area;
  const auto above = path::parent(real);
  const bool is_near_caches = ((place.area == Area::Cache || place.area == Area::Temporary) &&
                               place.depth <= kDeepestNamedCache) ||
                              above == settings_root_ || path::parent(above) == settings_root_;
  if (is_named_cache(name, is_near_caches)) return Area::Bookkeeping;
  if (!is_folder || place.area == Area::Cache || place.area == Area::Build) return place.area;
  if (name == ".cache" || contains(cache_roots_, real)) return Area::Cache;
  if (files::is_file(path::join(real, "CACHEDIR.TAG"))) return Area::Build;
  const bool is_in_a_repository =
      place.area == Area::Temporary && files::link_stamp(path::join(real, ".git"));
  return is_in_a_repository ? Area::Outside : place.area;
}

}  // namespace testwake::trace
