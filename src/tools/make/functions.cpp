#include "functions.hpp"

#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::make {
namespace {

std::string folder_part(std::string_view word) {
  const size_t slash = word.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(word.substr(0, slash));
}

std::optional<Strings> wildcard(const FileTree& tree, const RepoPath& folder,
                                std::string_view word) {
  if (word.starts_with('/') || text::has(word, "..") || text::has(word, "**")) return std::nullopt;
  const Glob glob(path::join("", word), Glob::Braces::Literal);
  const bool wants_folders = word.ends_with('/') || word.ends_with("/.");
  const std::string start = word.starts_with("./") ? "./" : "";
  const std::string end(wants_folders ? word.substr(word.rfind('/')) : "");
  Strings found;
  for (const auto* file : tree.under(folder)) {
    const std::string way = path::relative(file->path, folder);
    auto places = path::ancestors(way);
    if (!wants_folders) places.push_back(way);
    for (const auto place : places) {
      const bool is_hidden = place.starts_with('.') || text::has(place, "/.");
      if (!place.empty() && !is_hidden && glob.matches(place))
        found.push_back(text::join(Strings{start, std::string(place), end}, ""));
    }
  }
  sort_unique(found);
  // What is missing may be a file that git ignores.
  return found.empty() ? std::nullopt : std::optional(found);
}

// `find FOLDER -name FILE`, with the usual ways to narrow it and to print the files' folders.
std::optional<Strings> find_files(const FileTree& tree, const RepoPath& folder,
                                  const Strings& words) {
  const auto start = words.size() > 1 ? tree.resolve(folder, words[1]) : std::nullopt;
  if (!start || !tree.has_folder(*start) || words[1].ends_with('/')) return std::nullopt;
  std::string name;
  Strings excluded;
  bool prints_folders = false;
  size_t least_depth = 0;
  for (size_t at = 2; at < words.size();) {
    const auto next_are = [&](const Strings& wanted, size_t values) {
      const bool fits =
          at + wanted.size() + values <= words.size() &&
          std::equal(wanted.begin(), wanted.end(), words.begin() + static_cast<std::ptrdiff_t>(at));
      if (fits) at += wanted.size() + values;
      return fits;
    };
    if (name.empty() && next_are({"-name"}, 1)) {
      name = words[at - 1];
    } else if (!prints_folders && (next_are({"-not", "-path"}, 1) || next_are({"!", "-path"}, 1))) {
      excluded.push_back(words[at - 1]);
    } else if (next_are({"-mindepth", "2"}, 0)) {
      least_depth = 1;
    } else if (!name.empty() && next_are({"-exec", "dirname", "{}", ";"}, 0)) {
      prints_folders = true;
    } else if (!next_are({"-type", "f"}, 0)) {
      return std::nullopt;
    }
  }
  if (name.empty() || Glob::has_wildcard(name)) return std::nullopt;
  Strings found;
  for (const auto* file : tree.named(name)) {
    if (!path::within(file->path, *start)) continue;
    const std::string way = path::relative(file->path, *start);
    const std::string shown = words[1] + '/' + way;
    const auto excludes = [&](const std::string& pattern) {
      return wildcard_matches(pattern, shown);
    };
    if (std::ranges::none_of(excluded, excludes) && (least_depth == 0 || text::has(way, "/")))
      found.push_back(prints_folders ? folder_part(shown) : shown);
  }
  return found;
}

// False unless it is known what the command does to its lines.
bool filter_lines(const Strings& words, Strings& lines) {
  // These mean the same to grep, with or without -E, as they do here.
  static const Pattern simple(R"(^\^?[\w./-]+\$?(?:\|\^?[\w./-]+\$?)*$)");
  const std::string command = text::join(words, " ");
  if (text::is_one_of(command, {"sort", "sort -u", "uniq"})) {
    sort_unique(lines);
  } else if (text::is_one_of(command, {"xargs dirname", "xargs -n1 dirname", "xargs -n 1 dirname",
                                       "xargs -L 1 dirname"})) {
    for (auto& line : lines) line = folder_part(line);
  } else if (text::is_one_of(words[0], {"grep", "egrep"}) && words.size() > 1 &&
             simple.found_in(words.back())) {
    const std::string options = text::join(Strings(words.begin() + 1, words.end() - 1), "");
    const bool is_extended = words[0] == "egrep" || text::has(options, "E");
    if (options.find_first_not_of("-Ev") != std::string::npos || words.back().starts_with('-') ||
        (!is_extended && text::has(words.back(), "|"))) {
      return false;
    }
    const Pattern pattern(words.back());
    std::erase_if(lines, [&](const std::string& line) {
      return pattern.found_in(line) == text::has(options, "v");
    });
  } else {
    return false;
  }
  return true;
}

std::optional<Strings> shell_output(const FileTree& tree, const RepoPath& folder,
                                    const std::string& line) {
  static const Pattern quoted(R"('[^']*'|"[^"$`]*"|\\;)");
  static const Pattern more_than_a_pipe(R"([;&<>$`*]|\|\|)");
  const auto commands = shell::commands(line);
  if (commands.empty() || commands[0][0] != "find" ||
      more_than_a_pipe.found_in(quoted.replace(line, "")))
    return std::nullopt;
  auto lines = find_files(tree, folder, commands[0]);
  for (size_t at = 1; lines && at < commands.size(); ++at) {
    if (!filter_lines(commands[at], *lines)) return std::nullopt;
  }
  return lines;
}

// What a function makes of one word of its last argument. Empty drops the word.
std::optional<std::string> of_word(std::string_view name, const Strings& arguments,
                                   std::string_view word) {
  const std::string& first = arguments.front();
  if (arguments.size() == 1 && text::is_one_of(name, {"strip", "sort"})) return std::string(word);
  if (arguments.size() == 1 && name == "dir") return folder_part(word) + '/';
  if (arguments.size() == 1 && name == "notdir")
    return std::string(word.substr(word.rfind('/') + 1));
  if (arguments.size() == 2 && name == "addprefix") return first + std::string(word);
  if (arguments.size() == 2 && name == "addsuffix") return std::string(word) + first;
  if (arguments.size() == 2 && text::is_one_of(name, {"filter", "filter-out"})) {
    const bool fits = std::ranges::any_of(text::words(first), [&](std::string_view pattern) {
      return pattern == word || stem_of(pattern, word);
    });
    return std::string(fits == (name == "filter") ? word : "");
  }
  if (arguments.size() != 3 || name != "patsubst") return std::nullopt;
  const auto stem = stem_of(first, word);
  std::string result = stem || first == word ? arguments[1] : std::string(word);
  if (const size_t mark = result.find('%'); stem && mark != std::string::npos)
    result.replace(mark, 1, *stem);
  return result;
}

}  // namespace

std::optional<std::string_view> stem_of(std::string_view pattern, std::string_view word) {
  const size_t mark = pattern.find('%');
  if (mark == std::string_view::npos || word.size() + 1 < pattern.size() ||
      !word.starts_with(pattern.substr(0, mark)) || !word.ends_with(pattern.substr(mark + 1))) {
    return std::nullopt;
  }
  return word.substr(mark, word.size() + 1 - pattern.size());
}

std::optional<std::string> call_function(const FileTree& tree, const RepoPath& folder,
                                         std::string_view name, const Strings& arguments) {
  if (name == "shell") {
    const auto lines = shell_output(tree, folder, text::join(arguments, ","));
    return lines ? std::optional(text::join(*lines, " ")) : std::nullopt;
  }
  if (name == "subst" && arguments.size() == 3 && !arguments[0].empty())
    return text::replace_all(arguments[2], arguments[0], arguments[1]);
  // An unknown function may give something for no words too.
  if (name != "wildcard" && !of_word(name, arguments, "x")) return std::nullopt;
  Strings results;
  for (const auto word : text::words(arguments.back())) {
    if (name != "wildcard") {
      results.push_back(of_word(name, arguments, word).value_or(""));
      continue;
    }
    const auto found = wildcard(tree, folder, word);
    if (!found) return std::nullopt;
    results.insert(results.end(), found->begin(), found->end());
  }
  std::erase(results, "");
  if (name == "sort") sort_unique(results);
  return text::join(results, " ");
}

}  // namespace testwake::tools::make
