#include "ci_files.hpp"

#include "../discovery/manifest.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools {
namespace {

bool is_pipeline(std::string_view file) {
  static const Pattern place(
      R"(^(?:\.(?:github|gitea|forgejo)/workflows/[^/]*|\.github/actions/.*action)"
      R"(|\.(?:gitlab|circleci|buildkite|azure[\w-]*|woodpecker|semaphore|tekton)/.*)"
      R"(|(?:.*/)?\.?(?:[\w-]*\.)?(?:gitlab-ci|azure-pipelines[\w.-]*))"
      R"(|\.?(?:travis|bitbucket-pipelines|drone|woodpecker|cirrus|appveyor|buildkite|buildspec)"
      R"(|cloudbuild))\.ya?ml$)");
  return file.ends_with("ml") && place.found_in(file);
}

// The systems differ in where steps lie, and hardly in what they call a step's text and folder.
class PipelineReader {
 public:
  PipelineReader(const FileTree& tree, std::string_view file, std::vector<CiStep>& steps)
      : tree_(tree), file_(file), steps_(steps) {}

  struct Scope {
    std::string folder;
    std::map<std::string, std::string, std::less<>> variables;
  };

  void read(const Node& node, Scope scope) {
    for (const Node* table : {&node["env"], &node["variables"], &node["environment"]}) {
      for (const auto& each : table->items()) {
        if (table->is_map() && each.is_string()) scope.variables[each.key()] = each.text();
      }
    }
    for (const Node* folder :
         {&node["defaults"]["run"]["working-directory"], &node["working-directory"],
          &node["working_directory"], &node["workingDirectory"], &node["dir"]}) {
      if (folder->is_string()) scope.folder = filled(folder->text(), scope);
    }
    for (const auto& item : node.items()) {
      if (node.is_map() && holds_shell_text(item)) {
        add(item, scope);
      } else if (!item.items().empty() && item.key() != "strategy") {
        read(item, scope);
      }
    }
  }

 private:
  static bool holds_shell_text(const Node& node) {
    const std::string& key = node.key();
    return !node.strings().empty() &&
           (text::is_one_of(key, {"run", "script", "scripts", "command", "commands", "bash"}) ||
            key.ends_with("_script"));
  }

  static std::string filled(std::string text, const Scope& scope) {
    static const Pattern variable(R"(\$\{\{\s*env\.(\w+)\s*\}\}|\$\{(\w+)\}|\$(\w+))");
    static const Pattern expression(R"(\$\{\{.*?\}\}|<<\s*[\w-]+\.[\w.-]+\s*>>)");
    const std::string written = text;
    const auto matches = variable.all(written);
    for (size_t at = matches.size(); at-- > 0;) {
      const auto& match = matches[at];
      const auto value = scope.variables.find(!match[1].empty()   ? match[1]
                                              : !match[2].empty() ? match[2]
                                                                  : match[3]);
      if (value == scope.variables.end()) continue;
      text.replace(static_cast<size_t>(match[0].data() - written.data()), match[0].size(),
                   value->second);
    }
    return expression.replace(std::move(text), kBlank);
  }

  void add(const Node& node, const Scope& scope) {
    // A folder such as ~/project is where the system checks the repository out.
    RepoPath folder = tree_.resolve("", scope.folder).value_or("");
    if (!text::has(folder, kBlank) && !tree_.has_folder(folder)) folder.clear();
    steps_.push_back({filled(text::join(node.strings(), "\n"), scope),
                      std::move(folder),
                      {RepoPath(file_), node.line()}});
  }

  const FileTree& tree_;
  std::string_view file_;
  std::vector<CiStep>& steps_;
};

void read_jenkinsfile(std::string_view file, const std::string& content,
                      std::vector<CiStep>& steps) {
  static const Pattern step(
      R"re((?s)\bsh\s*\(?\s*(?:script:\s*)?(?:'''(.*?)'''|"""(.*?)"""|'([^'\n]*)'|"([^"\n]*)"))re");
  for (const auto& match : step.all(content)) {
    const auto line = std::count(content.data(), match[0].data(), '\n') + 1;
    for (const auto script : std::span(match).subspan(1)) {
      if (!script.empty())
        steps.push_back({std::string(script), "", {RepoPath(file), static_cast<int>(line)}});
    }
  }
}

}  // namespace

std::vector<CiStep> ci_steps(const FileTree& tree, Strings& unreadable) {
  std::vector<CiStep> steps;
  for (const FileEntry& file : tree.files()) {
    const bool is_jenkinsfile = file.path.starts_with("Jenkinsfile");
    if (!is_jenkinsfile && (!is_pipeline(file.path) || text::has(file.path, "fixtures/"))) continue;
    try {
      const std::string content = tree.text(file.path).value_or("");
      if (is_jenkinsfile) {
        read_jenkinsfile(file.path, content, steps);
        continue;
      }
      for (const auto& document : formats::read_yaml_stream(content, file.path))
        PipelineReader(tree, file.path, steps).read(document, {});
    } catch (const Error& error) {
      unreadable.emplace_back(error.what());
    }
  }
  return steps;
}

}  // namespace testwake::tools
