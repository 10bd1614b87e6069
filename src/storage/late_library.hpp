// Libraries that only some runs need are loaded on first use, since linking libcurl adds
// 5 ms to every start. The CMake option TESTWAKE_LINK_REMOTE_LIBRARIES links them instead.
#pragma once

#include "testwake/base/text.hpp"

namespace testwake::storage {

struct LateLibrary {
  // The first that loads is used.
  Strings files;
  std::string debian_package;

  // Throws Error.
  void* symbol(const char* name) const;
};

}  // namespace testwake::storage

#ifdef TESTWAKE_LINK_REMOTE_LIBRARIES
#define TESTWAKE_LATE(library, name) (&::name)
#else
#define TESTWAKE_LATE(library, name) reinterpret_cast<decltype(&::name)>((library).symbol(#name))
#endif
