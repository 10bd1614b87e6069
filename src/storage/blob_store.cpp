#include <fmt/format.h>

#include "backends.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/units.hpp"

namespace testwake::storage {
namespace {

struct Backend {
  Strings schemes;
  // The URL without its scheme, credentials and options: for people, and as a pattern.
  std::string_view form;
  std::string_view pattern;
  Strings options;
  std::unique_ptr<BlobStore> (*open)(const Remote&);
};

const std::vector<Backend>& backends() {
  static const std::vector<Backend> all{
      {{"file"}, "/FOLDER", "^/.", {}, open_file_store},
      {{"http", "https"}, "HOST[:PORT][/PATH]", "^[^/:]", {}, open_http_store},
      // libcurl before 8.9 signs a path without encoding it.
      {{"s3"}, "BUCKET[/PREFIX]", R"(^\w[\w.-]*(/[\w-][\w.-]*)*$)", {"region"}, open_s3_store},
      {{"redis", "rediss"},
       "HOST[:PORT][/DATABASE]",
       R"(^[^/:][^/]*(/\d+)?$)",
       {"prefix", "ttl"},
       open_redis_store},
      {{"turbo+http", "turbo+https"},
       "HOST[:PORT][/PATH]",
       "^[^/:]",
       {"team"},
       open_turborepo_store},
  };
  return all;
}

const Backend& backend_for(const Url& url) {
  Strings schemes;
  for (const auto& backend : backends()) {
    if (contains(backend.schemes, url.scheme)) return backend;
    schemes.insert(schemes.end(), backend.schemes.begin(), backend.schemes.end());
  }
  throw Error(
      fmt::format("there is no backend for {}://. Use {}", url.scheme, text::join(schemes, ", ")));
}

}  // namespace

void check_store_url(const Url& url) {
  const Backend& backend = backend_for(url);
  if (!Pattern(backend.pattern).found_in(url.authority() + url.path)) {
    throw Error(fmt::format("write it as {}://{}", url.scheme, backend.form));
  }
  for (const auto& [name, value] : url.options) {
    if (contains(backend.options, name) && !value.empty()) continue;
    throw Error(backend.options.empty()
                    ? fmt::format("{}:// takes no options; remove the `?` part", url.scheme)
                    : fmt::format("the options of {}:// are {}, each with a value", url.scheme,
                                  text::join(backend.options, " and ")));
  }
}

std::unique_ptr<BlobStore> open_store(const Remote& remote) {
  check_store_url(remote.url);
  return backend_for(remote.url).open(remote);
}

std::string token_for(const Remote& remote) {
  const Url& url = remote.url;
  std::string token(text::trim(remote.environment.get("TESTWAKE_REMOTE_TOKEN")));
  if (!url.is_private() && !(token.empty() && url.user.empty() && url.password.empty())) {
    throw Error("credentials are sent only over TLS or to loopback; use https:// or rediss://");
  }
  if (!token.empty() && remote.from_repository && !url.is_loopback()) {
    throw Error(
        "TESTWAKE_REMOTE_TOKEN is not sent to a URL that only registry.toml names, since any "
        "commit can change that. Set TESTWAKE_REMOTE too");
  }
  if (token.find_first_of("\r\n") != std::string::npos) {
    throw Error("TESTWAKE_REMOTE_TOKEN has more than one line; set it to the token alone");
  }
  return token;
}

std::string shelved(const Digest& name) { return fmt::format("{0:.2}/{0}", name.hex()); }

std::string too_slow(double timeout_seconds) {
  return fmt::format("it took more than {}; check the server, or raise `cache.remote_timeout`",
                     units::format_seconds(timeout_seconds));
}

void reject_oversized_blob() {
  throw Error(
      fmt::format("it holds an entry of more than {}, which testwake never writes; "
                  "check the URL and who can write there",
                  units::format_size(kLargestBlob)));
}

}  // namespace testwake::storage
