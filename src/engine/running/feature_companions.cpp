#include "feature_companions.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scratch_folder.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/tools/cargo_features.hpp"

namespace testwake::engine {
namespace {

// Bash, because dash drops variables such as CARGO_BIN_EXE_my-tool. The runner goes by the
// program's folder, since a doc-test that should panic would fail if it were skipped there.
constexpr std::string_view kSkippingScript = R"(#!{bash} -p
case "{labels}" in *" $CARGO_PKG_NAME "*)
  case " $* " in {tests})
    echo "testwake: skipped, since $CARGO_PKG_NAME is here only for its features" >&2
    exit 0
  esac
esac
exec {program} "$@"
)";

// Options that put the scripts before test programs and rustdoc. Variables would also reach a
// Cargo that a test starts. Nothing if that cannot be done, and the companions' tests then run.
Strings skipping_options(const Session& session, const ScratchFolder& scratch,
                         const Strings& labels) {
#ifdef __APPLE__
  // The system's shells drop DYLD_FALLBACK_LIBRARY_PATH, by which tests find their libraries.
  return {};
#endif
  const auto bash = process::find_program("bash", "/bin:/usr/bin", "/");
  const std::string runner = scratch.path_of("runner");
  const std::string rustdoc = scratch.path_of("rustdoc");
  if (!bash || runner.empty() || text::has(runner, "'")) return {};
  const auto write = [&](const std::string& file, std::string_view tests,
                         std::string_view program) {
    files::write_atomically(
        file, fmt::format(kSkippingScript, fmt::arg("bash", *bash), fmt::arg("tests", tests),
                          fmt::arg("labels", ' ' + text::join(labels, " ") + ' '),
                          fmt::arg("program", program)));
    return chmod(file.c_str(), S_IRWXU) == 0 && access(file.c_str(), X_OK) == 0;
  };
  try {
    if (!write(runner, "*/deps/*|*/examples/*|*/build/*", "") ||
        !write(rustdoc, "*' --test '*", "rustdoc")) {
      return {};
    }
  } catch (const Error& error) {
    log::debug(error.what());
    return {};
  }
  // Cargo ignores the first setting. It tells the adapter for units to do the skipping itself.
  Strings options{"--config", fmt::format("testwake.companions=['{}']", text::join(labels, "','")),
                  "--config", fmt::format("target.'cfg(not(testwake))'.runner=['{}']", runner)};
  if (process::find_program("rustdoc", session.environment.get("PATH"), "/")) {
    options.insert(options.end(), {"--config", fmt::format("build.rustdoc='{}'", rustdoc)});
  }
  return options;
}

// Cargo takes only one runner that is chosen by `cfg`, and before 1.63 it has no `--config`.
bool refuses_options(const Result& result) {
  if (result.status != Status::Failed) return false;
  constexpr size_t kLongestRefusal = 4096;
  std::string tail;
  result.log.content([&](std::string_view chunk) {
    tail += chunk;
    if (tail.size() > kLongestRefusal) tail.erase(0, tail.size() - kLongestRefusal);
  });
  return text::has(tail, "several matching instances of `target.") ||
         text::has(tail, "`--config` flag is unstable");
}

}  // namespace

Attempt test_with_companions(const Session& session, const Launcher& launcher,
                             const std::vector<size_t>& members,
                             const std::vector<size_t>& companions) {
  const auto& projects = session.workspace->projects;
  Strings words;
  Strings labels;
  for (const size_t at : members) {
    words.push_back(tools::cargo::cargo_membership(projects[at])->words);
  }
  for (const size_t at : companions) {
    words.push_back(tools::cargo::cargo_membership(projects[at])->words);
    labels.push_back(tools::cargo::cargo_membership(projects[at])->label);
  }
  const Project& first = projects[members.front()];
  const Batch& run = tools::cargo::cargo_membership(first)->run;
  const Command command{run.line_for(words), run.folder};
  log::debug(
      fmt::format("`{}` names {} only for features", command.line, text::join(labels, ", ")));

  const ScratchFolder scratch(session);
  const Strings options = skipping_options(session, scratch, labels);
  Attempt attempt = launcher.test({command}, first.timeout, options);
  if (options.empty() || !refuses_options(attempt.result)) return attempt;
  return launcher.test({command}, first.timeout);
}

}  // namespace testwake::engine
