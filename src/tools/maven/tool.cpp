#include "parts.hpp"

namespace testwake::tools {

Tool maven_tool() {
  return {
      .ecosystem = maven::ecosystem(),
      .runners = {maven::maven_runner()},
      .adapters = {{.name = "maven",
                    .signs = R"(\bmvn[wd]?\b)",
                    .unsupported_reason = "a module is Maven's finest unit"}},
      .result_folders =
          [](const std::string& home) {
            return Strings{home + "/target/surefire-reports", home + "/target/failsafe-reports"};
          },
      .sources = {.extensions = {".java", ".kt"}},
  };
}

}  // namespace testwake::tools
