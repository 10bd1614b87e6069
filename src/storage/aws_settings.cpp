#include "aws_settings.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"

namespace testwake::storage {
namespace {

constexpr const char* kOwnPrefix = "TESTWAKE_REMOTE_";

using AwsProfile = std::map<std::string, std::string>;

// Keeps what the profile already has. Indented lines are settings of one service.
void add_section(const std::string& file, const std::string& section, AwsProfile& profile) {
  const std::string content = files::read(file).value_or("");
  bool inside = false;
  bool nested = false;
  for (const auto raw : text::lines(text::without_bom(content))) {
    const auto line = text::trim(raw);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      inside = text::trim(line.substr(1, line.find(']') - 1)) == section;
      nested = false;
    } else if (inside && equals != std::string_view::npos &&
               !(nested && raw.find_first_of(" \t") == 0)) {
      const auto value = text::trim(line.substr(equals + 1));
      nested = value.empty();
      profile.emplace(text::lower(text::trim(line.substr(0, equals))), value);
    }
  }
}

std::string aws_variable(const Environment& environment, const Strings& names,
                         const std::string& otherwise) {
  for (const char* prefix : {kOwnPrefix, ""}) {
    for (const auto& name : names) {
      if (const auto& value = environment.get(prefix + name); !value.empty()) return value;
    }
  }
  return otherwise;
}

AwsProfile aws_profile(const Environment& environment) {
  const std::string name = aws_variable(environment, {"AWS_PROFILE"}, "default");
  const std::string folder = environment.get("HOME") + "/.aws/";
  AwsProfile profile;
  add_section(aws_variable(environment, {"AWS_SHARED_CREDENTIALS_FILE"}, folder + "credentials"),
              name, profile);
  const std::string config = aws_variable(environment, {"AWS_CONFIG_FILE"}, folder + "config");
  add_section(config, "profile " + name, profile);
  if (name == "default") add_section(config, name, profile);
  return profile;
}

}  // namespace

AwsSettings aws_settings(const Environment& environment) {
  AwsProfile profile = aws_profile(environment);
  AwsSettings settings{
      .key_id = profile["aws_access_key_id"],
      .secret = profile["aws_secret_access_key"],
      .session_token = profile["aws_session_token"],
      .region = aws_variable(environment, {"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]),
      .endpoint = aws_variable(environment, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"},
                               profile["endpoint_url"])};
  // The three belong together, so they come from one place.
  const Strings names{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"};
  const bool own_profile = !environment.get(std::string(kOwnPrefix) + "AWS_PROFILE").empty();
  for (const std::string prefix : {kOwnPrefix, ""}) {
    if (environment.get(prefix + names[0]).empty() || (prefix.empty() && own_profile)) continue;
    settings.key_id = text::trim(environment.get(prefix + names[0]));
    settings.secret = text::trim(environment.get(prefix + names[1]));
    settings.session_token = text::trim(environment.get(prefix + names[2]));
    if (prefix.empty()) settings.credential_variables = names;
    break;
  }
  if (!settings.key_id.empty() && settings.secret.empty()) {
    throw Error("there is an AWS key id without its secret; set AWS_SECRET_ACCESS_KEY beside it");
  }
  return settings;
}

}  // namespace testwake::storage
