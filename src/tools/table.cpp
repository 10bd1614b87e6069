#include "tool.hpp"

namespace testwake::tools {

// Each is defined in NAME/tool.cpp.
Tool node_tool();
Tool cargo_tool();
Tool go_tool();
Tool python_tool();
Tool dart_tool();
Tool maven_tool();
Tool gradle_tool();
Tool dotnet_tool();
Tool swift_tool();
Tool cmake_tool();
Tool ruby_tool();
Tool php_tool();
Tool make_tool();

const std::vector<Tool>& all_tools() {
  static const std::vector<Tool> rows{
      node_tool(),  cargo_tool(),  go_tool(),     python_tool(), dart_tool(),
      maven_tool(), gradle_tool(), dotnet_tool(), swift_tool(),  cmake_tool(),
      ruby_tool(),  php_tool(),    make_tool(),
  };
  return rows;
}

}  // namespace testwake::tools
