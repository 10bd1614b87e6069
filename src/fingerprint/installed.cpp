#include "testwake/fingerprint/installed.hpp"

namespace testwake::fingerprint {

InstalledPackages::InstalledPackages(std::string root, std::string top, FileTree tree,
                                     Environment environment, DiskDigests& digests)
    : disk_{std::move(root), std::move(top), std::move(tree), std::move(environment),
            std::bind_front(&DiskDigests::of, &digests)} {}

Digest InstalledPackages::of(const Project& project, const Tools& used) {
  const auto runs = [&](std::string_view program) { return used.programs.contains(program); };
  return tools::installed_packages(disk_, project, runs, used.package_folders);
}

}  // namespace testwake::fingerprint
