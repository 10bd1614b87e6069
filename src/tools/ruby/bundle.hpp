#pragma once

#include <map>

#include "lockfile.hpp"
#include "manifests.hpp"
#include "requires.hpp"
#include "testwake/model/package.hpp"

namespace testwake::tools::ruby {

// The repository's gems that code may load, under one Gemfile or under none.
class Bundle {
 public:
  // A lockfile that cannot be read counts as missing.
  Bundle(const FileTree& tree, std::vector<const Gemspec*> gems, std::string_view lockfile);

  const std::vector<const Gemspec*>& gems() const { return gems_; }
  // Each links to the gems that may be meant, also where a published gem leads back to them.
  void link_name(Package& package, const Value& name, bool test_only) const;
  void link_feature(Package& package, const Value& feature, bool test_only) const;

 private:
  std::vector<const Gemspec*> gems_;
  std::multimap<std::string, const Gemspec*, std::less<>> by_name_;
  std::vector<const Gemspec*> with_computed_names_;
  std::multimap<std::string, const Gemspec*, std::less<>> by_feature_;
  LockedBundle locked_;
  GemsByFeature published_;
};

}  // namespace testwake::tools::ruby
