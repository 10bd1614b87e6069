#include "lockfiles.hpp"
#include "parts.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::python {

Lockfiles lockfiles() {
  return {.formats = {{"uv.lock", read_uv}, {"poetry.lock", read_poetry}},
          .packages_imported = [](const Import& import) {
            return std::vector<Import>{
                {import.type, formats::normalized_python_name(import.name), import.test_only}};
          }};
}

void install(Lock& lock, const std::string& name, EntryId entry) {
  lock.install(name, entry);
  // As in python-dateutil, pyyaml and google-auth.
  for (const auto word : text::split(name, '-')) {
    lock.install(word, entry);
    if (word.starts_with("py")) lock.install(word.substr(2), entry);
  }
  if (name.starts_with("pytest-")) lock.link(Lock::kCommon, entry);
}

}  // namespace testwake::tools::python
