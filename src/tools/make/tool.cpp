#include "../tool.hpp"
#include "makefile.hpp"

namespace testwake::tools {

Tool make_tool() {
  return {
      .task_runner = {make::make_test_line, make::plain_test_recipe},
      .scripts = {.task_files = {{{"make", "gmake"}, {"GNUmakefile", "makefile", "Makefile"}},
                                 {{"just"}, {"justfile", "Justfile", ".justfile"}},
                                 {{"task"}, {"Taskfile.yml", "Taskfile.yaml"}}}},
  };
}

}  // namespace testwake::tools
