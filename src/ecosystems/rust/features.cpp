#include "features.hpp"

#include <map>

#include "cfg.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::ecosystems::rust {
namespace {

// Each feature, with the others that it turns on.
using FeatureTable = std::map<std::string, Strings>;

FeatureTable read_feature_table(const Crate& crate) {
  FeatureTable table;
  for (const auto& dependency : crate.dependencies()) {
    if ((*dependency.entry)["optional"].is_true()) table.try_emplace(dependency.entry->key());
  }
  // An optional dependency is a feature too, unless something calls it `dep:name`.
  for (const auto& feature : crate.manifest["features"].items()) {
    for (const auto& implied : feature.strings()) {
      if (implied.starts_with("dep:")) table.erase(implied.substr(4));
    }
  }
  for (const auto& feature : crate.manifest["features"].items()) {
    table[feature.key()] = feature.strings();
  }
  return table;
}

Features with_implied(const FeatureTable& table, Features features) {
  Strings pending(features.begin(), features.end());
  while (!pending.empty()) {
    const auto found = table.find(pending.back());
    pending.pop_back();
    if (found == table.end()) continue;
    for (const auto& implied : found->second) {
      if (features.insert(implied).second) pending.push_back(implied);
    }
  }
  return features;
}

// The conditions that a crate's sources put on tests, and those under which it does not build.
class Conditions {
 public:
  std::set<Features> gates;
  std::vector<Cfg> failures;

  void scan(std::string_view file, std::string_view source, bool is_test_target) {
    static const Pattern test(R"((?m)^\s*#\[(?:\w+::)*(?:rs)?test\b)");
    const bool has_tests = test.found_in(source);
    if (has_tests) files_with_tests_.emplace(file);
    for (size_t at = source.find("[cfg"); at != std::string_view::npos;
         at = source.find("[cfg", at + 1)) {
      const size_t line = source.rfind('\n', at) + 1;
      const auto before = text::trim(source.substr(line, at - line));
      if (!before.ends_with('#') && !before.ends_with("#!")) continue;
      if (text::has(before, "//")) continue;
      const bool covers_tests = is_test_target || (has_tests && before.ends_with('!')) ||
                                before.ends_with("test] #") || follows_test(source, line);
      take_attribute(file, source.substr(at + 1), covers_tests);
    }
  }

  // A gated `mod name;` gates the tests in that module's files.
  void add_gated_modules() {
    for (const auto& [module, needed] : modules_) {
      const auto below = files_with_tests_.lower_bound(module + "/");
      if (files_with_tests_.contains(module + ".rs") ||
          (below != files_with_tests_.end() && path::within(*below, module))) {
        gates.insert(needed);
      }
    }
  }

 private:
  static bool follows_test(std::string_view source, size_t line) {
    const auto earlier = text::trim(source.substr(0, line));
    return earlier.ends_with("test]") || earlier.ends_with("#[cfg(test)]");
  }

  void take_attribute(std::string_view file, std::string_view rest, bool covers_tests) {
    static const Pattern test(R"(^\]\s*(?:#\[[^\n]*\]\s*)*(?:#\[(?:(?:\w+::)*(?:rs)?test\b)"
                              R"(|cfg\(test\))|mod tests?\b))");
    static const Pattern failure(R"(^\]\s*(?:\w+::)*compile_error!)");
    static const Pattern module(R"(^\]\s*(?:#\[[^\n]*\]\s*)*(?:pub(?:\(\w+\))? )?mod (\w+);)");
    const Cfg attribute = Cfg::parse(rest);
    if (attribute.operands.empty()) return;
    const Cfg& condition = attribute.operands.front();
    if (attribute.name == "cfg_attr") {
      take_conditional_attribute(attribute);
    } else if (failure.found_in(rest)) {
      failures.push_back(condition);
    } else if (const auto needed = condition.needs(); needed && !needed->empty()) {
      if (covers_tests || condition.mentions("test") || test.found_in(rest)) {
        gates.insert(*needed);
      } else if (const auto match = module.first(rest)) {
        modules_.emplace_back(path::join(module_folder(file), (*match)[1]), *needed);
      }
    }
  }

  void take_conditional_attribute(const Cfg& attribute) {
    const Cfg& condition = attribute.operands.front();
    const Cfg& applied = attribute.operands.back();
    // `#![feature(...)]` needs a nightly compiler.
    if (applied.name == "feature" && !applied.operands.empty()) failures.push_back(condition);
    if (applied.name == "ignore" && condition.name == "not" && condition.operands.size() == 1) {
      if (const auto needed = condition.operands.front().needs()) gates.insert(*needed);
    }
  }

  static std::string_view module_folder(std::string_view file) {
    if (text::is_one_of(path::name(file), {"lib.rs", "main.rs", "mod.rs"})) {
      return path::parent(file);
    }
    return file.substr(0, file.size() - path::extension(file).size());
  }

  std::set<std::string, std::less<>> files_with_tests_;
  std::vector<std::pair<RepoPath, Features>> modules_;
};

Conditions read_conditions(const FileTree& tree, const Crate& crate, const Files& sources) {
  Conditions conditions;
  for (const auto& target : crate.manifest["test"].items()) {
    const Strings required = target["required-features"].strings();
    conditions.gates.emplace(required.begin(), required.end());
  }
  for (const auto* file : sources) {
    const std::string relative = path::relative(file->path, crate.path);
    if (path::within(relative, "examples") || path::within(relative, "benches")) continue;
    // As a consulted file, since the features that it gates also reach other members.
    conditions.scan(relative, text_or_empty(tree, file->path), path::within(relative, "tests"));
  }
  conditions.add_gated_modules();
  return conditions;
}

bool can_build(const Conditions& conditions, const Features& before, const Features& after) {
  static const Pattern unstable(R"(nightly|unstable|^docsrs$|^loom$|extension-module)");
  const auto is_risky = [&](const std::string& name) {
    return !before.contains(name) && unstable.found_in(name);
  };
  const auto starts_to_hold = [&](const Cfg& cfg) {
    return cfg.holds(after) && !cfg.holds(before);
  };
  return std::none_of(after.begin(), after.end(), is_risky) &&
         std::none_of(conditions.failures.begin(), conditions.failures.end(), starts_to_hold);
}

}  // namespace

Strings features_for_tests(const FileTree& tree, const Crate& crate, const Files& sources) {
  const FeatureTable table = read_feature_table(crate);
  Features active = with_implied(table, {"default"});
  const auto is_active = [&](const auto& feature) { return active.contains(feature.first); };
  if (std::all_of(table.begin(), table.end(), is_active)) return {};

  const Conditions conditions = read_conditions(tree, crate, sources);
  Strings chosen;
  for (const auto& gate : conditions.gates) {
    const auto is_known = [&](const std::string& name) { return table.contains(name); };
    if (!std::all_of(gate.begin(), gate.end(), is_known)) continue;
    Features wider = with_implied(table, gate);
    wider.insert(active.begin(), active.end());
    if (!can_build(conditions, active, wider)) continue;
    for (const auto& name : gate) {
      if (!active.contains(name)) chosen.push_back(name);
    }
    active = std::move(wider);
  }
  // Leaves out what another chosen feature turns on anyway.
  for (const auto& name : Strings(chosen)) {
    Features others(chosen.begin(), chosen.end());
    others.erase(name);
    if (with_implied(table, others).contains(name)) std::erase(chosen, name);
  }
  sort_unique(chosen);
  return chosen;
}

}  // namespace testwake::ecosystems::rust
