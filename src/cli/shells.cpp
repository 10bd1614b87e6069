// The completion scripts, and the answers that each of them reads.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "bash_line.hpp"
#include "commands.hpp"
#include "completion.hpp"
#include "output.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"

namespace testwake::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> kShellScripts[] = {
#include "shells.inc"
};

// `replaced` is the end of the line that readline will put an answer in the place of.
Strings answer_bash(std::string_view line, std::string_view replaced,
                    const Environment& environment) {
  if (!line.ends_with(replaced)) return {};
  const Strings words = read_bash_line(line).words;
  const BashLine kept = read_bash_line(line.substr(0, line.size() - replaced.size()));
  const Offer offer = offer_for({words.begin() + 1, words.end()}, environment);
  Strings fields{std::string(offer.kind)};
  for (const auto& choice : offer.choices) {
    const std::string word = offer.lead + choice.word;
    if (!word.starts_with(words.back()) || !word.starts_with(kept.words.back())) continue;
    fields.push_back(for_readline(word.substr(kept.words.back().size()), kept.quote));
  }
  return fields;
}

Strings answer_zsh(const Offer& offer) {
  Strings fields{std::string(offer.kind), offer.lead};
  for (const auto& [word, summary] : offer.choices)
    fields.push_back(summary.empty() ? word : fmt::format("{}:{}", word, summary));
  return fields;
}

// To fish a tab starts the summary, and cannot be escaped.
Strings answer_fish(const Offer& offer) {
  Strings fields{std::string(offer.kind)};
  for (const auto& [word, summary] : offer.choices) {
    if (!text::has(word, "\t"))
      fields.push_back(fmt::format("{}{}\t{}", offer.lead, word, summary));
  }
  return fields;
}

Strings answer_of(const std::string& shell, const Strings& words, const Environment& environment) {
  if (shell == "bash" && words.size() == 2) return answer_bash(words[0], words[1], environment);
  if (shell == "zsh") return answer_zsh(offer_for(words, environment));
  if (shell == "fish") return answer_fish(offer_for(words, environment));
  return {};
}

}  // namespace

Strings shell_names() {
  Strings names;
  for (const auto& script : kShellScripts)
    names.emplace_back(path::extension(script.first).substr(1));
  return names;
}

int answer_shell(const Strings& words, const Environment& environment) {
  if (words.empty()) return kBadUsage;
  // A warning would land in the middle of the line that is being typed.
  if (const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC)); nowhere)
    dup2(nowhere.get(), STDERR_FILENO);
  std::string answer;
  for (const auto& field : answer_of(words.front(), {words.begin() + 1, words.end()}, environment))
    answer += field + '\0';
  return files::write_all(STDOUT_FILENO, answer) ? kPassed : kFailed;
}

int run_completions(const Arguments& arguments, const Environment& /*environment*/) {
  for (const auto& [file, script] : kShellScripts) {
    if (path::extension(file).substr(1) != arguments.shell) continue;
    print_document(std::string(text::trim(script)));
    return kPassed;
  }
  throw Error(fmt::format("there are no completions for '{}'. Name one of {}", arguments.shell,
                          text::join(shell_names(), ", ")));
}

}  // namespace testwake::cli
