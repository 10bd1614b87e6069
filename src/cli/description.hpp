// The command line as plain values, for the help, the man page and completion.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake::cli {

// An option, or a positional argument.
struct Parameter {
  enum class Takes : std::uint8_t { Nothing, One, OneOrNone, Many };

  // As "-j" and "--jobs". An argument has none.
  Strings names;
  // What stands for its value, as "FILE".
  std::string value;
  std::string summary;
  std::string group;
  Takes takes = Takes::Nothing;
  bool is_required = false;

  // "-j, --jobs N", "[TEST]".
  std::string synopsis() const;
};

// One of the program's own options by its last name, or "--".
struct OptionName {
  std::string name;
  std::string group;
};

struct Example {
  // What follows "testwake".
  std::string words;
  std::string meaning;

  std::string line() const { return words.empty() ? "testwake" : "testwake " + words; }
};

struct CommandUsage {
  // As "hook install". The program itself has an empty one.
  std::string name;
  std::string summary;
  std::vector<Parameter> arguments;
  // Those that only this command knows.
  std::vector<Parameter> own_options;
  // The program's options that have an effect on it.
  std::vector<Parameter> shared_options;
  std::vector<Example> examples;
  bool takes_test_arguments = false;
  bool has_commands = false;

  // "testwake why [OPTIONS] PROJECT [TEST]".
  std::string synopsis() const;
  std::vector<Parameter> options() const;
};

struct Description {
  std::string version;
  // Every option that the program itself knows.
  std::vector<Parameter> options;
  // The program first, and each command before those below it.
  std::vector<CommandUsage> commands;

  // Null if there is none.
  const CommandUsage* find(std::string_view name) const;
  // Those that do something, at any depth below `name`.
  std::vector<const CommandUsage*> below(const std::string& name) const;
};

constexpr std::string_view kExitCodes =
    "0 passed, 1 failed, 2 bad usage or configuration, 3 --budget spent, "
    "128 + N stopped by signal N.";

// The grammar, with each command's examples and shared options.
Description describe_command_line();

// A form is a command, `related --run`, or an option that stands instead of a command.
bool takes_option(std::string_view form, const OptionName& option);
// Those on which it has an effect.
Strings forms_using(const OptionName& option);

std::string help_text(const Description& description, const std::string& command);

}  // namespace testwake::cli
