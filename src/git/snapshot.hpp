// The work tree's folders and each file's blob id, remembered by their stamps.
#pragma once

#include "disk_scan.hpp"

namespace testwake::git {

// Every listed file has its id.
DiskListing take_snapshot(const Checkout& checkout, const WorkTree::Reader& reader);

// The same from an earlier one, where only some folders may differ. It is not stored.
DiskListing update_snapshot(const Checkout& checkout, const DiskListing& earlier,
                            const FolderTest& may_differ);

// The files added, removed or written since, even if written back, in the folders that are
// `wanted` if that is given. Paths are from the top.
Strings modified_since(const Checkout& checkout, const DiskListing& snapshot,
                       const FolderTest& wanted);

}  // namespace testwake::git
