// What go starts in place of each test binary, through -exec.
#pragma once

#include "../common/units/shim.hpp"

namespace testwake::tools::go {

// The wrapper's first argument. The run's folder and the binary's command follow.
inline constexpr std::string_view kWrapperVerb = "testwake-exec";

// What the shim tells the wrapper of one package, in a file.
struct Order {
  std::string unit;
  // The keyed context of the binary's sources, which needs that of its run.
  std::string sources;
  // Stands for the flags that the binary is started with.
  std::string start;
  // The contexts of the unit's earlier runs whose reads are unchanged.
  Strings intact;
  // Its coverage is measured, so an earlier run of the same binary cannot stand for this one.
  bool has_coverage = false;
  // If set, the unit is reused, and the wrapper only prints this.
  std::string reused_output;

  void write(const std::string& file) const;
};

// What the wrapper leaves beside the order.
struct Outcome {
  bool passed = false;
  bool failed = false;
  double seconds = 0;
  // The context of the earlier run that made it needless to start the binary.
  std::string intact;
  // As the binary wrote it, if it was asked for one.
  std::string profile;

  static Outcome read(const std::string& order_file);
};

std::string order_file_of(const std::string& run_folder, const std::string& package_folder);
// Of an executable's bytes without its build ids, which change with every comment in a source.
Digest digest_of_binary(std::string_view bytes);
int run_test_binary(const ShimContext& shim, const std::string& run_folder, const Strings& command);

}  // namespace testwake::tools::go
