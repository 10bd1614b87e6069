#include "parts.hpp"

namespace testwake::tools {

Tool swift_tool() {
  return {
      .ecosystem = swift::ecosystem(),
  };
}

}  // namespace testwake::tools
