// turbo+http(s)://: a server of Turborepo's remote cache API, which keeps artifacts as they come.
#include <fmt/format.h>

#include "backends.hpp"
#include "http_client.hpp"

namespace testwake::storage {
namespace {

Url without_turbo_prefix(Url url) {
  url.scheme.erase(0, url.scheme.find('+') + 1);
  return url;
}

class TurborepoStore : public BlobStore {
 public:
  explicit TurborepoStore(const Remote& remote)
      : client_(remote, without_turbo_prefix(remote.url)),
        login_(HttpLogin::of(remote)),
        team_(remote.url.option("team", "testwake")) {}

  std::optional<std::string> get(const Digest& name) override {
    return client_.get(artifact(name), login_).blob();
  }

  void put(const Digest& name, std::string_view bytes) override {
    client_.put(artifact(name), bytes, login_).require_success();
  }

 private:
  std::string artifact(const Digest& name) const {
    return fmt::format("/v8/artifacts/{}?{}={}", name.hex(),
                       team_.starts_with("team_") ? "teamId" : "slug", team_);
  }

  HttpClient client_;
  HttpLogin login_;
  std::string team_;
};

}  // namespace

std::unique_ptr<BlobStore> open_turborepo_store(const Remote& remote) {
  return std::make_unique<TurborepoStore>(remote);
}

}  // namespace testwake::storage
