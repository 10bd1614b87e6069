#include "requests.hpp"

namespace testwake::tools::cargo {

namespace {

// Each layer of crates that are used on some platforms only may double a request's variants.
constexpr size_t kMostVariants = 256;
constexpr size_t kMostConditions = 64;

}  // namespace

void Requests::add_member(size_t member, const Strings& features) {
  const CrateNode& node = graph_.nodes[member];
  for (const bool for_host : {false, true}) {
    if (for_host && !node.is_proc_macro) continue;
    const Request start{.for_host = for_host};
    ask(start, member, "");
    // No feature can have this name.
    if (node.has_weak_features) made_.insert({member, "its own tests", for_host});
    for (const auto& feature : features) ask(start, member, feature);
    for (const auto& need : node.needs) {
      if (need.is_dev) use(start, need, {});
    }
  }
  while (!pending_.empty()) {
    const Request request = std::move(pending_.back());
    pending_.pop_back();
    follow(request);
  }
}

bool Requests::cover(const Request& request) const {
  for (auto each = made_.lower_bound({request.crate, request.feature, request.for_host});
       each != made_.end() && each->crate == request.crate && each->feature == request.feature &&
       each->for_host == request.for_host;
       ++each) {
    if (std::includes(request.conditions.begin(), request.conditions.end(),
                      each->conditions.begin(), each->conditions.end())) {
      return true;
    }
  }
  return false;
}

void Requests::ask(const Request& from, size_t crate, std::string feature) {
  const CrateNode& node = graph_.nodes[crate];
  if (node.is_local && feature == "default" && !node.features.contains(feature)) return;
  if (!is_complete_) return;
  Request request{crate, std::move(feature), from.for_host, from.conditions};
  if (cover(request)) return;
  if (!request.conditions.empty() &&
      (request.conditions.size() > kMostConditions ||
       ++variants_[{crate, request.feature, request.for_host}] > kMostVariants)) {
    is_complete_ = false;
    return;
  }
  made_.insert(request);
  if (node.is_local) pending_.push_back(std::move(request));
}

void Requests::use(Request from, const Need& need, const Strings& more_features) {
  from.for_host |= need.is_build;
  // The host's platform need not be the target's.
  if (!need.platform.empty()) {
    from.conditions.insert((from.for_host ? "host " : "") + need.platform);
  }
  from.for_host |= graph_.nodes[need.crate].is_proc_macro;
  ask(from, need.crate, "");
  for (const auto& feature : need.features) ask(from, need.crate, feature);
  for (const auto& feature : more_features) ask(from, need.crate, feature);
  if (need.defaults == Need::Defaults::Off) return;
  if (need.defaults == Need::Defaults::TurnedOn) from.conditions.insert("defaults turned on");
  if (need.defaults == Need::Defaults::TurnedOff) from.conditions.insert("defaults turned off");
  ask(from, need.crate, "default");
}

void Requests::follow(const Request& request) {
  const CrateNode& node = graph_.nodes[request.crate];
  if (const auto found = node.features.find(request.feature); found != node.features.end()) {
    for (const auto& implied : found->second) follow_implied(request, implied);
    return;
  }
  std::string_view key = request.feature;
  if (key.empty()) {
    for (const auto& need : node.needs) {
      if (!need.is_optional && !need.is_dev) use(request, need, {});
    }
    return;
  }
  if (key.starts_with("dep:")) key.remove_prefix(4);
  for (const Need* need : node.needs_named(key)) {
    if (need->is_optional && !need->is_dev) use(request, *need, {});
  }
}

void Requests::follow_implied(const Request& request, const std::string& implied) {
  const size_t slash = implied.find('/');
  if (slash == std::string::npos) return ask(request, request.crate, implied);
  const std::string key = implied.substr(0, slash);
  for (const Need* named : graph_.nodes[request.crate].needs_named(key)) {
    const Need& need = *named;
    if (need.is_dev) continue;
    use(request, need, {implied.substr(slash + 1)});
    if (!need.is_optional) continue;
    // It also turns on the feature that has the dependency's name.
    Request where_used = request;
    if (!need.platform.empty()) where_used.conditions.insert("naming " + need.platform);
    ask(where_used, request.crate, key);
  }
}

}  // namespace testwake::tools::cargo
