// Decides how a tox command runs on this machine: for which Python, and whether through tox.
#include <fmt/format.h>

#include "../command.hpp"
#include "../parts.hpp"
#include "../pytest_call.hpp"
#include "direct.hpp"
#include "installs.hpp"
#include "suite.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::python::tox {
namespace {

constexpr double kProbeSeconds = 30;

// `tox OPTION... -e NAME`, and perhaps `-- ARGUMENT...`.
struct Call {
  Strings words;
  std::string name;
  Strings arguments;
  bool is_discovered = false;
};

std::optional<Call> read_call(const std::string& line) {
  if (!line.starts_with("tox ")) return std::nullopt;
  const auto commands = shell::commands(line);
  if (commands.size() != 1) return std::nullopt;
  const Strings& words = commands.front();
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const auto option = std::find(words.begin(), dashes, "-e");
  Call call{Strings(words.begin(), dashes), dashes - option > 1 ? *(option + 1) : ""};
  if (dashes != words.end()) call.arguments.assign(dashes + 1, words.end());
  // testwake's request for a report is meant for pytest too.
  if (call.words.back().starts_with("--junitxml=")) {
    call.arguments.insert(call.arguments.begin(), call.words.back());
    call.words.pop_back();
  }
  call.is_discovered = call.words == Strings{"tox", std::string(kStrictOption), "-e", call.name};
  return call;
}

std::string saying(const std::string& message) {
  return "printf '%s\\n' " + shell::quote("testwake: " + message) + " >&2";
}

class Launch {
 public:
  Launch(const FileTree& tree, const Config& config, const Call& call, process::ShellRun& run,
         const ScratchPaths& scratch)
      : tree_(tree),
        config_(config),
        call_(call),
        run_(run),
        scratch_(scratch),
        package_(Distribution::read(tree, config.folder)),
        environment_(member_for(tree, config, call.name, interpreter(), run.environment)),
        installs_(Installs::of(tree, package_, environment_)) {}

  void choose() {
    const bool has_tox = find("tox");
    if (!environment_.is_certain) {
      if (has_tox || ask({"python3", "-c", "import tox"}).code == 0) return use_tox(has_tox);
      run_.line = saying(fmt::format("only tox can run '{}' of {}. Install tox.", environment_.name,
                                     config_.file)) +
                  "; exit 127";
      return;
    }
    const Strings launcher =
        launcher_for(tree_, package_, workspace_of(tree_, package_), environment_);
    if (!launcher.empty() && find(launcher.front())) return run_directly(launcher);
    if (has_tox && installs_.needs_own_environment) return use_tox(true);
    const std::string lacking = lacking_requirements();
    if (lacking.empty()) return run_directly({});
    if (has_tox) return use_tox(true);
    use_working_tree();
    run_directly({});
    // With 127, as for a missing program, the failure is not stored.
    run_.line += fmt::format(" || {{ {}; exit 127; }}",
                             saying(fmt::format("tox is not installed, and python3 lacks what '{}' "
                                                "of {} requires: {}. Install tox, or those.",
                                                environment_.name, config_.file, lacking)));
  }

 private:
  bool find(std::string_view program) const {
    const auto file = process::find_program(program, run_.environment.get("PATH"), run_.folder);
    // A version manager has a shim for a program that any of its Pythons has.
    return file &&
           (path::name(path::parent(*file)) != "shims" || ask({*file, "--version"}).code == 0);
  }

  process::Captured ask(const Strings& words) const {
    return process::capture(words, run_.folder, run_.environment, kProbeSeconds);
  }

  std::string interpreter() const {
    if (config_.has(call_.name)) return "py";
    const auto answer =
        ask({"python3", "-Sc", "import sys; print('py%d%d' % sys.version_info[:2])"});
    return answer.code == 0 ? std::string(text::trim(answer.out)) : "py";
  }

  std::string on_disk(const RepoPath& place) const {
    return path::join(run_.folder, path::relative(place, config_.folder));
  }

  std::string lacking_requirements() const {
    Strings words{"python3", "-c", std::string(plugin_source("testwake_requirements.py"))};
    words.insert(words.end(), installs_.published.begin(), installs_.published.end());
    for (const auto& folder : installs_.to_be_installed) words.push_back(on_disk(folder));
    const auto answer = ask(words);
    if (answer.code != 0) return "a version from 3.8 on";
    const auto lines = text::split(answer.out, '\n');
    return text::summarize({lines.begin(), lines.end()}, 5);
  }

  // Puts the sources ahead of any installed copy of them, which may be old.
  void use_working_tree() {
    Strings folders;
    for (const auto& folder : installs_.local) {
      const RepoPath sources = path::join(folder, "src");
      folders.push_back(on_disk(tree_.has_folder(sources) ? sources : folder));
    }
    sources_ = text::join(folders, ":");
  }

  void run_directly(const Strings& launcher) {
    const Site site{run_.folder, scratch_folder(), call_.arguments, launcher};
    for (const auto& [name, value] : environment_.variables)
      run_.environment.set(name, site.fill_in(value));
    if (!sources_.empty()) {
      const std::string& rest = run_.environment.get("PYTHONPATH");
      run_.environment.set("PYTHONPATH", rest.empty() ? sources_ : rest + ":" + sources_);
    }
    // The trace has to show that the run depends on the files which its line was made from.
    Strings consulted{"cat", "--"};
    consulted.insert(consulted.end(), kConfigFiles.begin(), kConfigFiles.end());
    for (const auto& file : installs_.files) consulted.push_back(on_disk(file));
    const std::string line = direct_line(environment_, site);
    run_.line = fmt::format(
        "{} >/dev/null 2>&1; {}; cd {} && {}", line_of(consulted),
        saying(fmt::format("running '{}' of {} without tox: {}", environment_.name, config_.file,
                           direct_line(environment_, {".", "SCRATCH", {}, launcher}))),
        shell::quote(on_disk(environment_.folder)), line);
  }

