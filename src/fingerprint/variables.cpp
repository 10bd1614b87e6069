#include "testwake/fingerprint/variables.hpp"

#include "ambient_variables.hpp"
#include "exported_settings.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/variable_list.hpp"
#include "testwake/tools/environments.hpp"

namespace testwake::fingerprint {
namespace {

using Listed = std::vector<std::string_view>;

bool matches_any(const Strings& patterns, const std::string& name) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return wildcard_matches(pattern, name); });
}

Listed listed_in(std::string_view list, const Environment& environment) {
  Listed names;
  add_listed_variables(list, environment, Families::Match, names);
  return names;
}

// Other flags, such as -i and NAME=value, change what a make below it does.
bool only_paces_make(std::string_view flags) {
  static const Pattern harmless(
      R"(^(?:[sw]+|-j\d*|--jobserver-(?:auth|fds)=.*|--no-print-directory)$)");
  const auto words = text::words(flags);
  return std::all_of(words.begin(), words.end(),
                     [](std::string_view word) { return harmless.found_in(word); });
}

Listed ambient_names(const Environment& environment, std::string_view top, Listed names) {
  add_listed_variables(kShellVariables, environment, Families::Match, names);
  add_listed_variables(kLauncherVariables, environment, Families::Match, names);
  if (!environment.get("npm_execpath").empty() || !environment.get("npm_command").empty()) {
    add_listed_variables(kPackageScriptVariables, environment, Families::Match, names);
    add_exported_settings(environment, top, names);
  }
  if (only_paces_make(environment.get("MAKEFLAGS"))) names.emplace_back("MAKEFLAGS");
  return names;
}

// bash runs that file before every script, so its content counts. CircleCI gives it a new name in
// each job. bash expands the name, and takes a relative one from each script's own folder.
std::string bash_env_in_key(const std::string& file, const Environment& environment) {
  if (!file.starts_with('/') || file.find_first_of("$`") != std::string::npos) return file;
  const std::string content = files::is_file(file) ? files::read(file).value_or("") : "";
  return text::join({environment.is_on("CIRCLECI") ? "" : file, content}, "\n");
}

}  // namespace

// No value holds a NUL, so none can be mistaken for a mark. The checkout may lie in the home
// folder.
std::string without_places(std::string_view text, const Environment& environment,
                           std::string_view top) {
  std::string marked = text::replace_all(text, top, {"\0.", 2});
  const std::string& home = environment.get("HOME");
  if (home.size() < 2 || !home.starts_with('/')) return marked;
  return text::replace_all(marked, home + '/', {"\0~/", 3});
}

KeyVariables variables_in_key(const Environment& environment, const EnvSettings& settings,
                              std::string_view top,
                              const std::vector<std::string_view>& job_variables) {
  const Listed places = listed_in(kPlaceVariables, environment);
  const Listed scratch = listed_in(kScratchVariables, environment);
  const Listed ambient = ambient_names(environment, top, job_variables);
  KeyVariables found;
  for (const auto& [name, value] : environment.all()) {
    const bool may_count = settings.only
                               ? matches_any(*settings.only, name)
                               : !name.starts_with("TESTWAKE_") && !contains(places, name);
    if (!may_count || matches_any(settings.ignore, name)) continue;
    const bool is_ambient = !settings.only && contains(ambient, name);
    // What is read there counts by its place in that environment.
    const bool names_active_environment =
        name == "VIRTUAL_ENV" &&
        files::real_path(value) == tools::active_environment(environment, top);
    const std::string counted = (is_ambient && contains(scratch, name)) || names_active_environment
                                    ? "set"
                                : name == "BASH_ENV" ? bash_env_in_key(value, environment)
                                                     : value;
    (is_ambient ? found.if_named : found.always)[name] =
        Hasher().field(name).field(without_places(counted, environment, top)).finish();
  }
  return found;
}

// To activate the nearest .venv changes nothing for uv, which would find it anyway, and nothing for
// Python, which is in the key with its packages. The others may keep an environment elsewhere.
std::string_view variables_read_by(const NamedDigests& programs, const Environment& environment,
                                   const std::string& folder, std::string_view top) {
  constexpr std::string_view kActive = "VIRTUAL_ENV";
  const std::string& active = environment.get(kActive);
  if (active.empty()) return "";
  bool runs_python = false;
  for (const auto& [name, digest] : programs) {
    if (text::is_one_of(name, {"poetry", "pdm", "pipenv", "hatch", "maturin"})) return kActive;
    runs_python |= name.starts_with("py") || name.starts_with("uv");
  }
  if (!runs_python) return "";
  for (std::string_view place = folder; place.size() >= top.size() && place.size() > 1;
       place = path::parent(place)) {
    if (const auto nearest = files::real_path(path::join(place, ".venv")))
      return nearest == files::real_path(active) ? "" : kActive;
  }
  return kActive;
}

}  // namespace testwake::fingerprint
