#include "fan_out.hpp"

#include "../scripts.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::tools::node {
namespace {

// The options that change nothing about what each member runs. Any other makes a command unknown.
struct Syntax {
  std::string_view program;
  // Those that take a value only after `=`, and those that always take one.
  std::string_view switches;
  std::string_view valued;
  std::string_view includes;
  std::string_view excludes;
  // Options after the script's name are the script's.
  bool options_come_first = false;
};

constexpr Syntax kSyntaxes[] = {
    {"turbo",
     "--continue --parallel --daemon --no-daemon --force --no-cache --summarize --color --no-color "
     "--affected --remote-only --no-update-notifier",
     "--concurrency --cache --cache-dir --output-logs --log-order --log-prefix --ui --env-mode",
     "--filter -F"},
    {"nx",
     "--all --parallel --skip-nx-cache --skipNxCache --nx-bail --nxBail --verbose --no-cloud "
     "--no-tui --tui",
     "--output-style --outputStyle --base --head --max-parallel --maxParallel", "-p --projects",
     "--exclude"},
    {"lerna", "--stream --parallel --no-bail --no-prefix --sort --no-sort --since",
     "--concurrency --loglevel", "--scope", "--ignore"},
    {"pnpm",
     "-r --recursive --parallel --stream --aggregate-output --if-present --no-bail --bail --color "
     "--sequential -s --silent --sort --no-sort --reporter-hide-prefix --fail-if-no-match",
     "--workspace-concurrency --reporter --loglevel", "--filter -F", "", true},
    {"npm", "--workspaces -ws --ws --if-present -s --silent", "--loglevel", "--workspace -w"},
    {"yarn",
     "-A --all -W --worktree -p --parallel -t --topological --topological-dev -v --verbose -i "
     "--interlaced -s --silent",
     "-j --jobs", "--include", "--exclude", true},
    {"bun", "--workspaces --if-present --silent", "--elide-lines", "--filter -F", "", true},
    {"testwake", "--all --bail -q --quiet -v --verbose --fetch --no-cache",
     "--base -j --jobs --timeout --retries"},
};

bool is_listed(std::string_view list, std::string_view word) {
  return contains(text::words(list), word);
}

struct Words {
  Strings plain;
  Strings switches;
  Strings filters;
  // Nx's --targets.
  Strings targets;
  Strings arguments;

  bool has_any(std::string_view options) const {
    return std::ranges::any_of(switches,
                               [&](const auto& each) { return is_listed(options, each); });
  }
};

// `-pt` as `-p -t`, which Yarn allows.
void split_clusters(Strings& words) {
  static const Pattern cluster("^-[AWptvi]{2,}$");
  Strings split;
  for (const auto& word : words) {
    if (!cluster.found_in(word)) {
      split.push_back(word);
      continue;
    }
    for (const char letter : word.substr(1)) split.push_back({'-', letter});
  }
  words = std::move(split);
}

std::optional<Words> sort_words(const Syntax& syntax, const Strings& words) {
  const bool is_nx = syntax.program == "nx";
  Words sorted;
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    const auto rest = words.begin() + static_cast<std::ptrdiff_t>(at);
    if (word == "--" && is_listed("npm turbo lerna", syntax.program)) {
      sorted.arguments.assign(rest + 1, words.end());
      break;
    }
    if (!word.starts_with('-')) {
      sorted.plain.push_back(word);
      continue;
    }
    const bool follows_name = !sorted.plain.empty() &&
                              !is_listed("run run-script workspaces foreach", sorted.plain.back());
    if (syntax.options_come_first && follows_name) {
      // pnpm takes its own options after `test`, and the others may too.
      for (const auto options : {syntax.switches, syntax.valued, syntax.includes}) {
        const auto is_own = [&](const std::string& each) {
          return is_listed(options, each.substr(0, each.find('=')));
        };
        if (std::any_of(rest, words.end(), is_own)) return std::nullopt;
      }
      sorted.arguments.assign(rest, words.end());
      break;
    }
    const size_t equals = word.find('=');
    const std::string option = word.substr(0, equals);
    const auto has_value = [&] { return at + 1 < words.size() && !words[at + 1].starts_with('-'); };
    if (is_listed(syntax.switches, option)) {
      sorted.switches.push_back(option);
      // Its value is optional.
      if ((is_nx && word == "--parallel") || word == "--since") at += has_value() ? 1 : 0;
      continue;
    }
    const bool is_target = is_nx && is_listed("-t --target --targets", option);
    const bool excludes = is_listed(syntax.excludes, option);
    const bool filters = excludes || is_listed(syntax.includes, option);
    if (!is_target && !filters && !is_listed(syntax.valued, option)) return std::nullopt;
    if (equals == std::string::npos && !has_value()) return std::nullopt;
    Strings values{equals == std::string::npos ? words[++at] : word.substr(equals + 1)};
    if (!is_target && !filters) continue;
    while (is_nx && has_value()) values.push_back(words[++at]);
    for (const auto& value : values) {
      for (const auto piece : text::split(value, is_nx ? ',' : '\n'))
        (is_target ? sorted.targets : sorted.filters)
            .push_back((excludes ? "!" : "") + std::string(piece));
    }
  }
  return sorted;
}

