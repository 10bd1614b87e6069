#include "outside_log.hpp"

#include "testwake/tools/reads.hpp"

namespace testwake::trace {
namespace {

// What says more of a file takes the place of what says less.
void widen(std::optional<Read::Kind>& known, Read::Kind kind) {
  const auto rank = [](Read::Kind each) {
    return each == Read::Kind::Presence ? 0 : each == Read::Kind::Meaning ? 1 : 2;
  };
  if (!known || rank(kind) > rank(*known)) known = kind;
}

// A package manager looks at all that it has installed or kept. What tests use, they read too.
bool is_managers_own(const Place& place, const Use& use) {
  return use.by == Use::By::Toolchain && place.depth > 0 &&
         (place.area == Area::Installed || place.area == Area::Cache) &&
         tools::meaning_of(place.real) == nullptr;
}

}  // namespace

bool OutsideLog::note(const Place& place, const Use& use, bool is_own) {
  const bool is_listing = use.way == Use::Way::List;
  // Other checkouts come and go above this one, and other versions in a store of downloads.
  if (is_listing && (path::within(scope_.top, place.real) || place.area == Area::Download))
    return true;
  if (is_managers_own(place, use)) return false;
  const bool is_fetched = place.area == Area::Installed || place.area == Area::Download;
  // A file that the run has made matters only if it looked first, or would keep one that is there.
  if (is_own &&
      (place.area == Area::Cache || (!is_fetched && !trace_.outside.contains(place.real))))
    return true;

  const auto [found, is_new] = trace_.outside.try_emplace(place.real);
  OutsidePath& path = found->second;
  if (is_new) {
    path.first_seen = place.stamp;
    path.is_replaceable = place.area == Area::Download;
    if (place.area == Area::Installed) installed_.insert(place.real);
  }
  path.may_be_bookkeeping &=
      use.by == Use::By::Toolchain || place.area == Area::Cache || place.area == Area::Download;
  const bool is_folder = path.first_seen && S_ISDIR(path.first_seen->mode);
  const bool is_read = !is_folder && (use.way == Use::Way::Read || use.incremental);
  const bool has_meaning = (is_listing || is_read) && tools::meaning_of(place.real) != nullptr;
  const Read::Kind in_full = is_listing ? Read::Kind::Names
                             : is_read  ? Read::Kind::Content
                                        : Read::Kind::Presence;
  widen(is_listing ? path.listing : path.use,
        has_meaning && use.by_meaning ? Read::Kind::Meaning : in_full);
  const bool may_widen = use.way == Use::Way::Probe && path.first_seen && !is_folder;
  return use.by != Use::By::Toolchain && !(has_meaning && use.by_meaning) &&
         (!may_widen || path.use == Read::Kind::Content);
}

void OutsideLog::finish(const std::function<bool(const std::string&)>& is_own,
                        const std::function<bool(const std::string&)>& is_written_to) {
  for (auto& [real, path] : trace_.outside) {
    const bool is_installed = installed_.contains(real);
    path.is_replaceable |= (is_installed || !path.first_seen) && is_own(real);
    if (!path.listing || !is_written_to(real)) continue;
    // An install ends with the same names each time. Elsewhere they may be logs, one for each run.
    if (is_installed) {
      path.is_written_to = true;
    } else {
      path.listing.reset();
    }
  }
}

}  // namespace testwake::trace
