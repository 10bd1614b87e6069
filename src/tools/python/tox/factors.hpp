// The names of tox's environments, whose parts between hyphens are called factors.
#pragma once

#include "testwake/base/text.hpp"

namespace testwake::tools::python::tox {

// The names in a list such as "py3{9-11}-{a,b}, lint". Nothing if it holds a substitution, or
// makes too many.
std::optional<Strings> expand_names(std::string_view list);
// The lines that apply to an environment, without their conditions.
std::string lines_for(std::string_view environment, std::string_view value);
// For a `platform` setting.
bool is_other_platform(std::string_view pattern);

// Its factor such as `py311` or `pypy3`, or empty.
std::string_view interpreter_of(std::string_view environment);
// The name with that factor replaced, if it has one.
std::string with_interpreter(std::string_view environment, std::string_view interpreter);

}  // namespace testwake::tools::python::tox
