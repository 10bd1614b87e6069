// Gems that a bundle lacks. Bundler is asked, since groups, platforms and paths all count.
#include "manifests.hpp"
#include "parts.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::ruby {

std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& /*package_folders*/) {
  constexpr double kPatienceSeconds = 30;
  static const Pattern gem(R"((?m)^ \* (\S+)|Could not find gem '([^' ]+))");
  const auto gemfile = gemfile_for(disk.tree, project.path);
  if (!gemfile) return std::nullopt;
  const RepoPath folder(path::parent(*gemfile));
  const auto answer =
      process::capture({"bundle", "check", "--dry-run"}, path::join(disk.root, folder),
                       disk.environment, kPatienceSeconds);
  const std::string said = answer.out + answer.err;
  if (answer.code == 0 || !text::has(said, "bundle install")) return std::nullopt;
  Uninstalled missing{.command = {"bundle install", folder}};
  for (const auto& match : gem.all(said))
    missing.packages.emplace_back(match[1].empty() ? match[2] : match[1]);
  if (missing.packages.empty()) missing.packages.push_back("the gems of " + *gemfile);
  return missing;
}

}  // namespace testwake::tools::ruby
