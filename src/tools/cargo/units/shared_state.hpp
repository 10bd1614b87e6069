// Whether the tests of one program can reach each other through their process.
//
// libtest gives each test a thread, so all that one can leave for another lies in a static, or in
// what the C library and the kernel keep. The linker drops what no test uses, so the program's
// symbols show whether there is any such place.
#pragma once

#include "testwake/base/text.hpp"

namespace testwake::tools::cargo {

// Empty if the program is libtest's and has no such place. Else it can follow "because".
// `own_crates` are the repository's, which may have any name.
std::string reason_to_keep_tests_together(std::string_view program, const Strings& own_crates);

}  // namespace testwake::tools::cargo
