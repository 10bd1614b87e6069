#include "secret_values.hpp"

#include <cctype>

#include "secret_spellings.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/fingerprint/secrets.hpp"
#include "testwake/formats/encoding.hpp"

namespace testwake::fingerprint {
namespace {

// The name, then the value in double quotes, single quotes, backticks or none.
const Pattern& env_assignment() {
  static const Pattern assignment(
      R"re((?m)^[ \t]*(?:(?:export|set|declare -x|readonly)[ \t]+|\$env:|//\S*/:)?([\w.-]+)[ \t]*[=:][ \t]*)re"
      R"re((?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|`([^`]*)`|([^\n]*)))re");
  return assignment;
}

bool is_secret_name(std::string_view name) {
  static const Pattern secret(
      R"((?i)TOKEN|SECRET|PASSW|PASSPHRASE|PASSCODE|CREDENTIAL|APIKEY|COOKIE|SIGNATURE|WEBHOOK|)"
      R"(PRIVATEKEY|(?:^|[_.-])(?:KEYS?|PASS|PWD?|PSW|PSK|PAT|AUTH|AUTHORIZATION|JWT|DSN|PRIVATE|SIG|)"
      R"(CREDS|SALT|PEPPER|BEARER|MNEMONIC)\d*(?:[_.-]|$)|(?:KEY|PWD|STOREPASS|SSHPASS)$)");
  static const Pattern camel_case(R"([a-z](?:Pass|Pw|Auth|Jwt)$)");
  return (secret.found_in(name) || camel_case.found_in(name)) &&
         !text::is_one_of(name, {"PWD", "OLDPWD", "SSH_AUTH_SOCK"});
}

// Generated keys change between digits and the two cases far more often than names do.
bool looks_generated(std::string_view value) {
  static const Pattern token(R"(^[\w+=.~-][\w+/=.~-]{19,}$)");
  static const Pattern long_run(R"([A-Za-z0-9]{12})");
  static const Pattern change(R"([a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z])");
  constexpr size_t kLongestJudged = 256;
  constexpr size_t kBytesForEachChange = 7;
  if (!token.found_in(value)) return false;
  value = value.substr(0, kLongestJudged);
  return long_run.found_in(value) && change.all(value).size() * kBytesForEachChange >= value.size();
}

bool has_both_cases(std::string_view value) {
  return std::ranges::any_of(value, [](unsigned char each) { return std::islower(each) != 0; }) &&
         std::ranges::any_of(value, [](unsigned char each) { return std::isupper(each) != 0; });
}

class SecretCollector {
 public:
  // The environment is full of commit ids and digests, so there hexadecimal needs a telling name.
  explicit SecretCollector(bool takes_hex) : takes_hex_(takes_hex) {}

  void add_setting(std::string_view name, std::string_view value, int depth = 0) {
    static const Pattern harmless(
        R"((?i)PUBLI[CS]|(?:^|[_.-])(?:SHA\d*|HASH|DIGEST|CHECKSUM|INTEGRITY|COMMIT|REV|REVISION|)"
        R"(REF|BRANCH|TAG|VERSION|ID|NAME|HOSTNAME|DIR|PATH)$|[a-z](?-i:Id)$)");
    if (value.size() < kShortestSecret) return;
    if (is_secret_name(name) || (looks_generated(value) && (takes_hex_ || has_both_cases(value)) &&
                                 !harmless.found_in(name))) {
      add_secret(value, depth);
    }
    add_parts(value, depth);
  }

