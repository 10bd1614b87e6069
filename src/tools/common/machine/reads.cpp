#include "testwake/tools/reads.hpp"
#include "../../tool.hpp"
#include "append.hpp"

namespace testwake::tools {
namespace {

// The jobserver of a make further out, and the list of the JVMs that are running.
bool is_about_other_processes(std::string_view file) {
  const auto name = path::name(file);
  return name.starts_with("GMfifo") || name.starts_with("hsperfdata_");
}

ReadRules reads_of_no_one_tool() {
  return {
      .other_state = {".git"},
      .marked_folders = {{"", "CACHEDIR.TAG"}},
      .caches_among_packages = {".cache", ".tmp"},
      .named_caches = {"ccache", "fontconfig"},
      .program_caches = {".cache"},
      // The adapters' memory.
      .compile_caches = {"/testwake/adapters/"},
      .marks_of_left_out = {"CACHEDIR.TAG"},
      .toolchain_files = {"*.lock", ".gitignore"},
      .launchers = {"sh", "dash", "bash", "busybox", "zsh", "xargs", "timeout", "time", "flock"},
      .daemon_clients = {"docker", "docker-compose", "podman", "sccache", "bazel", "bazelisk",
                         "buck2", "sbt", "watchman"},
      .is_bookkeeping = {is_about_other_processes}};
}

void add_rules(ReadRules& all, const ReadRules& more) {
  all.installed.add(more.installed);
  all.caches.add(more.caches);
  all.products.add(more.products);
  all.other_state.add(more.other_state);
  all.managers_folders.add(more.managers_folders);
  all.caches_among_packages.add(more.caches_among_packages);
  all.named_caches.add(more.named_caches);
  all.program_caches.add(more.program_caches);
  all.left_out_of_inputs.add(more.left_out_of_inputs);
  all.marks_of_left_out.add(more.marks_of_left_out);
  all.toolchain_files.add(more.toolchain_files);
  all.drivers.add(more.drivers);
  all.compilers.add(more.compilers);
  all.launchers.add(more.launchers);
  all.incremental.add(more.incremental);
  all.daemon_clients.add(more.daemon_clients);
  all.work_without_io_uring.add(more.work_without_io_uring);
  append(all.marked_folders, more.marked_folders);
  append(all.compile_caches, more.compile_caches);
  append(all.is_compiler, more.is_compiler);
  append(all.as_driver, more.as_driver);
  append(all.hides_reads, more.hides_reads);
  append(all.work_of, more.work_of);
  append(all.as_runtime, more.as_runtime);
  append(all.source_of_variables, more.source_of_variables);
  append(all.shows_incremental, more.shows_incremental);
  append(all.shows_tests, more.shows_tests);
  append(all.source_of, more.source_of);
  append(all.downloads, more.downloads);
  append(all.is_bookkeeping, more.is_bookkeeping);
  append(all.meanings, more.meanings);
}

}  // namespace

std::string_view Process::script() const {
  const auto words = text::split(command_line, '\0');
  auto name = words.size() < 2 ? "" : path::name(words[1]);
  name.remove_suffix(path::extension(name).size());
  return name;
}

const ReadRules& read_rules() {
  static const ReadRules rules = [] {
    ReadRules all = reads_of_no_one_tool();
    for (const Tool& tool : all_tools()) add_rules(all, tool.reads);
    return all;
  }();
  return rules;
}

const Meaning* meaning_of(std::string_view path) {
  for (const Meaning& meaning : read_rules().meanings) {
    if (meaning.covers(path)) return &meaning;
  }
  return nullptr;
}

}  // namespace testwake::tools