  // tox takes a path among its arguments to start from its own folder, and not from `change_dir`.
  Strings as_arguments(const Strings& words) const {
    const Site site{run_.folder, scratch_folder()};
    Strings filled;
    filled.reserve(words.size() + call_.arguments.size());
    for (const auto& word : words) {
      const std::string place = path::join(on_disk(environment_.folder), site.fill_in(word));
      const bool is_path = environment_.folder != config_.folder && files::stamp(place);
      filled.push_back(is_path ? place : site.fill_in(word));
    }
    filled.insert(filled.end(), call_.arguments.begin(), call_.arguments.end());
    return filled;
  }

  void use_tox(bool is_on_path) {
    const std::string program = is_on_path ? "tox" : "python3 -m tox";
    const std::string name = shell::quote(environment_.name);
    const bool is_stale = installs_.may_be_stale(config_, environment_.name, run_);
    run_.line =
        fmt::format("{} {} -e {}{}", program, kStrictOption, name, is_stale ? " --recreate" : "");
    if (call_.arguments.empty()) return;
    if (environment_.takes_arguments()) {
      // tox puts them in place of the default, which tends to say where the tests are.
      run_.line += " -- " + line_of(as_arguments(environment_.default_arguments));
    } else if (environment_.is_certain && environment_.steps.size() == 1 &&
               environment_.last_steps.empty()) {
      const Strings& words = environment_.steps.front().words;
      run_.line += fmt::format(" --notest && {} exec -e {} -- {} {}", program, name,
                               shell::quote(Site{run_.folder}.fill_in(words.front())),
                               line_of(as_arguments({words.begin() + 1, words.end()})));
    } else {
      run_.line = saying(fmt::format("{}: '{}' has no {{posargs}}, so tox would drop the arguments "
                                     "after `--`. Add it to the test command.",
                                     environment_.origin.describe(), environment_.name)) +
                  "; exit 126";
    }
  }

  std::string scratch_folder() const {
    std::string folder = scratch_("tox");
    if (!folder.empty()) files::make_folders(folder);
    return folder;
  }

  const FileTree& tree_;
  const Config& config_;
  const Call& call_;
  process::ShellRun& run_;
  const ScratchPaths& scratch_;
  Distribution package_;
  TestEnvironment environment_;
  Installs installs_;
  std::string sources_;
};

// A task's command, or the registry's, only gets a fresh environment where it needs one.
void refresh(const FileTree& tree, const Config& config, const Call& call, process::ShellRun& run) {
  const Distribution package = Distribution::read(tree, config.folder);
  const auto named = text::split(call.name, ',');
  Strings names = named.empty() ? config.listed : Strings(named.begin(), named.end());
  if (names.empty()) names.emplace_back("py");
  for (const auto& name : names) {
    const auto environment = TestEnvironment::read(tree, config, name, run.environment);
    if (!Installs::of(tree, package, environment).may_be_stale(config, name, run)) continue;
    run.environment.set("TOX_RECREATE", "true");
    return;
  }
}

}  // namespace

void adapt_to_machine(const FileTree& tree, const RepoPath& folder, process::ShellRun& run,
                      const ScratchPaths& scratch) {
  const auto call = read_call(run.line == "tox" ? "tox " : run.line);
  if (!call) return;
  const Config config = Config::read(tree, folder);
  if (config.file.empty()) return;
  if (!call->is_discovered) return refresh(tree, config, *call, run);
  Launch(tree, config, *call, run, scratch).choose();
}

bool is_discovered_call(const Strings& words) { return contains(words, kStrictOption); }

// Settings are read from the disk, which is all that the caller has.
bool passes_arguments_to_pytest(const std::string& folder, const std::string& line) {
  const auto call = read_call(line);
  if (!call || !call->is_discovered) return false;
  std::map<std::string, std::string> contents;
  for (const auto name : kConfigFiles) {
    if (auto content = files::read(path::join(folder, name))) contents.emplace(name, *content);
  }
  const FileTree tree = FileTree::in_memory(std::move(contents));
  const Config config = Config::read(tree, "");
  const auto environment = member_for(tree, config, call->name, "py", {});
  // As in `tests/{posargs}`, where an option would become a part of a path.
  static const Pattern joined(R"(\S\{posargs\}|["']\{posargs|\{posargs[^}]*\}[^\s}])");
  if (joined.found_in(config.find(environment.name, "commands").value_or(Setting()).value))
    return false;
  const auto& steps = environment.steps;
  const auto taker = std::ranges::find_if(steps, std::mem_fn(&Step::takes_arguments));
  return environment.is_certain && environment.folder.empty() &&
         std::ranges::count_if(steps, std::mem_fn(&Step::takes_arguments)) == 1 &&
         std::ranges::count_if(steps, std::mem_fn(&Step::runs_tests)) == 1 &&
         PytestCall::read(taker->words);
}

}  // namespace testwake::tools::python::tox
