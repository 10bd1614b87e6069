#include "parts.hpp"

namespace testwake::tools {

Tool maven_tool() {
  return {
      .ecosystem = maven::ecosystem(),
      .runners = {maven::maven_runner()},
      .adapters = {maven::maven_adapter(),
                   {.name = "mvnd",
                    .signs = R"(\bmvnd\b)",
                    .unsupported_reason = "a module is mvnd's finest unit"}},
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
