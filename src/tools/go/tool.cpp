#include "parts.hpp"

namespace testwake::tools {

Tool go_tool() {
  return {
      .ecosystem = go::ecosystem(),
      .log_reader = go::log_reader,
      .adapters = {go::go_adapter()},
  };
}

}  // namespace testwake::tools
