#include "late_library.hpp"

#ifndef TESTWAKE_LINK_REMOTE_LIBRARIES

#include <dlfcn.h>
#include <fmt/format.h>

#include "testwake/base/error.hpp"

namespace testwake::storage {

void* LateLibrary::symbol(const char* name) const {
  for (const auto& file : files) {
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (void* found = library == nullptr ? nullptr : dlsym(library, name)) return found;
  }
  throw Error(fmt::format("{} cannot be loaded; install it (on Debian, {})", files.front(),
                          debian_package));
}

}  // namespace testwake::storage

#endif
