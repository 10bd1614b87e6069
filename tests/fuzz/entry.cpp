// What libFuzzer calls. FUZZ_TARGET names the target, whose seeds are written to FUZZ_SEEDS.
#include <fmt/format.h>

#include "targets.hpp"
#include "testwake/base/digest.hpp"
#include "testwake/base/environment.hpp"
#include "testwake/base/path.hpp"

namespace testwake::fuzz {
namespace {

const Target* chosen_target = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const auto environment = Environment::of_this_process();
  if (environment.get("FUZZ_TARGET").empty()) {
    for (const auto& target : targets()) fmt::print("{}\n", target.name);
    std::exit(0);
  }
  chosen_target = &target_named(environment.get("FUZZ_TARGET"));
  if (const std::string& folder = environment.get("FUZZ_SEEDS"); !folder.empty()) {
    for (const auto& seed : chosen_target->seeds())
      write_file(path::join(folder, Digest::of(seed).hex()), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, size_t size) {
  chosen_target->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

}  // namespace testwake::fuzz
