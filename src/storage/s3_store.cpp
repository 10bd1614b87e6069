// s3://: AWS, or any endpoint that speaks its API. The URL cannot name the endpoint, so a commit
// cannot turn signed requests elsewhere.
#include <fmt/format.h>

#include "aws_settings.hpp"
#include "aws_signature.hpp"
#include "backends.hpp"
#include "http_client.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::storage {
namespace {

Url s3_server(const Url& bucket, const AwsSettings& aws) {
  // A dot in a bucket's name would not match the wildcard certificate.
  const bool by_host = aws.endpoint.empty() && !text::has(bucket.host, ".");
  const std::string at_aws =
      fmt::format("https://{}s3.{}.amazonaws.com{}", by_host ? bucket.host + '.' : "", aws.region,
                  aws.region.starts_with("cn-") ? ".cn" : "");
  if (!aws.endpoint.empty() && !Pattern("^https?://[^/]").found_in(aws.endpoint)) {
    throw Error("the S3 endpoint must start with https://; check AWS_ENDPOINT_URL");
  }
  Url server = Url::parse(aws.endpoint.empty() ? at_aws : aws.endpoint);
  server.path += (by_host ? "" : '/' + bucket.host) + bucket.path;
  // A signature gives no secret away. A session token is one.
  if (!aws.session_token.empty() && !server.is_private()) {
    throw Error("a session token is sent only over TLS or to loopback; use an https:// endpoint");
  }
  return server;
}

std::string s3_error_code(const HttpReply& reply) {
  static const Pattern code("<Code>([A-Za-z]{1,40})</Code>");
  const auto found = reply.status / 100 == 2 ? std::nullopt : code.first(reply.body);
  return found ? std::string((*found)[1]) : "";
}

void require_s3_success(const HttpReply& reply) {
  if (reply.status / 100 == 2) return;
  throw Error(fmt::format(
      "it answered HTTP {}; check the bucket, its region, and the AWS credentials and their rights",
      text::trim(fmt::format("{} {}", reply.status, s3_error_code(reply)))));
}

class S3Store : public BlobStore {
 public:
  S3Store(const Remote& remote, AwsSettings aws)
      : shown_(remote.url.shown()),
        client_(remote, s3_server(remote.url, aws)),
        aws_(std::move(aws)) {}

  std::optional<std::string> get(const Digest& name) override {
    const std::string target = '/' + shelved(name);
    HttpReply reply = client_.get(target, login_for("GET", target, ""));
    const std::string code = s3_error_code(reply);
    if (reply.status == 404 && code != "NoSuchBucket") return std::nullopt;
    if (reply.status == 403 && code == "AccessDenied") {
      log::warn(
          fmt::format("the shared cache {} denies some reads, which count as misses. "
                      "Grant s3:GetObject and s3:ListBucket",
                      shown_));
      return std::nullopt;
    }
    require_s3_success(reply);
    return std::move(reply.body);
  }

  void put(const Digest& name, std::string_view bytes) override {
    const std::string target = '/' + shelved(name);
    require_s3_success(client_.put(target, bytes, login_for("PUT", target, bytes)));
  }

  Strings credential_variables() const override { return aws_.credential_variables; }

 private:
  HttpLogin login_for(std::string_view method, const std::string& target,
                      std::string_view body) const {
    if (aws_.key_id.empty()) return {};
    return {signed_headers(aws_, method, client_.address_of(target), body, std::time(nullptr))};
  }

  std::string shown_;
  HttpClient client_;
  AwsSettings aws_;
};

}  // namespace

std::unique_ptr<BlobStore> open_s3_store(const Remote& remote) {
  AwsSettings aws = aws_settings(remote.environment);
  aws.region = remote.url.option("region", aws.region.empty() ? "us-east-1" : aws.region);
  // It becomes part of the host's name.
  if (!Pattern(R"(^[\w-]+$)").found_in(aws.region)) {
    throw Error("the region is not a name such as eu-west-1; check `?region=` and AWS_REGION");
  }
  return std::make_unique<S3Store>(remote, std::move(aws));
}

}  // namespace testwake::storage
