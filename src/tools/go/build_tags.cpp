#include "build_tags.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/tools/test_files.hpp"

namespace testwake::tools::go {
namespace {

#ifdef __APPLE__
constexpr std::string_view kGoSystem = "darwin";
#else
constexpr std::string_view kGoSystem = "linux";
#endif

#ifdef __aarch64__
constexpr std::string_view kGoArchitecture = "arm64";
#else
constexpr std::string_view kGoArchitecture = "amd64";
#endif

constexpr std::string_view kExperiment = "goexperiment.";

bool is_other_platform(std::string_view name) {
  static const Pattern platform(
      "^(?:aix|android|darwin|dragonfly|(?:free|net|open)bsd|hurd|illumos|ios|js|linux|nacl|plan9|"
      "solaris|wasip1|windows|zos|386|amd64|arm(?:64)?|loong64|mips(?:64)?(?:le)?|ppc64(?:le)?|"
      "riscv64|s390x|sparc64|wasm)$");
  return name != kGoSystem && name != kGoArchitecture && platform.found_in(name);
}

// Nothing for a tag that the user may set.
std::optional<bool> fixed_value(std::string_view tag) {
  if (text::is_one_of(tag, {kGoSystem, kGoArchitecture, "unix", "gc", "cgo"}) ||
      tag.starts_with("go1."))
    return true;
  if (is_other_platform(tag) || text::is_one_of(tag, {"ignore", "gccgo"})) return false;
  return std::nullopt;
}

class Constraint {
 public:
  Constraint(const std::vector<Pattern::Match>& tokens, const Strings& tags)
      : tokens_(tokens), tags_(tags) {}

  bool holds() {
    bool any = all_hold();
    while (take("||")) any = all_hold() || any;
    return any;
  }

 private:
  bool take(std::string_view token) {
    const bool is_next = at_ < tokens_.size() && tokens_[at_][0] == token;
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  bool all_hold() {
    bool all = operand_holds();
    while (take("&&")) all = operand_holds() && all;
    return all;
  }

  bool operand_holds() {
    if (take("!")) return !operand_holds();
    if (take("(")) {
      const bool inner = holds();
      return take(")") && inner;
    }
    if (at_ == tokens_.size()) return false;
    const auto tag = tokens_[at_++][0];
    return fixed_value(tag).value_or(contains(tags_, tag));
  }

  const std::vector<Pattern::Match>& tokens_;
  const Strings& tags_;
  size_t at_ = 0;
};

// As in `a_windows_test.go` and `a_linux_arm_test.go`.
bool is_named_for_other_platform(std::string_view file) {
  const auto parts = text::split(path::name(file), '_');
  if (parts.size() < 3) return false;
  const auto last = parts[parts.size() - 2];
  return is_other_platform(last) || (last == kGoArchitecture && parts.size() > 3 &&
                                     is_other_platform(parts[parts.size() - 3]));
}

}  // namespace

std::optional<Strings> tags_needed(std::string_view expression) {
  // These bound the recursion and the search. Past them, every tag is taken to be needed.
  constexpr size_t kMostTokens = 200;
  constexpr size_t kMostTags = 8;
  static const Pattern token(R"(([\w.]+)|&&|\|\||[!()])");
  const auto tokens = token.all(expression);
  Strings open;
  for (const auto& each : tokens) {
    if (!each[1].empty() && !fixed_value(each[1])) open.emplace_back(each[1]);
  }
  sort_unique(open);
  if (tokens.size() > kMostTokens || open.size() > kMostTags) return open;
  std::optional<Strings> fewest;
  for (unsigned choice = 0; choice < 1U << open.size(); ++choice) {
    if (fewest && static_cast<size_t>(std::popcount(choice)) >= fewest->size()) continue;
    Strings tags;
    for (size_t at = 0; at < open.size(); ++at) {
      if ((choice >> at & 1U) != 0) tags.push_back(open[at]);
    }
    if (Constraint(tokens, tags).holds()) fewest = std::move(tags);
  }
  return fewest;
}

std::string TaggedTests::command() const {
  std::string options;
  Strings experiments;
  Strings plain;
  for (const auto& tag : tags) {
    if (text::is_one_of(tag, {"race", "msan", "asan"})) {
      options.append(" -").append(tag);
    } else if (tag.starts_with(kExperiment)) {
      experiments.push_back(tag.substr(kExperiment.size()));
    } else {
      plain.push_back(tag);
    }
  }
  if (!plain.empty()) options += " -tags " + shell::quote(text::join(plain, ","));
  return fmt::format(
      "{}go test{} ./...",
      experiments.empty() ? "" : "GOEXPERIMENT=" + text::join(experiments, ",") + " ", options);
}

std::vector<TaggedTests> tagged_tests(const FileTree& tree, const Files& sources) {
  // Go reads the older `+build` only where there is no `go:build`, which gofmt puts first.
  static const Pattern constraint(
      R"((?m)^(?://go:build[ \t](.*)|//[ \t]*\+build[ \t](.*)|package\s))");
  static const Pattern blanks(R"(\s+)");
  std::map<Strings, Origin> found;
  for (const FileEntry* file : sources) {
    if (!file->path.ends_with("_test.go") || is_named_for_other_platform(file->path)) continue;
    const std::string source = header_of_test(tree, *file).value_or("");
    const auto match = constraint.first(source);
    if (!match || (*match)[0].starts_with("package")) continue;
    const std::string older = blanks.replace(std::string(text::trim((*match)[2])), "||");
    auto tags =
        tags_needed(older.empty() ? std::string((*match)[1]) : text::replace_all(older, ",", "&&"));
    if (!tags || tags->empty()) continue;
    const auto line = std::count(source.data(), (*match)[0].data(), '\n') + 1;
    found.try_emplace(std::move(*tags), Origin{RepoPath(file->path), static_cast<int>(line)});
  }
  std::vector<TaggedTests> tests;
  tests.reserve(found.size());
  for (const auto& [tags, origin] : found) tests.push_back({tags, origin});
  return tests;
}

}  // namespace testwake::tools::go
