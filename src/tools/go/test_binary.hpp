// What go starts in place of each test binary, through -exec, and of each tool, through -toolexec.
#pragma once

#include "../common/units/shim.hpp"

namespace testwake::tools::go {

// The wrapper's first argument. The run's folder and the binary's command follow.
inline constexpr std::string_view kWrapperVerb = "testwake-exec";

// The same for -toolexec, with a tool's command.
inline constexpr std::string_view kToolVerb = "testwake-tool";

// What the shim tells the wrapper of one package, in a file.
struct Order {
  std::string unit;
  // The keyed context of the binary's sources, which needs that of its run.
  std::string sources;
  // Stands for the flags that the binary is started with.
  std::string start;
  // The contexts of the unit's earlier runs whose reads are unchanged.
  Strings intact;
  // If set, the binary works for this context, and no earlier run of it stands for this one.
  std::string context;
  // The size of its file of probes; 0 if it has none.
  std::uint64_t probes = 0;
  // If there are any, only these run.
  Strings tests;
  // The wrapper only prints `output`.
  bool is_left_out = false;
  std::string output;

  void write(const std::string& file) const;
};

// What the wrapper leaves beside the order.
struct Outcome {
  bool passed = false;
  bool failed = false;
  double seconds = 0;
  // That the binary has worked for.
  std::string context;
  // An earlier run in that context made it needless to start the binary.
  bool is_intact = false;
  // As the binary wrote it, if it was asked for one.
  std::string profile;

  static Outcome read(const std::string& order_file);
};

std::string order_file_of(const std::string& run_folder, const std::string& package_folder);
std::string probes_file_of(const std::string& order_file);
// Of an executable's bytes without its build ids, which change with every comment in a source.
Digest digest_of_binary(std::string_view bytes);
int run_test_binary(const ShimContext& shim, const std::string& run_folder, const Strings& command);

// Has run_tool leave the package's test binary empty, so that go only compiles and vets it.
void skip_link(const std::string& run_folder, const std::string& import_path);
int run_tool(const ShimContext& shim, const std::string& run_folder, const Strings& command);

}  // namespace testwake::tools::go
