#include "testwake/git/identity.hpp"

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::git {
namespace {

// The same over SSH and HTTPS, and whoever logs in. Empty for a folder.
std::string host_and_path(const std::string& url) {
  static const Pattern with_scheme(R"(^[\w+]+://(?:[^/]*@)?([^/]+?)(?::\d*)?/+(.*?)(?:\.git)?/*$)");
  static const Pattern like_scp(R"(^(?:[^/]*@)?([^/:]+):/*(.*?)(?:\.git)?/*$)");
  if (url.starts_with("file://")) return "";
  const auto match = (text::has(url, "://") ? with_scheme : like_scp).first(url);
  return match ? text::lower((*match)[1]) + '/' + std::string((*match)[2]) : "";
}

std::string identity_within(const Repository& repository, int hops) {
  const Location& location = repository.location();
  std::string common = files::real_path(location.common_folder).value_or(location.common_folder);
  try {
    const std::string url = repository.setting("remote.origin.url").value_or("");
    if (url.empty() || hops == 0) return common;
    if (std::string remote = host_and_path(url); !remote.empty()) return remote;
    const std::string folder =
        path::join(path::parent(common), text::replace_all(url, "file://", ""));
    const auto source =
        Location::at(path::name(folder) == ".git" ? std::string(path::parent(folder)) : folder);
    if (!source) return files::real_path(folder).value_or(folder);
    return identity_within(Repository(*source, repository.environment()), hops - 1);
  } catch (const Error& error) {
    log::debug(error.what());
    return common;
  }
}

}  // namespace

std::string identity_of(const Repository& repository) {
  // Two clones may name each other.
  constexpr int kMostHops = 8;
  return identity_within(repository, kMostHops);
}

}  // namespace testwake::git
