#include "testwake/base/environment.hpp"

#include <unistd.h>

#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"

#ifdef __APPLE__
// No header declares it there.
extern char** environ;
#endif

namespace testwake {

Environment Environment::of_this_process() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const size_t equals = pair.find('=');
    if (equals != std::string_view::npos) {
      variables.emplace(pair.substr(0, equals), pair.substr(equals + 1));
    }
  }
  return Environment(std::move(variables));
}

const std::string& Environment::get(std::string_view name) const {
  static const std::string unset;
  const auto found = variables_.find(name);
  return found == variables_.end() ? unset : found->second;
}

bool Environment::is_on(std::string_view name) const {
  return !text::is_one_of(text::lower(get(name)), {"", "0", "false"});
}

std::string Environment::xdg_folder(std::string_view variable, std::string_view fallback) const {
  if (get(variable).starts_with('/')) return get(variable);
  return get("HOME").empty() ? "" : path::join(get("HOME"), fallback);
}

}  // namespace testwake
