// GET and PUT, for the backends that speak HTTP.
#pragma once

#include "connection.hpp"

namespace testwake::storage {

struct HttpLogin {
  Strings headers;
  // These go as Basic.
  std::string user;
  std::string password;

  // The token as a bearer, else the URL's user and password. Throws Error as token_for() does.
  static HttpLogin of(const Remote& remote);
};

struct HttpReply {
  long status = 0;
  std::string body;
  std::string redirect;

  // Throws Error unless the status is 2xx.
  void require_success() const;
  // Nothing for 404.
  std::optional<std::string> blob() &&;
};

class HttpClient {
 public:
  // `server` is http or https. A request's target is added to its path.
  HttpClient(Remote remote, Url server) : remote_(std::move(remote)), server_(std::move(server)) {}

  std::string address_of(const std::string& target) const { return server_.shown() + target; }
  // Follows one redirect, without the login.
  HttpReply get(const std::string& target, const HttpLogin& login);
  HttpReply put(const std::string& target, std::string_view body, const HttpLogin& login);

 private:
  // Tries again while the server says that its trouble may pass.
  HttpReply request(const Url& server, const std::string& address,
                    std::optional<std::string_view> body, const HttpLogin& login);
  HttpReply request_once(const Url& server, const std::string& address,
                         std::optional<std::string_view> body, const HttpLogin& login);

  const Remote remote_;
  const Url server_;
  IdleConnections idle_;
};

}  // namespace testwake::storage
