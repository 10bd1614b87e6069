#include "cargo_call.hpp"

#include <sys/utsname.h>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::cargo {
namespace {

constexpr std::string_view kOwnRunner = "Cargo has a target runner already";
constexpr std::string_view kOwnRustdoc = "Cargo is told which rustdoc to use";
constexpr std::string_view kCargoCoverage = "coverage is on";

bool asks_for_coverage(std::string_view flags) {
  return text::has(flags, "instrument-coverage") || text::has(flags, "-Zprofile");
}

// The texts of all that configures this call.
Strings cargo_settings(const CargoCall& call, const Environment& environment) {
  const std::string inside = path::any_file_in(files::real_path(".").value_or("/"));
  const std::string& home = environment.get("CARGO_HOME");
  Strings folders{home.empty() ? environment.get("HOME") + "/.cargo" : home};
  for (const auto above : path::ancestors(inside))
    folders.push_back(path::join(above.empty() ? "/" : above, ".cargo"));
  Strings settings;
  for (const auto& folder : folders) {
    for (const auto* name : {"config", "config.toml"}) {
      const std::string file = path::join(folder, name);
      if (files::is_file(file)) settings.push_back(files::read(file).value_or(""));
    }
  }
  for (const auto& value : call.values_of("--config"))
    settings.push_back(text::has(value, "=") ? value : files::read(value).value_or(""));
  return settings;
}

std::string unsupported_reason_in_settings(const CargoCall& call, const Environment& environment) {
  bool names_target =
      !call.values_of("--target").empty() || !environment.get("CARGO_BUILD_TARGET").empty();
  Strings with_runner;
  for (const auto& [name, value] : environment.all()) {
    constexpr std::string_view kStart = "CARGO_TARGET_";
    if (name.starts_with(kStart) && name.ends_with("_RUNNER"))
      with_runner.push_back(text::lower(name.substr(kStart.size())));
  }
  for (const auto& content : cargo_settings(call, environment)) {
    const formats::Node settings = formats::read_toml(content, "Cargo's configuration");
    if (asks_for_coverage(content)) return std::string(kCargoCoverage);
    if (settings["build"].has("rustdoc")) return std::string(kOwnRustdoc);
    if (settings.has("include")) return "Cargo's configuration includes other files";
    if (settings["alias"].has(call.subcommand))
      return "`cargo " + call.subcommand + "` is an alias";
    names_target |= settings["build"].has("target");
    for (const auto& target : settings["target"].items()) {
      if (target.has("runner")) with_runner.push_back(target.key());
    }
  }
  utsname system{};
  uname(&system);
  const std::string machine = system.machine == std::string("arm64") ? "aarch64" : system.machine;
  const auto may_apply = [&](const std::string& target) {
    return names_target || target.starts_with("cfg(") || target.starts_with(machine);
  };
  return std::any_of(with_runner.begin(), with_runner.end(), may_apply) ? std::string(kOwnRunner)
                                                                        : "";
}

}  // namespace

CargoCall::CargoCall(const Strings& arguments) {
  constexpr std::string_view kCompanions = "testwake.companions=";
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  for_tests.assign(end, arguments.end());
  bool is_among_companions = false;
  for (auto word = arguments.begin(); word != end; ++word) {
    const std::string_view value =
        *word == "--config" && word + 1 != end ? word[1] : std::string_view();
    if (value.starts_with(kCompanions)) {
      companions = formats::read_toml(value, "--config")["testwake"]["companions"].strings();
      is_among_companions = true;
    } else if (!is_among_companions ||
               !(text::has(value, "cfg(not(testwake))") || value.starts_with("build.rustdoc="))) {
      words.push_back(*word);
      continue;
    }
    ++word;
  }
  for (size_t at = 1; at < words.size() && subcommand.empty(); ++at) {
    if (text::is_one_of(words[at], {"--config", "--color", "--explain", "-C", "-Z"})) {
      ++at;
    } else if (!words[at].starts_with('-') && !words[at].starts_with('+')) {
      subcommand = words[at];
      subcommand_at = at;
    }
  }
}

Strings CargoCall::values_of(std::string_view option) const {
  Strings values;
  for (size_t at = 1; at < words.size(); ++at) {
    if (words[at - 1] == option) values.push_back(words[at]);
    if (words[at].starts_with(std::string(option) + '='))
      values.push_back(words[at].substr(option.size() + 1));
  }
  return values;
}

bool CargoCall::runs_nextest() const {
  return subcommand == "nextest" && subcommand_at + 1 < words.size() &&
         text::is_one_of(words[subcommand_at + 1], {"run", "r"});
}

std::string CargoCall::unsupported_reason(const Environment& environment) const {
  if (subcommand != "test" && subcommand != "t" && !runs_nextest())
    return std::string(kCargoCoverage);
  for (const auto& word : words) {
    const std::string option = word.substr(0, word.starts_with("-Z") ? 2 : word.find('='));
    // With those after the first line, nextest builds nothing or starts tests in a way of its own.
    if (text::is_one_of(option,
                        {"--no-run", "--message-format", "--help", "-h", "-C", "-Z",  //
                         "--archive-file", "--binaries-metadata", "--cargo-metadata",
                         "--cargo-message-format", "--debugger", "--tracer", "--rerun", "-R",
                         "--stress-count", "--stress-duration", "--tool-config-file"}))
      return option + " is on";
  }
  if (contains(for_tests, "--list")) return "--list is on";
  for (const auto& [name, value] : environment.all()) {
    const bool holds_flags = text::has(name, "RUSTFLAGS") || text::has(name, "RUSTDOCFLAGS");
    if (name == "CARGO_LLVM_COV" || (holds_flags && asks_for_coverage(value)))
      return std::string(kCargoCoverage);
    if (name == "RUSTDOC" || name == "CARGO_BUILD_RUSTDOC") return std::string(kOwnRustdoc);
  }
  try {
    return unsupported_reason_in_settings(*this, environment);
  } catch (const Error& error) {
    return error.what();
  }
}

// Beside the last `--config`, since one after the subcommand hides those before it.
Strings CargoCall::with_settings(const Strings& options) const {
  Strings all = words;
  const auto is_setting = [](const std::string& word) { return word.starts_with("--config"); };
  const auto last = std::find_if(all.rbegin(), all.rend(), is_setting);
  // nextest sees none that comes before its own name.
  all.insert(runs_nextest()       ? all.end()
             : last == all.rend() ? all.begin() + static_cast<std::ptrdiff_t>(subcommand_at) + 1
                                  : last.base() - 1,
             options.begin(), options.end());
  if (!runs_nextest()) all.emplace_back("--message-format=json-render-diagnostics");
  all.insert(all.end(), for_tests.begin(), for_tests.end());
  return all;
}

Strings CargoCall::asking(const Strings& question) const {
  Strings all{words.front()};
  if (words.size() > 1 && words[1].starts_with('+')) all.push_back(words[1]);
  all.insert(all.end(), question.begin(), question.end());
  return all;
}

}  // namespace testwake::tools::cargo
