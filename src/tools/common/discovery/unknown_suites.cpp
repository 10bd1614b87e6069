#include "testwake/tools/unknown_suites.hpp"

#include "survey.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools {
namespace {

struct UnknownToolchain {
  std::string_view manifest;
  std::string_view test_ending;
  std::string_view usual_test;
};

constexpr UnknownToolchain kUnknownToolchains[] = {
    {"mix.exs", ".exs", "mix test"},
    {"rebar.config", ".erl", "rebar3 do eunit, ct"},
    {"gleam.toml", ".gleam", "gleam test"},
    {"cpanfile", ".t", "prove -lr t"},
    {"Makefile.PL", ".t", "prove -lr t"},
    {"Build.PL", ".t", "prove -lr t"},
    {"build.sbt", ".scala", "sbt test"},
    {"project.clj", ".clj", "lein test"},
    {"deps.edn", ".clj", "clojure -X:test"},
    {"*.cabal", ".hs", "cabal test"},
    {"dune-project", ".ml", "dune runtest"},
    {"Project.toml", ".jl", "julia --project -e 'using Pkg; Pkg.test()'"},
    {"DESCRIPTION", ".R", "Rscript -e 'testthat::test_local()'"},
    {"build.zig", ".zig", "zig build test"},
    {"shard.yml", ".cr", "crystal spec"},
    {"*.rockspec", ".lua", "luarocks test"},
    {"foundry.toml", ".t.sol", "forge test"}};

bool has_tests_ending_in(const FileTree& tree, std::string_view folder, std::string_view ending) {
  for (const auto* name : {"test", "tests", "spec", "t", "src/test"}) {
    for (const FileEntry* file : tree.under(path::join(folder, name))) {
      if (file->path.ends_with(ending)) return true;
    }
  }
  return false;
}

}  // namespace

std::string usual_test_for(std::string_view manifest) {
  const auto name = path::name(manifest);
  for (const auto& each : kUnknownToolchains) {
    if (each.manifest.starts_with('*') ? name.ends_with(each.manifest.substr(1))
                                       : name == each.manifest)
      return std::string(each.usual_test);
  }
  return "";
}

std::vector<RepoPath> unknown_suites(const FileTree& tree) {
  std::vector<std::string_view> names;
  for (const auto& each : kUnknownToolchains) names.push_back(each.manifest);
  const Survey survey(tree, names);
  std::map<std::string_view, std::string_view> by_folder;
  for (const auto& [name, test_ending, usual_test] : kUnknownToolchains) {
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