  // The secrets inside a URL, a connection string, a command line or JSON.
  void add_parts(std::string_view value, int depth) {
    static const Pattern in_url(
        R"(://[^\s/:@]*:(?:([^\s/]+)|([^\s@]+))@|://([\w%-]{16,})[:@][^\s/]*[./]|)"
        R"(^[\w.-]+:(\S+)@(?:tcp|unix)?[(/]|:@?thin:\w+/(\S+)@|\b(?:Bearer|Basic) +([\w+/=.~-]{12,}))");
    static const Pattern pair(
        R"re(([\w.-]+)(?:["']\s*:\s*|["']?\s*=\s*)(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s"'{\[;&,]+))?)re");
    static const Pattern spaced_pair(
        R"re((?:(?:^|\s)--([\w-]+) +|([\w-]+): +)["']?([^\s"',-][^\s"',]*\d[^\s"',]*))re");
    // In a connection string, a value runs to the semicolon.
    static const Pattern field(R"((?:^|;)\s*([\w ]+?)\s*=\s*(?:\{([^}]*)\}|([^;"']+)))");
    constexpr int kDeepest = 3;
    if (depth >= kDeepest || value.find_first_of(":= ") == std::string_view::npos) return;
    for (const auto& match : in_url.all(value)) {
      for (size_t form = 1; form < match.size(); ++form) {
        add_secret(match[form], depth + 1);
        add_secret(percent_decoded(match[form]), depth + 1);
      }
    }
    for (const auto& match : pair.all(value)) {
      for (const auto& inner : {unescaped(match[2]), std::string(match[3]), std::string(match[4])})
        add_setting(match[1], inner, depth + 1);
      if (text::has(match[4], "%")) add_setting(match[1], percent_decoded(match[4]), depth + 1);
    }
    for (const auto& match : spaced_pair.all(value)) {
      if (is_secret_name(match[1]) || is_secret_name(match[2])) add_secret(match[3], depth + 1);
    }
    if (!text::has(value, ";")) return;
    for (const auto& match : field.all(value)) {
      if (is_secret_name(match[1])) add_secret(match[match[2].empty() ? 3 : 2], depth + 1);
    }
  }

  Strings take() && {
    sort_unique(found_);
    return std::move(found_);
  }

 private:
  void add_secret(std::string_view value, int depth) {
    static const Pattern json(R"(^\s*[\[{][\s\[{]*")");
    static const Pattern json_string(R"re("((?:[^"\\]|\\.)*)"(\s*:)?)re");
    static const Pattern reference(R"(^\$(?:\{\w+\}|[A-Z_]+)$)");
    if (value.size() < kShortestSecret || reference.found_in(value)) return;
    // The variable names the file that holds the secret.
    if (value.starts_with('/') && files::stamp(std::string(value))) return;
    if (json.found_in(value)) {
      for (const auto& match : json_string.all(value)) {
        if (match[2].empty()) add_lines(unescaped(match[1]));
      }
      return;
    }
    add_lines(value);
    // A key that was put on one line is read back with its line breaks.
    if (text::has(value, "\\n")) add_lines(unescaped(value));
    if (const std::string decoded = base64_decoded_text(value); !decoded.empty()) {
      add_secret(decoded, depth + 1);
      // Basic authentication's USER:PASSWORD.
      if (!json.found_in(decoded))
        add_lines(std::string_view(decoded).substr(decoded.find(':') + 1));
    }
  }

  void add_lines(std::string_view value) {
    // Every key has these lines, and so has every library that reads keys.
    static const Pattern armour(R"(^-----(?:BEGIN|END) [\w ]+-----$)");
    for (const auto line : text::lines(value)) {
      const auto secret = text::trim(line);
      if (secret.size() >= kShortestSecret && !armour.found_in(secret)) found_.emplace_back(secret);
    }
  }

  bool takes_hex_;
  Strings found_;
};

}  // namespace

Strings secrets_in(const Environment& environment) {
  SecretCollector collector(false);
  for (const auto& [name, value] : environment.all()) collector.add_setting(name, value);
  return std::move(collector).take();
}

Strings secrets_in_env_file(std::string_view content) {
  static const Pattern comment(R"(\s#.*)");
  std::string buffer;
  content = formats::as_utf8(content, buffer);
  SecretCollector collector(true);
  if (text::trim(content).starts_with('{')) collector.add_parts(content, 0);
  // Readers of env files differ on escapes and comments, so each reading counts.
  for (const auto& match : env_assignment().all(content)) {
    for (size_t form = 2; form < match.size(); ++form) collector.add_setting(match[1], match[form]);
    collector.add_setting(match[1], unescaped(match[2]));
    collector.add_setting(match[1], text::trim(comment.replace(std::string(match.back()), "")));
  }
  return std::move(collector).take();
}

// Source code has assignments too, but with spaces, dots or a closing semicolon.
bool looks_like_env_file(std::string_view start) {
  static const Pattern remark(R"((?m)^[ \t]*(?:[#;].*|\[[\w .-]+\]\r?|set [-+]\w+\r?)$)");
  static const Pattern shell_style(R"(^[ \t]*(?:[a-z]+ (?:-x )?)?[A-Za-z_]\w*=)");
  static const Pattern code(R"([;,({]\s*$)");
  std::string buffer;
  start = formats::as_utf8(start, buffer);
  if (start.find('\0') != std::string_view::npos) return false;
  const std::string settings = remark.replace(std::string(start), "");
  if (shell_style.found_in(text::trim(settings))) return true;
  size_t assignments = 0;
  size_t in_shell_style = 0;
  for (const auto& match : env_assignment().all(settings)) {
    const bool is_shell_style = shell_style.found_in(match[0]);
    in_shell_style += is_shell_style ? 1 : 0;
    assignments += is_shell_style || !code.found_in(match[0]) ? 1 : 0;
  }
  const std::string rest = env_assignment().replace(settings, "");
  const auto others = static_cast<size_t>(std::ranges::count_if(
      text::lines(rest), [](std::string_view line) { return !text::trim(line).empty(); }));
  return in_shell_style > 0 ? assignments >= others : assignments > 0 && others == 0;
}

}  // namespace testwake::fingerprint
