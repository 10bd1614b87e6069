// What tool.cpp puts together.
#pragma once

#include "../tool.hpp"

namespace testwake::tools::gradle {

// From the job's folder.
inline constexpr std::string_view kAdapterScript = "/gradle/adapter.gradle";

Ecosystem ecosystem();
Lock read_gradle_catalog(const Source& source);
Runner gradle_runner();
Adapter gradle_adapter();
ReadRules reads();
Launching launching();
// The ends of the words that start Gradle. Quoted text belongs to another program, such as a
// container, which may not see an init script.
std::vector<size_t> gradle_words(std::string_view line);
// After each of those words. `options` start with a space.
void add_options(const std::string& options, std::string& line);
Strings result_folders(const std::string& home);

}  // namespace testwake::tools::gradle
