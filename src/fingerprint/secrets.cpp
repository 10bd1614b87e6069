#include "testwake/fingerprint/secrets.hpp"

#include "testwake/base/pattern.hpp"

namespace testwake::fingerprint {
namespace {

constexpr std::string_view kMask = "***";
// Masking shorter values, such as "1" or "true", would garble logs and hide nothing.
constexpr size_t kShortestSecret = 6;
constexpr size_t kLongestLine = 1U << 20U;

std::string masked(std::string text, const Strings& secrets) {
  static const Pattern url_password(R"((://[^\s/:@]*:)(?:[^\s/]+|\d*[^\s\d/][^\s@]*)@)");
  for (const auto& secret : secrets) {
    if (text::has(text, secret)) text = text::replace_all(text, secret, kMask);
  }
  return text::has(text, "://") ? url_password.replace(std::move(text), R"(\1***@)") : text;
}

}  // namespace

void SecretMask::add(std::string_view name, std::string_view value) {
  static const Pattern secret_name(
      R"((?i)TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|APIKEY|COOKIE|SIGNATURE|WEBHOOK|)"
      R"((?:^|_)(?:KEY|PASS|PAT|AUTH|AUTHORIZATION|JWT|DSN)(?:_|$)|_PWD$|KEY$)");
  static const Pattern url_password(R"(://[^\s/:@]*:(\S+)@)");
  if (const auto match = text::has(value, "://") ? url_password.first(value) : std::nullopt) {
    add("PASSWORD", (*match)[1]);
  }
  if (name == "SSH_AUTH_SOCK" || !secret_name.found_in(name)) return;
  for (const auto line : text::lines(value)) {
    if (text::trim(line).size() >= kShortestSecret) secrets_.emplace_back(text::trim(line));
  }
  std::sort(
      secrets_.begin(), secrets_.end(),
      [](const std::string& left, const std::string& right) { return left.size() > right.size(); });
}

void SecretMask::add_environment(const Environment& environment) {
  for (const auto& [name, value] : environment.all()) add(name, value);
}

void SecretMask::add_env_file(std::string_view content) {
  static const Pattern assignment(R"re((?m)^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*[=:][ \t]*)re"
                                  R"re((?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`|([^\n]*)))re");
  static const Pattern escape(R"(\\(.))");
  static const Pattern comment(R"(\s#.*)");
  for (const auto& match : assignment.all(text::without_bom(content))) {
    for (size_t form = 2; form < match.size(); ++form) add(match[1], match[form]);
    add(match[1], escape.replace(text::replace_all(match[2], "\\n", "\n"), R"(\1)"));
    add(match[1], comment.replace(std::string(match.back()), ""));
  }
}

std::string SecretMask::hide(std::string text) const { return masked(std::move(text), secrets_); }

bool SecretMask::is_in(const ChunkSource& bytes) const {
  if (secrets_.empty()) return false;
  bool found = false;
  std::string window;
  bytes([&](std::string_view chunk) {
    if (found) return;
    window += chunk;
    for (const auto& secret : secrets_) found = found || text::has(window, secret);
    window.erase(0, window.size() - std::min(window.size(), secrets_.front().size()));
  });
  return found;
}

// By whole lines, since no secret spans two. An endless line is masked and then cut, keeping its
// end back in case a secret starts there.
ChunkSource SecretMask::over(ChunkSource log) const {
  return [log = std::move(log), secrets = secrets_](const ChunkSink& sink) {
    const size_t kept_back = (secrets.empty() ? 0 : secrets.front().size()) + 1024;
    std::string pending;
    log([&](std::string_view chunk) {
      const size_t whole = chunk.rfind('\n') + 1;
      if (whole > 0) sink(masked(std::exchange(pending, {}).append(chunk, 0, whole), secrets));
      pending += chunk.substr(whole);
      if (pending.size() <= kLongestLine + kept_back) return;
      pending = masked(std::move(pending), secrets);
      const size_t cut = pending.size() - std::min(pending.size(), kept_back);
      sink(std::string_view(pending).substr(0, cut));
      pending.erase(0, cut);
    });
    sink(masked(std::move(pending), secrets));
  };
}

}  // namespace testwake::fingerprint
