#include "connection.hpp"

#include <fmt/format.h>
#include <poll.h>

#include "backends.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/base/units.hpp"

namespace testwake::storage {
namespace {

// libcurl's own sockets would pass to the tests, already logged in.
curl_socket_t open_uninherited_socket(void* /*unused*/, curlsocktype /*purpose*/,
                                      curl_sockaddr* address) {
  return platform::open_socket(address->family, address->socktype, address->protocol);
}

int stop_if_abandoned(void* abandoned, curl_off_t /*unused*/, curl_off_t /*unused*/,
                      curl_off_t /*unused*/, curl_off_t /*unused*/) {
  return *static_cast<std::atomic<bool>*>(abandoned) ? 1 : 0;
}

}  // namespace

const CurlLibrary& CurlLibrary::loaded() {
  static const CurlLibrary curl = [] {
    CurlLibrary made;
    made.global_init(CURL_GLOBAL_DEFAULT);
    return made;
  }();
  return curl;
}

Connection::Connection(const Remote& remote)
    : curl_(CurlLibrary::loaded()), remote_(remote), handle_(curl_.init(), curl_.cleanup) {
  if (!handle_) check(CURLE_FAILED_INIT);
}

void Connection::aim(const Url& target, const std::string& address) {
  curl_.reset(handle_.get());
  set(CURLOPT_URL, address.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, std::max(1L, static_cast<long>(remote_.timeout_seconds * 1000)));
  set(CURLOPT_OPENSOCKETFUNCTION, open_uninherited_socket);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, stop_if_abandoned);
  set(CURLOPT_XFERINFODATA, remote_.abandoned.get());
  // A proxy would take in the clear, and off this machine, what was meant for loopback.
  if (target.is_loopback()) set(CURLOPT_PROXY, "");
  for (const char* name : {"TESTWAKE_REMOTE_CA_FILE", "SSL_CERT_FILE"}) {
    const std::string& file = remote_.environment.get(name);
    if (!file.empty()) return set(CURLOPT_CAINFO, file.c_str());
  }
}

// Only libcurl's fixed texts are shown. Its detailed ones may quote the server.
void Connection::check(CURLcode code) const {
  if (code == CURLE_OK) return;
  if (code == CURLE_OPERATION_TIMEDOUT) throw Error(too_slow(remote_.timeout_seconds));
  if (code == CURLE_WRITE_ERROR || code == CURLE_FILESIZE_EXCEEDED) reject_oversized_blob();
  const bool about_trust =
      code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
  throw Error(fmt::format("{}; {}", curl_.strerror(code),
                          about_trust ? "name its authority's file in TESTWAKE_REMOTE_CA_FILE"
                                      : "check the URL and the server"));
}

void Connection::await(short event, double deadline) const {
  constexpr int kSliceMilliseconds = 50;
  if (*remote_.abandoned || units::steady_seconds() > deadline) check(CURLE_OPERATION_TIMEDOUT);
  pollfd socket{info<curl_socket_t>(CURLINFO_ACTIVESOCKET), event, 0};
  if (socket.fd == CURL_SOCKET_BAD) check(CURLE_RECV_ERROR);
  poll(&socket, 1, kSliceMilliseconds);
}

void Connection::send(std::string_view bytes, double deadline) {
  while (!bytes.empty()) {
    size_t sent = 0;
    const CURLcode code = curl_.send(handle_.get(), bytes.data(), bytes.size(), &sent);
    code == CURLE_AGAIN ? await(POLLOUT, deadline) : check(code);
    bytes.remove_prefix(sent);
  }
}

std::string Connection::receive(double deadline) {
  std::string buffer(CURL_MAX_WRITE_SIZE, '\0');
  size_t size = 0;
  while (size == 0) {
    const CURLcode code = curl_.recv(handle_.get(), buffer.data(), buffer.size(), &size);
    code == CURLE_AGAIN ? await(POLLIN, deadline) : check(code);
    if (code == CURLE_OK && size == 0) check(CURLE_GOT_NOTHING);
  }
  buffer.resize(size);
  return buffer;
}

std::unique_ptr<Connection> IdleConnections::take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  auto connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void IdleConnections::put_back(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(connection));
}

}  // namespace testwake::storage
