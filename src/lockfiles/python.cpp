#include "python.hpp"

namespace testwake::lockfiles::python {

void install(Lock& lock, const std::string& name, EntryId entry) {
  lock.install(name, entry);
  // As in python-dateutil, pyyaml and google-auth.
  for (const auto word : text::split(name, '-')) {
    lock.install(word, entry);
    if (word.starts_with("py")) lock.install(word.substr(2), entry);
  }
  if (name.starts_with("pytest-")) lock.link(Lock::kCommon, entry);
}

}  // namespace testwake::lockfiles::python
