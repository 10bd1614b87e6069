#include "parts.hpp"

#include "testwake/base/files.hpp"

namespace testwake::tools::go {
namespace {

// Where `go env -w` writes, unless GOENV names a file.
std::string usual_settings_file(const Environment& environment) {
#ifdef __APPLE__
  return environment.get("HOME") + "/Library/Application Support/go/env";
#else
  return environment.xdg_folder("XDG_CONFIG_HOME", ".config") + "/go/env";
#endif
}

}  // namespace

Digest saved_settings(Disk& disk, const std::string& /*home*/) {
  return disk.digest_of(usual_settings_file(disk.environment));
}

// The variable hides the flags set with `go env -w`, so those are carried over.
void rerun_tests(Environment& environment) {
  std::string flags = environment.get("GOFLAGS");
  const std::string& chosen = environment.get("GOENV");
  const std::string saved =
      files::read(chosen.empty() ? usual_settings_file(environment) : chosen).value_or("");
  for (const auto line : text::lines(saved)) {
    constexpr std::string_view kSetting = "GOFLAGS=";
    if (flags.empty() && line.starts_with(kSetting)) flags = line.substr(kSetting.size());
  }
  if (!text::has(flags, "-count=")) flags = std::string(text::trim(flags + " -count=1"));
  environment.set("GOFLAGS", flags);
}

}  // namespace testwake::tools::go
