#include "testwake/model/registry.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"

namespace testwake {

void fail_in_registry(int line, std::string_view message) {
  throw Error(fmt::format("{}:{}: {}", kRegistryFile, line, message));
}

}  // namespace testwake
