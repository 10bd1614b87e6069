// A fuzz target for each parser. docs/development/fuzzing.md lists them.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "testwake/base/text.hpp"

namespace testwake::fuzz {

struct Target {
  std::string name;
  // Whatever it throws is a finding.
  std::function<void(std::string_view)> run;
  std::function<Strings()> seeds;
};

const std::vector<Target>& targets();
// Throws std::logic_error if there is none.
const Target& target_named(std::string_view name);

std::vector<Target> tree_targets();
std::vector<Target> text_targets();
std::vector<Target> output_targets();
std::vector<Target> stored_targets();

// The bytes with the checksum that an Encoder would put after them.
std::string sealed(std::string_view input);

// Files by path. As one input they are written like a scenario's, each after `-- PATH --`.
using Archive = std::map<std::string, std::string>;
Archive unpack(std::string_view input);
std::string pack(const Archive& files);
// The files of each scenario, with those of the fixtures that it uses. Its script is under "".
const std::vector<Archive>& scenarios();
// The contents of the scenarios' files whose names match one of the wildcards.
Strings contents_named(std::string_view wildcards);
bool is_named(std::string_view file, std::string_view wildcards);

// In a folder that is removed at exit.
std::string scratch(std::string_view name);
void write_file(const std::string& file, std::string_view content);
// For a reader that may refuse its input with an Error.
bool accepts(const std::function<void()>& read);
void expect(bool holds, const char* claim);

}  // namespace testwake::fuzz
