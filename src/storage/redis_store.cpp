// redis(s)://. hiredis speaks the protocol and libcurl carries it, because hiredis by itself has
// no limit on a reply's size or time, and no TLS before 1.0. It is linked, not loaded on use, since
// its soname and the layout of a reply differ between systems.
#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include "backends.hpp"
#include "connection.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/units.hpp"

namespace testwake::storage {
namespace {

using RedisWords = std::vector<std::string_view>;

std::string redis_command(const RedisWords& words) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const auto word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* made = nullptr;
  const auto size =
      redisFormatCommandArgv(&made, static_cast<int>(words.size()), starts.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owned(made, redisFreeCommand);
  return {made, static_cast<size_t>(size)};
}

std::optional<std::string> value_of(const redisReply& reply) {
  // Only the code is shown, since the rest may quote the command, and so a password.
  static const Pattern code("^[A-Z]{1,16}");
  if (reply.type == REDIS_REPLY_NIL) return std::nullopt;
  std::string value(reply.str, reply.len);
  if (reply.type != REDIS_REPLY_ERROR) return value;
  const auto found = code.first(value);
  throw Error(fmt::format(
      "it answered {}; check the URL, and the password in TESTWAKE_REMOTE_TOKEN and its rights",
      found ? found->front() : "with an error"));
}

std::optional<std::string> redis_call(Connection& connection, const RedisWords& words,
                                      double deadline) {
  constexpr size_t kFraming = 32;
  connection.send(redis_command(words), deadline);
  const std::unique_ptr<redisReader, void (*)(redisReader*)> reader(redisReaderCreate(),
                                                                    redisReaderFree);
  void* reply = nullptr;
  for (size_t received = 0; reply == nullptr;) {
    const std::string chunk = connection.receive(deadline);
    // hiredis would make room for a list of any stated length, and no command here gives one.
    const bool expected = received > 0 || text::has("$+-", chunk.substr(0, 1));
    received += chunk.size();
    if (received > kLargestBlob + kFraming) reject_oversized_blob();
    if (!expected || redisReaderFeed(reader.get(), chunk.data(), chunk.size()) != REDIS_OK ||
        redisReaderGetReply(reader.get(), &reply) != REDIS_OK) {
      throw Error("it does not answer as Redis does; check the URL");
    }
  }
  const std::unique_ptr<void, void (*)(void*)> owned(reply, freeReplyObject);
  return value_of(*static_cast<redisReply*>(reply));
}

class RedisStore : public BlobStore {
 public:
  explicit RedisStore(const Remote& remote)
      : remote_(remote),
        password_(token_for(remote)),
        prefix_(remote.url.option("prefix", "testwake:")) {
    if (password_.empty()) password_ = remote.url.password;
    const double seconds = units::parse_seconds(remote.url.option("ttl", "30d")).value_or(0);
    if (seconds < 1) throw Error("its `ttl` must be a duration such as 7d");
    lifetime_ = fmt::format("{:.0f}", seconds);
  }

  std::optional<std::string> get(const Digest& name) override {
    return call({"GET", prefix_ + name.hex()});
  }

  void put(const Digest& name, std::string_view bytes) override {
    call({"SET", prefix_ + name.hex(), bytes, "EX", lifetime_});
  }

 private:
  std::optional<std::string> call(const RedisWords& words) {
    const double deadline = units::steady_seconds() + remote_.timeout_seconds;
    if (auto kept = idle_.take()) {
      try {
        return call_on(std::move(kept), words, deadline);
      } catch (const Error&) {
        // Servers close connections that lay idle during a long test. Any other fault recurs.
        if (*remote_.abandoned || units::steady_seconds() > deadline) throw;
      }
    }
    return call_on(log_in(deadline), words, deadline);
  }

  std::optional<std::string> call_on(std::unique_ptr<Connection> connection,
                                     const RedisWords& words, double deadline) {
    auto value = redis_call(*connection, words, deadline);
    idle_.put_back(std::move(connection));
    return value;
  }

  std::unique_ptr<Connection> log_in(double deadline) const {
    const Url& url = remote_.url;
    auto connection = std::make_unique<Connection>(remote_);
    connection->aim(url, fmt::format("{}://{}:{}", url.scheme == "rediss" ? "https" : "http",
                                     url.host, url.port.empty() ? "6379" : url.port));
    connection->set(CURLOPT_CONNECT_ONLY, 1L);
    connection->set(CURLOPT_SSL_ENABLE_ALPN, 0L);
    connection->set(CURLOPT_PROXY, "");
    connection->perform();
    if (!password_.empty()) {
      redis_call(*connection,
                 url.user.empty() ? RedisWords{"AUTH", password_}
                                  : RedisWords{"AUTH", url.user, password_},
                 deadline);
    }
    if (!url.path.empty()) redis_call(*connection, {"SELECT", url.path.substr(1)}, deadline);
    return connection;
  }

  const Remote remote_;
  std::string password_;
  std::string prefix_;
  std::string lifetime_;
  IdleConnections idle_;
};

}  // namespace

std::unique_ptr<BlobStore> open_redis_store(const Remote& remote) {
  return std::make_unique<RedisStore>(remote);
}

}  // namespace testwake::storage
