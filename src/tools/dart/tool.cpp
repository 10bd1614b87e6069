#include "parts.hpp"

namespace testwake::tools {

Tool dart_tool() {
  return {
      .ecosystem = dart::ecosystem(),
      .sources = {.extensions = {".dart"}},
  };
}

}  // namespace testwake::tools
