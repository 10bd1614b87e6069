// Under `bundle exec`, code can require any gem of the bundle, whether or not it is declared.
#pragma once

#include <unordered_map>

#include "script.hpp"

namespace testwake::tools::ruby {

struct Required {
  // What `require` is given, without `.rb`. `Bundler.require` gives just `*`.
  Value feature;
  bool test_only = false;
};

// By folder: what its files require, and the files that they load with `require_relative`. Each
// file belongs to the innermost of the folders.
std::vector<std::vector<Required>> required_in(const FileTree& tree,
                                               const std::vector<RepoPath>& folders);

// Gems by the features that they are likely to hold: `active_support/core_ext` is activesupport's,
// and `rack/test` is rack's or rack-test's.
class GemsByFeature {
 public:
  void add(const std::string& gem);
  Strings find(std::string_view feature) const;

 private:
  std::unordered_multimap<std::string, std::string> by_letters_;
};

}  // namespace testwake::tools::ruby
