#include "parts.hpp"

namespace testwake::tools {

Tool swift_tool() {
  return {
      .ecosystem = swift::ecosystem(),
      .reads = {.other_state = {".build"}, .toolchain_files = {"Package.swift"}},
      .programs = {.known = {{.names = {"swift"}, .always_ask = true}},
                   .version_managers = {"swiftly"}},
      .installation = {.toolchain = {"swift"}},
  };
}

}  // namespace testwake::tools
