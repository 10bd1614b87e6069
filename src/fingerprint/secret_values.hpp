// Which parts of variables and env files are secret.
#pragma once

#include "testwake/base/environment.hpp"
#include "testwake/base/text.hpp"

namespace testwake::fingerprint {

// Masking shorter values, such as "1" or "true", would garble logs and hide nothing.
inline constexpr size_t kShortestSecret = 6;

// Each is one line of at least kShortestSecret bytes.
Strings secrets_in(const Environment& environment);
Strings secrets_in_env_file(std::string_view content);

}  // namespace testwake::fingerprint
