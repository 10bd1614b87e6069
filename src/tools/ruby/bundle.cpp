#include "bundle.hpp"

#include <set>

#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/log.hpp"

namespace testwake::tools::ruby {
namespace {

using GemIndex = std::multimap<std::string, const Gemspec*, std::less<>>;

void link_matches(Package& package, const GemIndex& index, const Value& wanted, bool test_only) {
  const auto start = std::string_view(wanted.text).substr(0, wanted.text.find('*'));
  std::set<const Gemspec*> linked;
  for (auto each = index.lower_bound(start); each != index.end() && each->first.starts_with(start);
       ++each) {
    if (!wanted.is_computed() && each->first != start) break;
    if (wildcard_matches(wanted.text, each->first) && linked.insert(each->second).second)
      package.links.push_back({RepoPath(each->second->folder()), wanted.origin, test_only});
  }
}

void add_features(const FileTree& tree, const Gemspec& gem, GemIndex& index) {
  for (const auto& entry : gem.load_path) {
    // `*` is any folder directly in the gem.
    const bool is_any = path::name(entry) == "*";
    const auto folder = is_any ? path::parent(entry) : std::string_view(entry);
    for (const FileEntry* file : tree.under(folder)) {
      if (!file->path.ends_with(".rb")) continue;
      std::string feature = path::relative(file->path, folder);
      feature.resize(feature.rfind('.'));
      index.emplace(is_any ? feature.substr(feature.find('/') + 1) : feature, &gem);
    }
  }
}

}  // namespace

Bundle::Bundle(const FileTree& tree, std::vector<const Gemspec*> gems, std::string_view lockfile)
    : gems_(std::move(gems)) {
  try {
    locked_ = parse_lockfile(lockfile);
  } catch (const Error& error) {
    log::debug(error.what());
  }
  for (const auto& [name, gem] : locked_.gems) {
    if (!gem.is_local) published_.add(name);
  }
  for (const Gemspec* gem : gems_) {
    by_name_.emplace(gem->usual_name(), gem);
    const auto listed = locked_.gems.find(gem->usual_name());
    const bool is_confirmed = listed != locked_.gems.end() && listed->second.is_local;
    if (gem->name != gem->usual_name() && !is_confirmed) with_computed_names_.push_back(gem);
    add_features(tree, *gem, by_feature_);
  }
}

void Bundle::link_name(Package& package, const Value& name, bool test_only) const {
  for (const Gemspec* gem : with_computed_names_) {
    if (name.is_computed() || wildcard_matches(gem->name, name.text))
      package.links.push_back({RepoPath(gem->folder()), name.origin, test_only});
  }
  std::set<std::string> seen{name.text};
  for (Strings pending{name.text}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    link_matches(package, by_name_, {next, name.origin}, test_only);
    const auto locked = locked_.gems.find(next);
    if (locked == locked_.gems.end() || locked->second.is_local) continue;
    for (const auto& other : locked->second.dependencies) {
      if (seen.insert(other).second) pending.push_back(other);
    }
  }
}

void Bundle::link_feature(Package& package, const Value& feature, bool test_only) const {
  link_matches(package, by_feature_, feature, test_only);
  if (feature.text.starts_with('*')) return;
  for (const auto& gem : published_.find(feature.text))
    link_name(package, {gem, feature.origin}, test_only);
}

}  // namespace testwake::tools::ruby
