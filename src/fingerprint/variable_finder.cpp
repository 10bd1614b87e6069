#include "ambient_variables.hpp"
#include "testwake/fingerprint/variables.hpp"

namespace testwake::fingerprint {
namespace {

bool is_name_character(char each) {
  return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') ||
         (each >= '0' && each <= '9') || each == '_';
}

// GITHUB of GITHUB_SHA, and _P9K of _P9K_TTY.
std::string_view first_word_of(std::string_view name) {
  return name.substr(0, name.find_first_of("_=", name.find_first_not_of('_')));
}

// A name of one word, such as USER or LINES, is also an ordinary word and a common constant. It
// counts after `$`, as a whole string, or near a word such as `env`, `getenv` or `environ`.
bool is_used_as_variable(std::string_view text, size_t start, size_t end) {
  constexpr size_t kNear = 80;
  const auto before = text.substr(0, start);
  if (before.ends_with('$') || before.ends_with("${") || before.ends_with("$(")) return true;
  if ((before.ends_with('"') || before.ends_with('\'')) &&
      text.substr(end).starts_with(before.back()))
    return true;
  const auto near = text.substr(start - std::min(start, kNear), 2 * kNear);
  return text::has(near, "env") || text::has(near, "Env") || text::has(near, "ENV");
}

}  // namespace

VariableFinder::VariableFinder(std::vector<std::string_view> job_lists) {
  job_lists.insert(job_lists.end(),
                   {kShellVariables, kLauncherVariables, kPackageScriptVariables, "MAKEFLAGS"});
  for (const auto list : job_lists) {
    for (const auto entry : text::words(list)) first_words_.insert(first_word_of(entry));
  }
}

bool VariableFinder::may_name_variables(std::string_view path) {
  const auto name = path::name(path);
  const size_t dot = name.rfind('.');
  const auto ending = dot == std::string_view::npos ? "" : name.substr(dot + 1);
  if (text::is_one_of(ending, {"md", "rst", "adoc", "png", "jpg", "jpeg", "gif", "webp", "svg",
                               "ico", "pdf", "mp3", "mp4", "woff", "woff2", "ttf", "zip", "gz"}))
    return false;
  if (name == kRegistryFile || name == "Jenkinsfile") return false;
  if (ending != "yml" && ending != "yaml") return true;
  const auto is_of_pipeline = [](std::string_view part) {
    return text::is_one_of(part, {".github", ".gitlab", ".circleci", ".buildkite"}) ||
           text::has(part, "gitlab-ci") || text::has(part, "azure-pipelines") ||
           part.starts_with("bitbucket-pipelines");
  };
  const auto parts = text::split(path, '/');
  return std::none_of(parts.begin(), parts.end(), is_of_pipeline);
}

std::string VariableFinder::in_file(std::string_view content) const { return find(content, false); }

std::string VariableFinder::in_command(std::string_view line) const { return find(line, true); }

std::string VariableFinder::find(std::string_view text, bool is_command) const {
  Strings found;
  const char* const bytes = text.data();
  const size_t size = text.size();
  for (size_t end = 0; end < size; ++end) {
    const size_t start = end;
    while (end < size && is_name_character(bytes[end])) ++end;
    if (end == start) continue;
    // Most words are in lower case, and of those only a package manager's can match.
    if (bytes[start] >= 'a' && bytes[start] != 'n' && bytes[start] != 'p') continue;
    const std::string_view word(bytes + start, end - start);
    const auto first = first_word_of(word);
    if (!first_words_.contains(first)) continue;
    if (first == word && !is_used_as_variable(text, start, end)) continue;
    const bool is_assigned =
        (start == 0 || bytes[start - 1] == ' ') && end < size && bytes[end] == '=';
    if (!is_command || !is_assigned) found.emplace_back(word);
  }
  sort_unique(found);
  return text::join(found, " ");
}

void add_named(std::string_view words, const NamedDigests& variables, NamedDigests& named) {
  for (const auto word : text::words(words)) {
    for (auto at = variables.lower_bound(word); at != variables.end(); ++at) {
      if (word.ends_with('_') ? !at->first.starts_with(word) : at->first != word) break;
      named.insert(*at);
    }
  }
}

}  // namespace testwake::fingerprint
