// Tells the tracer which files of its folder a package is built from.
#pragma once

#include "go_packages.hpp"

namespace testwake::tools::go {

bool is_test_source(std::string_view name);
bool is_package_source(std::string_view name);

void claim_sources(std::string_view context, const ListedPackage& package, const CgoSettings& cgo,
                   const std::string& root);
void claim_test_sources(std::string_view context, const ListedPackage& package);

}  // namespace testwake::tools::go
