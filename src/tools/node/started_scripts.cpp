// The scripts of package.json that a command starts, as they are on disk when it runs.
#include "../common/runners/lone_runner.hpp"
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::node {
namespace {

std::string script_on_disk(const CallSite& site, const RepoPath& folder, std::string_view name) {
  try {
    const std::string manifest = file_in(site, folder, "package.json");
    return formats::read_json(text::without_bom(manifest), "")["scripts"][name].text();
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

Strings scripts_named_by(const Strings& words, const Strings& folders) {
  const auto runs_scripts = [](const std::string& word) {
    return text::is_one_of(path::name(word),
                           {"npm", "pnpm", "yarn", "bun", "run-s", "npm-run-all"});
  };
  Strings scripts;
  if (std::none_of(words.begin(), words.end(), runs_scripts)) return scripts;
  for (const auto& folder : folders) {
    const auto manifest = files::read(path::join(folder, "package.json"));
    if (!manifest) continue;
    try {
      const auto document = formats::read_json(text::without_bom(*manifest), "");
      for (const auto& word : words) {
        const std::string& script = document["scripts"][word == "t" ? "test" : word].text();
        if (!script.empty()) scripts.push_back(script);
      }
    } catch (const Error&) {
      break;
    }
  }
  return scripts;
}

std::optional<std::string> last_command_of_script(const CallSite& site, const RepoPath& folder,
                                                  const std::string& words) {
  static const Pattern call(R"(^(?:npm|pnpm|yarn) (?:(test)|run (\S+))(?: --)?((?: -\S+)*)$)");
  const auto found = call.first(words);
  if (!found) return std::nullopt;
  const auto name = (*found)[1].empty() ? (*found)[2] : (*found)[1];
  return last_command_of(script_on_disk(site, folder, name)) + std::string((*found)[3]);
}

}  // namespace testwake::tools::node
