#include "composer.hpp"

#include "parts.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::php {
namespace {

class Scripts : public TaskSource {
 public:
  explicit Scripts(const FileTree& tree) : tree_(tree) {}

  std::string_view type() const override { return "php"; }

  Strings names(const RepoPath& folder) const override {
    const Composer& composer = in(folder);
    Strings found;
    for (const auto& script : composer.manifest["scripts"].items()) {
      if (composer.can_run(script.key())) found.push_back(script.key());
    }
    return found;
  }

  OwnTask find(const RepoPath& folder, const std::string& name) const override {
    if (!in(folder).can_run(name)) return {};
    return {.command = in(folder).script_command(name)};
  }

 private:
  const Composer& in(const RepoPath& folder) const {
    const auto [known, is_new] = read_.try_emplace(folder);
    if (is_new) known->second = Composer::read(tree_, folder);
    return known->second;
  }

  const FileTree& tree_;
  mutable std::map<RepoPath, Composer> read_;
};

}  // namespace

Composer Composer::read(const FileTree& tree, const RepoPath& folder) {
  Composer made{folder, Manifest::read(tree, folder, "composer.json")};
  for (const auto* key : {"require", "require-dev", "scripts"}) {
    // PHP writes an empty table as a list.
    const Node& table = made.manifest[key];
    if (!table.is_list() || !table.items().empty()) made.manifest.expect_map(table);
  }
  return made;
}

bool Composer::requires_package(std::string_view name) const {
  return manifest["require"].has(name) || manifest["require-dev"].has(name);
}

std::string Composer::vendor_folder() const {
  const std::string& written = manifest["config"]["vendor-dir"].text();
  return written.empty() ? "vendor" : path::join("", written);
}

std::string Composer::program_folder() const {
  const std::string& written = manifest["config"]["bin-dir"].text();
  return path::join("", written.empty()
                            ? vendor_folder() + "/bin"
                            : text::replace_all(written, "{$vendor-dir}", vendor_folder()));
}

std::vector<const Node*> Composer::path_repositories() const {
  std::vector<const Node*> found;
  for (const auto& repository : manifest["repositories"].items()) {
    if (repository["type"].text() == "path") found.push_back(&repository);
  }
  return found;
}

std::string Composer::script_text(const std::string& name, Strings& reached) const {
  if (contains(reached, name) || reached.size() > kDeepestScript) return "";
  reached.push_back(name);
  std::string whole;
  for (const auto& line : manifest["scripts"][name].strings()) {
    auto words = text::words(line);
    const bool is_through_composer =
        words.size() > 1 && text::is_one_of(words.front(), {"composer", "@composer"});
    if (is_through_composer)
      words.erase(words.begin(), words.begin() + (words[1].starts_with("run") ? 2 : 1));
    const bool is_reference = !words.empty() && (is_through_composer || line.starts_with('@'));
    const std::string other(is_reference ? words.front().substr(is_through_composer ? 0 : 1) : "");
    if (manifest["scripts"].has(other)) {
      whole += script_text(other, reached);
      // Its arguments.
      if (words.size() == 1) continue;
    }
    whole.append(line).push_back('\n');
  }
  return whole;
}

bool Composer::can_run(const std::string& script) const {
  Strings reached;
  const std::string whole = script_text(script, reached);
  return !text::trim(whole).empty() && !starts_testwake(whole);
}

Command Composer::script_command(const std::string& name) const {
  return {"composer run-script " + shell::quote(name), folder};
}

std::unique_ptr<TaskSource> open_tasks(const FileTree& tree) {
  return std::make_unique<Scripts>(tree);
}

}  // namespace testwake::tools::php
