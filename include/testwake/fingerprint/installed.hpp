#pragma once

#include "testwake/fingerprint/toolchains.hpp"

namespace testwake::fingerprint {

// What package managers have put on disk, by their own records and each package's manifest.
class InstalledPackages {
 public:
  InstalledPackages(std::string root, std::string top, FileTree tree, Environment environment,
                    DiskDigests& digests);

  // Empty if nothing is installed for it.
  Digest of(const Project& project, const Tools& used);

 private:
  tools::Disk disk_;
};

}  // namespace testwake::fingerprint
