// Parsers of one text: documents, sources, shell lines and patterns.
#include "sources/lex/lex.hpp"
#include "targets.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/git/ignore_rules.hpp"
#include "tools/cargo/cfg.hpp"
#include "tools/go/go_call.hpp"
#include "tools/python/requirements.hpp"

namespace testwake::fuzz {
namespace {

void read_documents(std::string_view input) {
  accepts([&] { formats::read_toml(input, "file"); });
  accepts([&] { formats::read_yaml_stream(input, "file"); });
  accepts([&] { formats::write_xml(formats::read_xml(input, "file")); });
  std::string json;
  if (!accepts([&] { json = formats::write_json(formats::read_json(input, "file")); })) return;
  expect(formats::write_json(formats::read_json(json, "file")) == json, "JSON reads back");
}

void lex_as_every_language(std::string_view input) {
  using sources::Language;
  for (int language = 0; language <= static_cast<int>(Language::Settings); ++language) {
    sources::for_each_mention(
        sources::lex(static_cast<Language>(language), input),
        [](const sources::Mention& each) { expect(!each.text.empty(), "a mention has a text"); });
  }
}

void read_requirements(std::string_view input) {
  const auto tree = FileTree::in_memory({{"a/dev.txt", std::string(input)}, {"b/setup.py", ""}});
  std::string problem;
  tools::python::Requirements(tree, "a").add_file("a/dev.txt", problem);
}

void read_cfg(std::string_view input) {
  const auto cfg = tools::cargo::Cfg::parse(input);
  cfg.holds({"a"});
  cfg.features();
}

void read_shell(std::string_view input) {
  for (const auto& words : shell::commands(input)) {
    tools::go::Call call(words);
    call.add_defaults(words.back());
    if (call.verb == "test" && call.unsupported_reason.empty()) call.narrowed_to({"a"}, {"-json"});
    shell::without_prefixes(words);
  }
  shell::with_words(input, {"a b"});
  units::parse_seconds(input);
  units::parse_size(input);
  expect(shell::commands(shell::quote(input)) == std::vector<Strings>{{std::string(input)}},
         "a quoted word reads back");
}

// Each line is both a pattern and a path.
void match_globs(std::string_view input) {
  const auto lines = text::split(input, '\n');
  for (const auto pattern : lines) {
    accepts([&] {
      const Glob glob(pattern);
      for (const auto line : lines) {
        const std::string file = path::join("", line);
        if (glob.matches(file) && !file.empty() && file != "/")
          expect(glob.covers(file), "a glob covers what it matches");
        glob.may_cover_below(file);
      }
    });
  }
}

void match_ignore_rules(std::string_view input) {
  const auto rules = git::IgnoreRules::add(git::IgnoreRules::add({}, "", input), "in", input);
  for (const auto line : text::split(input, '\n')) {
    for (const bool is_folder : {false, true})
      git::IgnoreRules::ignores(rules, "in/" + std::string(line), is_folder);
  }
}

Strings command_lines() {
  Strings lines{"go -C a test -tags=b -run 'x y' ./... -args c", "1h30m", "2GiB"};
  for (const auto& scenario : scenarios()) {
    for (const auto line : text::lines(scenario.at(""))) {
      if (line.starts_with("$ ")) lines.emplace_back(line.substr(2));
    }
  }
  sort_unique(lines);
  return lines;
}

// The scenarios' files of these names, and a text with the syntax that they lack.
std::function<Strings()> seeds_from(std::string_view wildcards, std::string_view more) {
  return [=] {
    Strings seeds = contents_named(wildcards);
    seeds.emplace_back(more);
    return seeds;
  };
}

}  // namespace

std::vector<Target> text_targets() {
  constexpr std::string_view kPatterns = "a/**/{b,c{d,e}}\n!*.[!a-c[:digit:]]\\ \n/a?/\na/x/b\n";
  return {
      {"documents", read_documents,
       seeds_from("*.json *.toml *.yaml *.xml bun.lock", "a: &b [c]\nd: {<<: *b}\n")},
      {"lexers", lex_as_every_language, seeds_from("*.* Makefile", "#!/usr/bin/env node\n")},
      {"requirements", read_requirements,
       seeds_from("requirements*", "-r dev.txt\n-e ../b#egg=b\nc[d]>=1 ; x # y\ne @ file:../b\n")},
      {"cargo-cfg", read_cfg, seeds_from("", R"(all(not(test), any(feature = "a", unix)) // b)")},
      {"shell", read_shell, command_lines},
      {"globs", match_globs, seeds_from(".gitignore", kPatterns)},
      {"ignore-rules", match_ignore_rules, seeds_from(".gitignore", kPatterns)},
  };
}

}  // namespace testwake::fuzz
