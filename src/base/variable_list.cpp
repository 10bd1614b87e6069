#include "testwake/base/variable_list.hpp"

#include "testwake/base/glob.hpp"

namespace testwake {
namespace {

// A name with one of these words is a credential, a setting for tests, or says what a job runs in
// or against. No prefix is closed to users: GITHUB_TOKEN is theirs.
constexpr std::string_view kWordsOfSettings = R"(
  TOKEN SECRET PASSWORD PASS KEY PAT AUTH OAUTH CREDENTIALS CLIENT APP USER USERNAME URL URI HOST
  PORT ENDPOINT DATABASE DB TEST TESTS MODE MODEL FLAGS OPTS OPTIONS ARGS CONFIG config IMAGE
  ENVIRONMENT DEPLOY DEPLOYMENT PAYLOAD INPUT INPUTS PLUGIN PLUGINS META QUEUE MATRIX SHARD
)";

bool looks_like_a_setting(std::string_view name) {
  static const auto words = text::words(kWordsOfSettings);
  const auto parts = text::split(name, '_');
  return std::any_of(parts.begin(), parts.end(),
                     [](std::string_view part) { return contains(words, part); });
}

bool value_matches(std::string_view pattern, const std::string& value,
                   const Environment& environment) {
  if (pattern.starts_with("~/"))
    return value == environment.get("HOME") + std::string(pattern.substr(1));
  return wildcard_matches(std::string(pattern), value);
}

}  // namespace

void add_listed_variables(std::string_view list, const Environment& environment, Families families,
                          std::vector<std::string_view>& names) {
  const auto& all = environment.all();
  for (const auto entry : text::words(list)) {
    const size_t mark = entry.find_first_of("=*");
    const auto start = entry.substr(0, mark);
    if (mark == std::string_view::npos || entry[mark] == '=') {
      const auto found = all.find(start);
      if (found != all.end() &&
          (start == entry || value_matches(entry.substr(mark + 1), found->second, environment)))
        names.emplace_back(found->first);
    } else if (families == Families::Match) {
      for (auto at = all.lower_bound(start); at != all.end() && at->first.starts_with(start);
           ++at) {
        if (wildcard_matches(std::string(entry), at->first) &&
            !looks_like_a_setting(std::string_view(at->first).substr(mark)))
          names.emplace_back(at->first);
      }
    }
  }
}

}  // namespace testwake
