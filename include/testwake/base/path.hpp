// Paths as bytes, compared by segment. Nothing here touches the disk.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace testwake {

// Normalised and relative to the workspace root, which is "". Files of the repository that lie
// outside the workspace start with "../".
using RepoPath = std::string;

namespace path {

// `folder/relative` with ".", ".." and repeated slashes resolved. An absolute `relative` wins.
std::string join(std::string_view folder, std::string_view relative);
// Stands for whatever may lie in the folder, for questions that are asked of files.
std::string any_file_in(std::string_view folder);

std::string_view parent(std::string_view path);
std::string_view name(std::string_view path);
// With its dot, or empty.
std::string_view extension(std::string_view path);
// True for the folder itself and all that is below it.
bool within(std::string_view path, std::string_view folder);
bool leaves_root(std::string_view path);
// The way from `folder` to `path`; empty if they are the same.
std::string relative(std::string_view path, std::string_view folder);
// The folders above `path`, nearest first, ending with the root.
std::vector<std::string_view> ancestors(std::string_view path);
// "." for the root.
std::string display(std::string_view path);

}  // namespace path
}  // namespace testwake
