// The jar of a JVM build tool's adapter, compiled on first use from its plugins folder and this
// one.
#pragma once

#include "../units/adapter.hpp"

namespace testwake::tools::jvm {

inline constexpr std::string_view kJar = "testwake.jar";

// Unpacks `own`, which has a manifest.txt, into `folder`, and puts kJar there. It is kept in
// `memory`, unless that is empty. Throws Error.
void provide_adapter(std::string_view tool, std::span<const Plugin> own, const std::string& folder,
                     const std::string& memory, const process::ShellRun& run);

}  // namespace testwake::tools::jvm