bool take(Strings& plain, std::string_view choices) {
  if (plain.empty() || !is_listed(choices, plain.front())) return false;
  plain.erase(plain.begin());
  return true;
}

// Leaves the names in `plain`.
bool read_nx(Words& words) {
  Strings& plain = words.plain;
  if (take(plain, "run-many affected")) {
    const bool is_whole = plain.empty();
    plain = words.targets;
    return is_whole;
  }
  if (plain.empty() || !words.targets.empty()) return false;
  if (plain.size() == 1 && plain[0].starts_with("affected:")) {
    plain[0].erase(0, plain[0].find(':') + 1);
    return true;
  }
  if (take(plain, "run")) {
    const auto parts = plain.size() == 1 ? text::split(plain[0], ':') : text::split("", ':');
    if (parts.size() != 2) return false;
    words.filters.emplace_back(parts[0]);
    plain = {std::string(parts[1])};
    return true;
  }
  if (is_listed("format format:check format:write sync sync:check release graph show reset report "
                "migrate generate list watch exec",
                plain[0])) {
    return false;
  }
  if (plain.size() == 2) words.filters.push_back(plain[1]);
  if (plain.size() == 2) plain.pop_back();
  return plain.size() == 1;
}

bool read_manager(std::string_view program, Words& words) {
  Strings& plain = words.plain;
  bool fans_out = !words.filters.empty() || words.has_any("-r --recursive --workspaces -ws --ws");
  if (program == "yarn" && take(plain, "workspaces")) {
    fans_out = take(plain, "foreach") || (!plain.empty() && plain.front() == "run");
  } else if (program == "yarn" && plain.size() > 2 && take(plain, "workspace")) {
    words.filters.push_back(plain.front());
    plain.erase(plain.begin());
    fans_out = true;
  }
  // Without `run`, a manager's own command wins over a script of that name.
  const bool is_script =
      take(plain, "run run-script") || (program == "npm" && plain == Strings{"test"}) ||
      (program != "npm" && !plain.empty() &&
       !is_listed(
           "add audit deploy exec install i link list ls outdated pack prune publish rebuild "
           "remove update up upgrade version why",
           plain.front()));
  return fans_out && is_script && plain.size() == 1;
}

// `npx turbo` and `pnpm exec nx` as the program itself.
void drop_launcher(Strings& words) {
  if (words.empty() || (!is_manager(words[0]) && !is_listed("npx bunx", words[0]))) return;
  const size_t at = words.size() > 1 && is_listed("exec run", words[1]) ? 2 : 1;
  if (at < words.size() && is_listed("turbo nx lerna testwake", words[at]))
    words.erase(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(at));
}

}  // namespace

std::optional<FanOut> read_fan_out(Strings words) {
  static const Pattern plain_name(R"(^[\w][\w:.-]*$)");
  static const Pattern serial(
      R"( --sequential\b| (?:-j|--jobs|--(?:workspace-)?concurrency|--parallel|--max-?[Pp]arallel)[ =](?:1|false)(?: |$))");
  drop_launcher(words);
  if (words.empty()) return std::nullopt;
  const std::string program = words[0];
  const auto* syntax = std::ranges::find(kSyntaxes, program, &Syntax::program);
  if (syntax == std::end(kSyntaxes)) return std::nullopt;
  if (program == "yarn") split_clusters(words);
  auto sorted = sort_words(*syntax, words);
  if (!sorted) return std::nullopt;
  Strings& plain = sorted->plain;
  bool is_known = false;
  if (program == "turbo") {
    is_known = take(plain, "run") || (!plain.empty() && !is_listed("watch prune gen generate ls "
                                                                   "query boundaries",
                                                                   plain[0]));
  } else if (program == "nx") {
    is_known = read_nx(*sorted);
  } else if (program == "lerna") {
    is_known = take(plain, "run") && plain.size() == 1;
  } else if (program == "testwake") {
    if (plain.empty()) plain = {"test"};
    is_known = plain == Strings{"test"} || take(plain, "run");
  } else {
    is_known = read_manager(program, *sorted);
  }
  const auto is_plain = [](const std::string& name) { return plain_name.found_in(name); };
  if (!is_known || plain.empty() || !std::ranges::all_of(plain, is_plain)) return std::nullopt;
  const bool has_own_order = is_listed("turbo nx testwake", program);
  const bool is_unordered = sorted->has_any("--parallel -p --no-sort") &&
                            !sorted->has_any("-t --topological --topological-dev");
  const bool is_foreach = program == "yarn" && contains(words, "foreach");
  // The shell would have expanded a glob in the root's folder.
  if (std::ranges::any_of(sorted->arguments, Glob::has_wildcard)) return std::nullopt;
  return FanOut{
      program,
      plain,
      sorted->filters,
      !has_own_order && !is_unordered,
      is_foreach,
      sorted->arguments,
      (program == "npm" && !sorted->has_any("--if-present")) || (program == "yarn" && !is_foreach),
      serial.found_in(text::join(words, " "))};
}

}  // namespace testwake::tools::node
