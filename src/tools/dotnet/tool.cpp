#include "parts.hpp"

namespace testwake::tools {

Tool dotnet_tool() {
  return {
      .ecosystem = dotnet::ecosystem(),
  };
}

}  // namespace testwake::tools
