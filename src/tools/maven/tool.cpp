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
      .reads = maven::reads(),
      .programs = {.known = {{.names = {"mvn"},
                              .needs = {"java"},
                              .is_script = true,
                              .settings = library_names},
                             {.names = {"mvnw"}, .needs = {"java"}},
                             {.names = {"java"},
                              .version_arguments = {"-version"},
                              .home_variable = "JAVA_HOME"}}},
      .installation = {.toolchain = {"java"}},
  };
}

}  // namespace testwake::tools
