#pragma once

#include <string_view>

#include "testwake/base/environment.hpp"
#include "testwake/base/files.hpp"

namespace testwake::fingerprint {

// Masks the values of secret-looking variables, and passwords in URLs.
class SecretMask {
 public:
  void add_environment(const Environment& environment);
  void add_env_file(std::string_view content);

  ChunkSource over(ChunkSource log) const;
  std::string hide(std::string text) const;
  // Whether the bytes hold a whole known secret. Safe to call from several threads.
  bool is_in(const ChunkSource& bytes) const;

 private:
  void add(std::string_view name, std::string_view value);

  // Longest first, so that a secret inside another does not spoil its match.
  Strings secrets_;
};

}  // namespace testwake::fingerprint
