#include "report_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstring>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/git/repository.hpp"
#include "testwake/model/registry.hpp"

namespace testwake::cli {
namespace {

struct ReportKind {
  std::string_view option;
  std::string Arguments::*file;
  std::string_view noun;
  // How every version of testwake has begun such a file.
  std::string_view opening;
};

constexpr std::array<ReportKind, 3> kReportKinds{{
    {"--junit", &Arguments::junit, "JUnit report",
     R"(^<\?xml[^>]*>\s*<testsuites name="testwake")"},
    {"--html", &Arguments::html, "page",
     R"((?s)^<!doctype html>.*content="default-src 'none'; .*<title>testwake</title>)"},
    {"--out", &Arguments::out, "plan",
     R"(^\{\s*"version":\s*\d+,\s*"commit":\s*"\w*",\s*"tree":\s*"\w*",\s*"workspace":)"},
}};

bool holds_report(const std::string& file, const ReportKind& kind) {
  constexpr size_t kOpeningBytes = 1024;
  return Pattern(kind.opening).found_in(files::read_start(file, kOpeningBytes));
}

// Where a write to a path ends up.
struct Destination {
  // With no symlink in it, whether or not the file exists.
  std::string place;
  // Of this process, for names such as /dev/stdout and /dev/fd/3.
  std::optional<int> descriptor;
};

Destination destination_of(const std::string& file, int links_left = 40) {
  if (file.empty() || file == "/") return {file};
  const std::string parent(path::parent(file));
  const auto real_parent = files::real_path(parent);
  const std::string folder = real_parent ? *real_parent : destination_of(parent, links_left).place;
  const std::string_view name = path::name(file);
  const std::string place = path::join(folder, name);
  if (int number = 0; folder == files::real_path("/dev/fd") &&
                      std::from_chars(name.begin(), name.end(), number).ptr == name.end()) {
    return {place, number};
  }
  const auto target = links_left > 0 ? files::link_target(place) : std::nullopt;
  if (!target) return {place};
  // Not joined, since ".." after a symlink is for the system to resolve.
  return destination_of(target->starts_with('/') ? *target : folder + '/' + *target,
                        links_left - 1);
}

bool is_same_file(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  if (stat(one.c_str(), &first) != 0 || stat(other.c_str(), &second) != 0)
    return destination_of(one).place == destination_of(other).place;
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// A pipe, a terminal or an open descriptor, where writing replaces nothing.
bool is_stream(const std::string& file) {
  const auto stamp = files::stamp(file);
  return (stamp && (S_ISFIFO(stamp->mode) || S_ISCHR(stamp->mode))) ||
         destination_of(file).descriptor;
}

bool is_missing_or_empty(const std::string& file) {
  const auto stamp = files::stamp(file);
  return !stamp || (S_ISREG(stamp->mode) && stamp->size == 0);
}

Strings inputs_of_command(const Arguments& arguments) {
  const engine::Request& request = arguments.request;
  Strings inputs = arguments.reports;
  if (request.plan) inputs.push_back(request.plan->source);
  for (const Strings* named : {&arguments.related, &request.files}) {
    for (const auto& file : *named) inputs.push_back(path::join(request.working_folder, file));
  }
  return inputs;
}

[[noreturn]] void refuse_file(std::string_view option, const std::string& file,
                              std::string_view cause) {
  const std::string place = destination_of(file).place;
  throw Error(fmt::format("{} would overwrite {}{}, {}", option, place,
                          place == file ? "" : fmt::format(" (through {})", file), cause));
}

void check_report_file(const ReportKind& kind, const Arguments& arguments,
                       const Environment& environment) {
  const std::string& file = arguments.*kind.file;
  if (const auto descriptor = destination_of(file).descriptor) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) return;
    throw Error(fmt::format("{}: {} is not open for writing. Name a file", kind.option, file));
  }
  if (is_stream(file)) return;
  const auto is_this = [&](const std::string& other) { return is_same_file(file, other); };
  if (path::name(destination_of(file).place) == kRegistryFile ||
      std::ranges::any_of(inputs_of_command(arguments), is_this)) {
    refuse_file(kind.option, file, "which this command reads. Name another file");
  }
  for (const auto& other : kReportKinds) {
    if (&other != &kind && !(arguments.*other.file).empty() && is_this(arguments.*other.file))
      refuse_file(kind.option, file,
                  fmt::format("which {} names too. Name two files", other.option));
  }
  if (is_this("/dev/stdout") || is_this("/dev/stderr"))
    refuse_file(kind.option, file, "where this command's output goes. Name another file");
  require_untracked(kind.option, file, environment);
  if (is_missing_or_empty(file) || holds_report(file, kind)) return;
  refuse_file(kind.option, file,
              fmt::format("which is not a {} of testwake's. Name another file, or remove it first",
                          kind.noun));
}

// In place and not through a draft, which another shard in this work tree would take for a change.
Descriptor open_report_file(const std::string& file) {
  const Destination destination = destination_of(file);
  // Opening it anew would empty a log that the output is being added to.
  if (destination.descriptor) return Descriptor(fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0));
  const auto is_held = [&](const ReportKind& kind) { return holds_report(file, kind); };
  if (!is_stream(file) && !is_missing_or_empty(file) && std::ranges::none_of(kReportKinds, is_held))
    refuse_file("the report", file, "which something else has written. Name another file");
  // Its other names keep what they hold.
  if (struct stat status{};
      stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1) {
    unlink(destination.place.c_str());
  }
  files::make_folders(std::string(path::parent(file)));
  return Descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE));
}

}  // namespace

void check_report_files(const Arguments& arguments, const Environment& environment) {
  for (const auto& kind : kReportKinds) {
    if (!(arguments.*kind.file).empty()) check_report_file(kind, arguments, environment);
  }
}

// The file's own repository is asked, which may be a submodule or another checkout.
void require_untracked(std::string_view option, const std::string& file,
                       const Environment& environment) {
  const std::string place = destination_of(file).place;
  const auto location = git::Location::enclosing(std::string(path::parent(place)));
  if (!location) return;
  try {
    const git::Repository repository(*location, environment);
    if (!repository.index().find(path::relative(place, location->top))) return;
  } catch (const Error& error) {
    // The file's content still protects it.
    return log::debug(error.what());
  }
  refuse_file(option, file, "which git tracks. Name another file");
}

bool reports_to_standard_output(const Arguments& arguments) {
  return std::ranges::any_of(kReportKinds, [&](const ReportKind& kind) {
    return destination_of(arguments.*kind.file).descriptor == STDOUT_FILENO;
  });
}

void clear_report_files(const Arguments& arguments) {
  for (const auto& kind : kReportKinds) {
    // A named pipe's reader would take this for the whole report.
    const std::string& file = arguments.*kind.file;
    if (!file.empty() && !is_stream(file)) write_report_file(file, "");
  }
}

void write_report_file(const std::string& file, std::string_view content) {
  const Descriptor opened = open_report_file(file);
  if (opened && files::write_all(opened.get(), content)) return;
  throw Error(fmt::format("cannot write {}: {}. Name another file", file, std::strerror(errno)));
}

}  // namespace testwake::cli
