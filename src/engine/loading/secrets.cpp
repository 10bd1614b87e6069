#include "testwake/engine/secrets.hpp"

namespace testwake::engine {

fingerprint::SecretMask find_secrets(const Session& session) {
  fingerprint::SecretMask mask;
  mask.add_environment(session.environment);
  mask.add_environment(session.withheld);
  Strings env_files = session.work.ignored_env_files();
  for (const auto& entry : session.tree().files()) {
    if (path::name(entry.path).starts_with(".env")) env_files.emplace_back(entry.path);
  }
  for (const auto& file : env_files) {
    mask.add_env_file(files::read(path::join(session.place.root, file)).value_or(""));
  }
  return mask;
}

}  // namespace testwake::engine
