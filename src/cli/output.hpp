// Standard output, for what a program may read. These throw Error if it cannot be written whole.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "testwake/formats/node.hpp"

namespace testwake::cli {

void print_document(const std::string& document);
// The report under --json, else the words.
void print_answer(const Arguments& arguments, const formats::Node& report,
                  const std::string& words);
// The answer of a command that clears results.
void print_removed(const Arguments& arguments, size_t count);

// Counts the commits of a replay on standard error, if that is a terminal.
std::function<void(size_t)> commit_counter(const Arguments& arguments,
                                           const Environment& environment);

}  // namespace testwake::cli
