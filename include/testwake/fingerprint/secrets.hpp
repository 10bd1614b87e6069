#pragma once

#include <memory>
#include <string_view>

#include "testwake/base/environment.hpp"
#include "testwake/base/files.hpp"

namespace testwake::fingerprint {

// Masks the secrets in variables and env files, also where a log shows them escaped, encoded or in
// pieces, and passwords in URLs. Its const functions are safe to call from several threads.
class SecretMask {
 public:
  SecretMask();

  void add_environment(const Environment& environment);
  void add_env_file(std::string_view content);

  ChunkSource over(ChunkSource log) const;
  std::string hide(std::string text) const;
  // Whether the bytes hold a whole known secret.
  bool is_in(const ChunkSource& bytes) const;

 private:
  class Finders;

  void add(Strings values);

  // Copies share it, so it is replaced and never changed.
  std::shared_ptr<const Finders> finders_;
};

// Whether a file that begins so is a list of settings, whatever its name.
bool looks_like_env_file(std::string_view start);

}  // namespace testwake::fingerprint
