#include "aws_signature.hpp"

#include <fmt/format.h>

#include <array>

#include "testwake/base/digest.hpp"

namespace testwake::storage {
namespace {

Digest hmac_sha256(std::string_view key, std::string_view message) {
  constexpr size_t kBlockBytes = 64;
  std::string block(key);
  if (block.size() > kBlockBytes) block = std::string(Digest::of(key).raw());
  block.resize(kBlockBytes);
  const auto hash_after = [&](char pad, std::string_view text) {
    std::string padded = block;
    for (char& byte : padded) byte = static_cast<char>(byte ^ pad);
    return Digest::of(padded.append(text));
  };
  return hash_after('\x5c', hash_after('\x36', message).raw());
}

std::string basic_time(std::time_t now) {
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, sizeof "20130524T000000Z"> written{};
  return {written.data(), std::strftime(written.data(), written.size(), "%Y%m%dT%H%M%SZ", &parts)};
}

}  // namespace

Strings signed_headers(const AwsSettings& aws, std::string_view method, std::string_view address,
                       std::string_view body, std::time_t now) {
  address.remove_prefix(address.find("//") + 2);
  const size_t path_start = address.find('/');
  const std::string time = basic_time(now);
  const std::string body_digest = Digest::of(body).hex();
  // Sorted by name.
  std::vector<std::pair<std::string, std::string>> fields{
      {"host", std::string(address.substr(0, path_start))},
      {"x-amz-content-sha256", body_digest},
      {"x-amz-date", time}};
  if (!aws.session_token.empty()) fields.emplace_back("x-amz-security-token", aws.session_token);

  Strings headers;
  Strings names;
  std::string lines;
  for (const auto& [name, value] : fields) {
    headers.push_back(fmt::format("{}: {}", name, value));
    names.push_back(name);
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string list = text::join(names, ";");
  const std::string request = fmt::format("{}\n{}\n\n{}\n{}\n{}", method,
                                          address.substr(path_start), lines, list, body_digest);
  const std::string scope =
      fmt::format("{}/{}/s3/aws4_request", time.substr(0, time.find('T')), aws.region);
  std::string key = "AWS4" + aws.secret;
  for (const auto step : text::split(scope, '/')) key = std::string(hmac_sha256(key, step).raw());
  const Digest signature = hmac_sha256(
      key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, Digest::of(request).hex()));
  headers.push_back(fmt::format(
      "Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
      aws.key_id, scope, list, signature.hex()));
  return headers;
}

}  // namespace testwake::storage
