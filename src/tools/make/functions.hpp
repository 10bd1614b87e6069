// make's functions, where the tree alone settles what they give.
#pragma once

#include <optional>

#include "testwake/base/text.hpp"
#include "testwake/model/file_tree.hpp"

namespace testwake::tools::make {

// `arguments` are expanded, and make runs in `folder`. Nothing for any other function or use.
std::optional<std::string> call_function(const FileTree& tree, const RepoPath& folder,
                                         std::string_view name, const Strings& arguments);

// What the `%` of the pattern stands for in the word, if the word fits.
std::optional<std::string_view> stem_of(std::string_view pattern, std::string_view word);

}  // namespace testwake::tools::make
