#include "parts.hpp"

namespace testwake::tools {

Tool dotnet_tool() {
  return {
      .ecosystem = dotnet::ecosystem(),
      .reads = {.marked_folders = {{"bin", "../obj/project.assets.json"},
                                   {"obj", "project.assets.json"}},
                .toolchain_files = {"*proj"},
                .daemon_clients = {"dotnet"}},
      .programs = {.known = {{.names = {"dotnet"}, .always_ask = true}},
                   .version_files = {"global.json"}},
      .installation = {.toolchain = {"dotnet"}},
  };
}

}  // namespace testwake::tools
