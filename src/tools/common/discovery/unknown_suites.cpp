#include "testwake/tools/unknown_suites.hpp"

#include "survey.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools {
namespace {

struct UnknownToolchain {
  std::string_view manifest;
  std::string_view test_ending;
};

constexpr UnknownToolchain kUnknownToolchains[] = {
    {"composer.json", ".php"}, {"mix.exs", ".exs"},     {"rebar.config", ".erl"},
    {"gleam.toml", ".gleam"},  {"cpanfile", ".t"},      {"Makefile.PL", ".t"},
    {"Build.PL", ".t"},        {"build.sbt", ".scala"}, {"project.clj", ".clj"},
    {"deps.edn", ".clj"},      {"*.cabal", ".hs"},      {"dune-project", ".ml"},
    {"Project.toml", ".jl"},   {"DESCRIPTION", ".R"},   {"build.zig", ".zig"},
    {"shard.yml", ".cr"},      {"*.rockspec", ".lua"},  {"foundry.toml", ".t.sol"}};

bool has_tests_ending_in(const FileTree& tree, std::string_view folder, std::string_view ending) {
  for (const auto* name : {"test", "tests", "spec", "t", "src/test"}) {
    for (const FileEntry* file : tree.under(path::join(folder, name))) {
      if (file->path.ends_with(ending)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<RepoPath> unknown_suites(const FileTree& tree) {
  std::vector<std::string_view> names;
  for (const auto& each : kUnknownToolchains) names.push_back(each.manifest);
  const Survey survey(tree, names);
  std::map<std::string_view, std::string_view> by_folder;
  for (const auto& [name, test_ending] : kUnknownToolchains) {
    for (const FileEntry* manifest : survey.named(name)) {
      const auto folder = path::parent(manifest->path);
      if (survey.stands_alone(folder, false) && has_tests_ending_in(tree, folder, test_ending))
        by_folder.emplace(folder, manifest->path);
    }
  }
  std::vector<RepoPath> manifests;
  manifests.reserve(by_folder.size());
  for (const auto& [folder, manifest] : by_folder) manifests.emplace_back(manifest);
  return manifests;
}

}  // namespace testwake::tools
