#include "http_client.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "backends.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::storage {
namespace {

// Taking less than was given makes libcurl end the transfer.
size_t keep_body(char* bytes, size_t /*one*/, size_t size, void* destination) {
  auto& body = *static_cast<std::string*>(destination);
  if (body.size() + size > kLargestBlob) return 0;
  body.append(bytes, size);
  return size;
}

// libcurl only reads the list, so its nodes may live here and point into `headers`.
std::vector<curl_slist> linked_list(Strings& headers) {
  std::vector<curl_slist> nodes(headers.size());
  for (size_t at = 0; at < nodes.size(); ++at) {
    nodes[at] = {headers[at].data(), at + 1 < nodes.size() ? &nodes[at + 1] : nullptr};
  }
  return nodes;
}

bool may_pass(long status) {
  return status == 429 || status == 500 || status == 502 || status == 503 || status == 504;
}

}  // namespace

HttpLogin HttpLogin::of(const Remote& remote) {
  const std::string token = token_for(remote);
  if (!token.empty()) return {.headers = {"Authorization: Bearer " + token}};
  return {.user = remote.url.user, .password = remote.url.password};
}

void HttpReply::require_success() const {
  if (status / 100 == 2) return;
  const char* cure = "check the URL and the server";
  if (status / 100 == 3) cure = "use the URL that it redirects to";
  if (status == 401 || status == 403) cure = "check TESTWAKE_REMOTE_TOKEN and its rights";
  if (status == 405) cure = "let the server take PUT, or unset TESTWAKE_REMOTE_WRITE";
  if (status == 413) cure = "raise the server's limit on a request's size";
  throw Error(fmt::format("it answered HTTP {}; {}", status, cure));
}

std::optional<std::string> HttpReply::blob() && {
  if (status == 404) return std::nullopt;
  require_success();
  return std::move(body);
}

HttpReply HttpClient::get(const std::string& target, const HttpLogin& login) {
  static const Pattern origin(R"(^(https?://[\w.:\[\]-]+)/)");
  HttpReply reply = request(server_, address_of(target), std::nullopt, login);
  const auto moved_to = origin.first(reply.redirect);
  if (!moved_to) return reply;
  const Url other = Url::parse((*moved_to)[1]);
  // A server elsewhere may not point at this machine's own services.
  const bool allowed = other.is_loopback() ? server_.is_loopback() : other.scheme == "https";
  return allowed ? request(other, reply.redirect, std::nullopt, {}) : reply;
}

HttpReply HttpClient::put(const std::string& target, std::string_view body,
                          const HttpLogin& login) {
  return request(server_, address_of(target), body, login);
}

HttpReply HttpClient::request(const Url& server, const std::string& address,
                              std::optional<std::string_view> body, const HttpLogin& login) {
  HttpReply reply = request_once(server, address, body, login);
  for (const unsigned milliseconds : {40U, 120U, 360U}) {
    if (!may_pass(reply.status) || *remote_.abandoned) break;
    // Requests that were refused together should not come back together.
    std::this_thread::sleep_for(
        std::chrono::milliseconds(milliseconds + std::random_device()() % milliseconds));
    reply = request_once(server, address, body, login);
  }
  return reply;
}

HttpReply HttpClient::request_once(const Url& server, const std::string& address,
                                   std::optional<std::string_view> body, const HttpLogin& login) {
  auto connection = idle_.take();
  if (!connection) connection = std::make_unique<Connection>(remote_);
  connection->aim(server, address);
  connection->set(CURLOPT_USERAGENT, "testwake");
  Strings headers = login.headers;
  // Records change in place, and a stale one may hold a withdrawn pass. On a GET this speaks to
  // proxies. S3 and its like keep it from a PUT, and serve the object with it.
  headers.emplace_back("Cache-Control: no-cache");
  if (body) {
    headers.emplace_back("Content-Type: application/octet-stream");
    connection->set(CURLOPT_CUSTOMREQUEST, "PUT");
    connection->set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body->size()));
    connection->set(CURLOPT_POSTFIELDS, body->data());
  }
  auto list = linked_list(headers);
  connection->set(CURLOPT_HTTPHEADER, list.data());
  if (!login.user.empty() || !login.password.empty()) {
    connection->set(CURLOPT_USERNAME, login.user.c_str());
    connection->set(CURLOPT_PASSWORD, login.password.c_str());
  }
  HttpReply reply;
  connection->set(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(kLargestBlob));
  connection->set(CURLOPT_WRITEFUNCTION, keep_body);
  connection->set(CURLOPT_WRITEDATA, &reply.body);
  connection->perform();
  reply.status = connection->info<long>(CURLINFO_RESPONSE_CODE);
  if (const char* place = connection->info<char*>(CURLINFO_REDIRECT_URL)) reply.redirect = place;
  idle_.put_back(std::move(connection));
  return reply;
}

}  // namespace testwake::storage
