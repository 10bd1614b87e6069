#include "shared_settings.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/units.hpp"
#include "testwake/cache/shared_cache.hpp"

namespace testwake::cache {
namespace {

constexpr std::string_view kRemotePrefix = "TESTWAKE_REMOTE";
constexpr double kLongestTimeoutSeconds = 3600;

// Line 0 stands for the variable.
[[noreturn]] void reject_setting(const Written& value, std::string_view key,
                                 std::string_view variable, std::string_view cause) {
  if (value.line > 0) fail_in_registry(value.line, fmt::format("`{}`: {}", key, cause));
  throw Error(fmt::format("{}: {}", variable, cause));
}

storage::Url remote_url(const Written& written) {
  try {
    auto url = storage::Url::parse(text::trim(written.text));
    storage::check_store_url(url);
    if (written.line > 0 && !url.password.empty()) {
      throw Error("a password does not belong in the repository; set TESTWAKE_REMOTE_TOKEN");
    }
    return url;
  } catch (const Error& error) {
    reject_setting(written, "remote", kRemotePrefix, error.what());
  }
}

std::vector<storage::PublicKey> trusted_keys(std::vector<Written> written,
                                             const Environment& environment) {
  constexpr std::string_view kVariable = "TESTWAKE_REMOTE_TRUSTED_KEYS";
  const std::string listed = text::replace_all(environment.get(kVariable), ",", " ");
  if (!text::trim(listed).empty()) written.clear();
  for (const auto word : text::words(listed)) written.push_back({std::string(word)});
  std::vector<storage::PublicKey> keys;
  for (const auto& each : written) {
    const auto key = storage::PublicKey::parse(each.text);
    if (!key) {
      reject_setting(each, "trusted_keys", kVariable,
                     storage::SigningKey::parse(each.text)
                         ? "this is a secret key. Make a new pair with `testwake keygen FILE`, and "
                           "list the public key that it prints"
                         : "a key is `ed25519:` and 64 hex digits, as `testwake keygen` prints it");
    }
    keys.push_back(*key);
  }
  return keys;
}

std::optional<storage::SigningKey> signing_key(const Environment& environment) {
  const auto written = text::trim(environment.get("TESTWAKE_REMOTE_SIGNING_KEY"));
  auto key = storage::SigningKey::parse(written);
  if (key || written.empty()) return key;
  throw Error(
      "TESTWAKE_REMOTE_SIGNING_KEY: set it to the content of the file that `testwake keygen` "
      "wrote, which starts with `ed25519-secret:`");
}

double remote_timeout(double otherwise, const Environment& environment) {
  const std::string& written = environment.get("TESTWAKE_REMOTE_TIMEOUT");
  const double seconds = written.empty() ? otherwise : units::parse_seconds(written).value_or(0);
  if (seconds == 0) throw Error("TESTWAKE_REMOTE_TIMEOUT: it must be a duration, such as 10s");
  return std::min(seconds, kLongestTimeoutSeconds);
}

}  // namespace

std::optional<SharedSettings> shared_settings(const CacheSettings& registry,
                                              const Environment& environment) {
  const std::string& chosen = environment.get(kRemotePrefix);
  const Written url = chosen.empty() ? registry.remote : Written{chosen};
  auto trusted = trusted_keys(registry.trusted_keys, environment);
  if (url.text.empty() || url.text == "off") return std::nullopt;
  const std::string write = text::lower(environment.get("TESTWAKE_REMOTE_WRITE"));
  if (!text::is_one_of(write, {"", "0", "false", "1", "true"})) {
    throw Error("TESTWAKE_REMOTE_WRITE: it must be 1 or 0");
  }
  return SharedSettings{{remote_url(url), chosen.empty(), environment,
                         remote_timeout(registry.remote_timeout_seconds, environment)},
                        std::move(trusted),
                        signing_key(environment),
                        environment.is_on("TESTWAKE_REMOTE_WRITE")};
}

Environment remote_variables(const Environment& environment) {
  Environment found;
  for (const auto& [name, value] : environment.all()) {
    if (name.starts_with(kRemotePrefix)) found.set(name, value);
  }
  return found;
}

Environment without_remote_variables(Environment environment) {
  const Environment withheld = remote_variables(environment);
  for (const auto& [name, value] : withheld.all()) environment.unset(name);
  return environment;
}

}  // namespace testwake::cache
