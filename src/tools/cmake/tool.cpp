#include "parts.hpp"

namespace testwake::tools {

Tool cmake_tool() {
  return {
      .ecosystem = cmake::ecosystem(),
      .log_reader = cmake::log_reader,
      .adapters = {cmake::ctest_adapter()},
  };
}

}  // namespace testwake::tools
