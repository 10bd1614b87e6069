#include "parts.hpp"

namespace testwake::tools::maven {
namespace {

std::optional<testwake::Use> as_maven(const Process& process) {
  if (process.program == "java" &&
      text::has(process.command_line, "plexus.classworlds.launcher.Launcher"))
    return testwake::Use{.by = testwake::Use::By::Toolchain, .incremental = true};
  return std::nullopt;
}

// A module may set another working folder, but its fork is always told of its own files.
std::optional<std::string> module_of_fork(const Process& process) {
  constexpr std::string_view kFolder = "/target/surefire";
  for (auto word : text::split(process.command_line, '\0')) {
    if (!word.starts_with('/') || !word.ends_with(kFolder)) continue;
    word.remove_suffix(kFolder.size());
    return files::real_path(std::string(word));
  }
  return process.working_folder();
}

std::optional<Work> work_of_surefire(const Process& process) {
  if (process.program != "java" || !text::has(process.command_line, "surefire"))
    return std::nullopt;
  return Work{module_of_fork(process).value_or("")};
}

// With no fork, Maven loads the test framework, which is first sought in the class path's folders.
// Each of Surefire's providers takes one of these, even that for plain classes.
bool is_sought_for_tests(std::string_view path) {
  return path.ends_with(".class") && (text::has(path, "/junit/") || text::has(path, "/testng/")) &&
         !files::link_stamp(std::string(path));
}

// Maven fills the first from the versions that poms name, and its wrapper the second.
bool is_store(const std::string& folder) {
  return folder.ends_with("/.m2/repository") || folder.ends_with("/.m2/wrapper");
}

// When and from where an artifact was fetched, which differs on every machine, and locks.
bool is_resolvers_note(std::string_view file) {
  const auto name = path::name(file);
  return name == "_remote.repositories" || name == "resolver-status.properties" ||
         name.ends_with(".lastUpdated") || file.ends_with("/repository/.locks");
}

}  // namespace

ReadRules reads() {
  return {.marked_folders = {{"target", "../pom.xml"}},
          .toolchain_files = {"pom.xml"},
          .daemon_clients = {"mvnd"},
          .as_driver = {as_maven},
          .work_of = {work_of_surefire},
          .shows_tests = {is_sought_for_tests},
          .downloads = {is_store},
          .is_bookkeeping = {is_resolvers_note}};
}

}  // namespace testwake::tools::maven
