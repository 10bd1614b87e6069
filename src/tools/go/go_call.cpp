#include "go_call.hpp"

#include <fmt/format.h>
#include <utility>

namespace testwake::tools::go {
namespace {

struct Flag {
  // Empty if the word is no flag.
  std::string_view name;
  std::optional<std::string_view> value;
};

Flag flag_in(std::string_view word) {
  if (word.size() < 2 || word.front() != '-') return {};
  word.remove_prefix(word[1] == '-' ? 2 : 1);
  const size_t equals = word.find('=');
  if (equals == std::string_view::npos) return {word};
  return {word.substr(0, equals), word.substr(equals + 1)};
}

bool is_among(std::string_view name, std::string_view names) {
  return contains(text::words(names), name);
}

constexpr std::string_view kBuildSwitches = "asan linkshared modcacherw msan race trimpath";
constexpr std::string_view kBuildSettings =
    "buildmode compiler installsuffix mod modfile pgo pkgdir tags";
constexpr std::string_view kOtherSwitches = "a buildvcs c cover i json n work x";
constexpr std::string_view kOtherSettings =
    "C asmflags covermode coverpkg debug-actiongraph debug-runtime-trace debug-trace exec "
    "gccgoflags gcflags ldflags o overlay p toolexec vet";
// These go on to the test binary, and may be written with "test." in front.
constexpr std::string_view kTestSwitches = "artifacts benchmem failfast fullpath short v";
constexpr std::string_view kTestSettings =
    "bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz "
    "fuzzminimizetime fuzztime list memprofile memprofilerate mutexprofile mutexprofilefraction "
    "outputdir parallel run shuffle skip timeout trace";

// With these, the run makes more than verdicts, or builds or starts tests in a way of its own.
constexpr std::string_view kUnsupportedFlags =
    "C bench blockprofile c cpuprofile exec fuzz gocoverdir "
    "h help i list memprofile mutexprofile n o overlay toolexec trace";

std::string_view short_name(std::string_view name) {
  constexpr std::string_view kPrefix = "test.";
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : name;
}

bool takes_value(std::string_view name) {
  return is_among(name, kBuildSettings) || is_among(name, kOtherSettings) ||
         is_among(short_name(name), kTestSettings);
}

bool is_known(std::string_view name) {
  return takes_value(name) || is_among(name, kBuildSwitches) || is_among(name, kOtherSwitches) ||
         is_among(short_name(name), kTestSwitches);
}

}  // namespace

Call::Call(Strings words) : arguments(std::move(words)), flags_at(1) {
  take_folder();
  if (flags_at >= arguments.size()) return;
  verb = arguments[flags_at++];
  take_folder();
  if (verb == "test") read_test_arguments();
}

void Call::take_folder() {
  if (flags_at >= arguments.size()) return;
  const Flag flag = flag_in(arguments[flags_at]);
  if (flag.name != "C" || (!flag.value && flags_at + 1 == arguments.size())) return;
  folder = flag.value ? std::string(*flag.value) : arguments[++flags_at];
  ++flags_at;
}

void Call::read_test_arguments() {
  bool takes_patterns = true;
  bool may_be_value = false;
  size_t at = flags_at;
  for (; at < arguments.size() && arguments[at] != "--"; ++at) {
    Flag flag = flag_in(arguments[at]);
    const bool follows_unknown_flag = std::exchange(may_be_value, false);
    if (flag.name.empty()) {
      if (!takes_patterns && !follows_unknown_flag) break;
      if (!takes_patterns) {
        test_flags.push_back(arguments[at]);
        continue;
      }
      if (patterns.empty()) patterns_at = at;
      patterns.push_back(arguments[at]);
      if (arguments[at].ends_with(".go")) unsupported_reason = "go test is given files";
      continue;
    }
    if (flag.name == "args") break;
    has_unknown_flag |= !is_known(flag.name);
    takes_patterns &= patterns.empty() && is_known(flag.name);
    may_be_value = !is_known(flag.name) && !flag.value;
    if (takes_value(flag.name) && !flag.value && at + 1 < arguments.size())
      flag.value = arguments[++at];
    note_flag(short_name(flag.name), flag.value.value_or("true"));
    const std::string whole = fmt::format("-{}={}", flag.name, flag.value.value_or("true"));
    if (is_among(flag.name, kBuildSwitches) || is_among(flag.name, kBuildSettings))
      build_flags.push_back(whole);
    const bool names_report = is_among(short_name(flag.name), "coverprofile outputdir");
    test_flags.emplace_back(names_report ? flag.name : std::string_view(whole));
  }
  // The rest is the test binary's.
  for (; at < arguments.size(); ++at) {
    test_flags.push_back(arguments[at]);
    const Flag flag = flag_in(arguments[at]);
    if (flag.name == short_name(flag.name)) continue;
    note_flag(short_name(flag.name), flag.value.value_or("true"));
    if (flag.name == "test.coverprofile")
      unsupported_reason = "each test binary is told of a profile";
  }
}

void Call::note_flag(std::string_view name, std::string_view value) {
  if (value.empty() || (!takes_value(name) && is_among(value, "0 f F false False FALSE"))) return;
  has_coverage |= is_among(name, "cover covermode coverpkg coverprofile");
  covers_others |= name == "coverpkg";
  if (name == "coverprofile") profile = value;
  if (name == "outputdir") output_folder = value;
  is_never_cached |= is_among(name, "c count exec");
  detects_races |= name == "race";
  filters_tests |= is_among(name, "run skip");
  forbids_probes |=
      is_among(name, "asan compiler linkshared msan") || (name == "vet" && value != "off");
  prints_json |= name == "json";
  fails_fast |= name == "failfast";
  if (is_among(name, kUnsupportedFlags)) unsupported_reason = fmt::format("go test has -{}", name);
}

// go list reads GOFLAGS too, so its build flags need not be passed on.
void Call::add_defaults(std::string_view goflags) {
  const auto given = std::pair(profile, output_folder);
  for (auto word : text::words(goflags)) {
    if (word.starts_with('"') || word.starts_with('\'')) word.remove_prefix(1);
    const Flag flag = flag_in(word);
    note_flag(short_name(flag.name), flag.value.value_or("true"));
  }
  if (!given.first.empty()) profile = given.first;
  if (!given.second.empty()) output_folder = given.second;
}

Strings Call::narrowed_to(const Strings& packages, const Strings& added_flags) const {
  Strings narrowed;
  for (size_t at = 0; at <= arguments.size(); ++at) {
    if (at == flags_at) narrowed.insert(narrowed.end(), added_flags.begin(), added_flags.end());
    if (at == patterns_at && !patterns.empty())
      narrowed.insert(narrowed.end(), packages.begin(), packages.end());
    const bool is_pattern = at >= patterns_at && at < patterns_at + patterns.size();
    if (at < arguments.size() && !is_pattern) narrowed.push_back(arguments[at]);
  }
  return narrowed;
}

}  // namespace testwake::tools::go
