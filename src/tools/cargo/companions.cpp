// A Cargo invocation also names companions: members that are there only for their features.
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batches.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::cargo {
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
Strings skipping_options(const Strings& labels, const Environment& environment,
                         const ScratchPaths& scratch) {
#ifdef __APPLE__
  // The system's shells drop DYLD_FALLBACK_LIBRARY_PATH, by which tests find their libraries.
  return {};
#endif
  const auto bash = process::find_program("bash", "/bin:/usr/bin", "/");
  const std::string runner = scratch("runner");
  const std::string rustdoc = scratch("rustdoc");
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
  if (process::find_program("rustdoc", environment.get("PATH"), "/")) {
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

Companions companions() {
  return {.find = cargo_companions,
          .skipping_options = skipping_options,
          .refuses_options = refuses_options,
          .what_they_give = "Cargo features"};
}

}  // namespace testwake::tools::cargo
