// The commands and options, as CLI11 reads them. Only grammar.cpp includes its header.
#pragma once

#include "arguments.hpp"
#include "description.hpp"

namespace testwake::cli {

// What needs a second look once it is parsed.
struct Unchecked {
  std::string folder = ".";
  std::string base;
  std::string timeout;
  std::string budget;
  unsigned retries = 0;
  std::string shard;
  std::string plan;
  // Those of `run`, and those of --task.
  Strings tasks;
  Strings named_tasks;
};

struct Parsed {
  Unchecked values;
  // As "hook install". Empty if none is named.
  std::string command;
  std::vector<OptionName> given;
  Strings unknown;
  bool wants_help = false;
  bool wants_version = false;

  bool has(std::string_view option) const {
    return std::any_of(given.begin(), given.end(),
                       [&](const OptionName& each) { return each.name == option; });
  }
};

// Puts what needs no check straight into `arguments`. Throws Error for bad usage.
Parsed parse_words(Strings words, Arguments& arguments);

// Without examples and shared options.
Description describe_grammar();

}  // namespace testwake::cli
