// Which files a report, page or plan may replace, and writing them.
#pragma once

#include "arguments.hpp"

namespace testwake::cli {

// Throws Error if --junit, --html or --out names a tracked file, an input of the command, another
// option's file, or a file that holds anything but an earlier report of the same kind.
void check_report_files(const Arguments& arguments, const Environment& environment);
// Throws Error if git tracks the file, even where the work tree lacks it.
void require_untracked(std::string_view option, const std::string& file,
                       const Environment& environment);
// Whether a report is written to standard output, as with `--junit /dev/stdout`.
bool reports_to_standard_output(const Arguments& arguments);

// Empties the files that the command will write, so that a killed run leaves no older report to be
// taken for its own. Throws Error.
void clear_report_files(const Arguments& arguments);
// Throws Error, also if something else has filled the file since it was checked.
void write_report_file(const std::string& file, std::string_view content);

}  // namespace testwake::cli
