// The features for a workspace's second run: all of them, apart from those known not to build.
#pragma once

#include "../common/discovery/survey.hpp"
#include "crates.hpp"

namespace testwake::tools::cargo {

// Each feature, with what it turns on. An optional dependency may be a feature too.
std::map<std::string, Strings> features_of(const Crate& crate);

// A package's features beyond its default ones.
struct ExtraFeatures {
  struct LeftOff {
    std::string name;
    bool needs_nightly = false;
    // It builds only without the default features.
    bool excludes_defaults = false;
  };

  Strings on;
  bool leaves_some_off = false;
  // Those that are off and that the package's code asks about.
  std::vector<LeftOff> gates;
};

// One for each of `packages`, which are built together. `sources` runs parallel to `crates`.
std::vector<ExtraFeatures> choose_features(const FileTree& tree, const Crates& crates,
                                           const std::vector<size_t>& packages,
                                           const std::vector<Files>& sources, bool has_nightly,
                                           std::string& problem);

}  // namespace testwake::tools::cargo
