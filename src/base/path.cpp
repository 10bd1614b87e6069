#include "testwake/base/path.hpp"

#include "testwake/base/text.hpp"

namespace testwake::path {

std::string join(std::string_view folder, std::string_view relative) {
  if (relative.starts_with('/')) folder = "/";
  const bool absolute = folder.starts_with('/');
  std::string joined = absolute ? "/" : "";
  joined.reserve(folder.size() + relative.size() + 1);
  for (auto rest : {folder, relative}) {
    while (!rest.empty()) {
      const auto segment = rest.substr(0, rest.find('/'));
      rest.remove_prefix(std::min(rest.size(), segment.size() + 1));
      if (segment.empty() || segment == ".") continue;
      if (segment == ".." && !joined.empty() && name(joined) != "..") {
        joined.resize(parent(joined).size());
      } else {
        joined.append(joined.empty() || joined == "/" ? "" : "/").append(segment);
      }
    }
  }
  return joined;
}

std::string any_file_in(std::string_view folder) { return join(folder, "-"); }

std::string_view parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return path.substr(0, 0);
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view extension(std::string_view path) {
  const auto file = name(path);
  const size_t dot = file.rfind('.');
  return file.substr(dot == std::string_view::npos || dot == 0 ? file.size() : dot);
}

bool within(std::string_view path, std::string_view folder) {
  if (folder.empty()) return !leaves_root(path);
  if (!path.starts_with(folder)) return false;
  return path.size() == folder.size() || path[folder.size()] == '/' || folder == "/";
}

bool leaves_root(std::string_view path) {
  return path == ".." || path.starts_with("../") || path.starts_with('/');
}

std::string relative(std::string_view path, std::string_view folder) {
  const auto target = text::split(path, '/');
  const auto start = text::split(folder, '/');
  size_t common = 0;
  while (common < target.size() && common < start.size() && target[common] == start[common]) {
    ++common;
  }
  Strings steps(start.size() - common, "..");
  for (size_t at = common; at < target.size(); ++at) steps.emplace_back(target[at]);
  return text::join(steps, "/");
}

std::vector<std::string_view> ancestors(std::string_view path) {
  std::vector<std::string_view> found;
  while (!path.empty() && path != "/") found.push_back(path = parent(path));
  return found;
}

std::string display(std::string_view path) { return std::string(path.empty() ? "." : path); }

}  // namespace testwake::path
