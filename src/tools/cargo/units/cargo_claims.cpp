#include "cargo_claims.hpp"

#include <fmt/format.h>

#include <set>

#include "../../common/units/marking.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools::cargo {
namespace {

using CrateKind = CargoCrate::Kind;

// It stands for an outside package too, which may lead back to a local one through `[patch]`.
std::string library_context(std::string_view package) {
  return fmt::format("the library {}", package);
}

std::string script_context(std::string_view package) {
  return fmt::format("the build script of {}", package);
}

std::string crate_context(const CargoCrate& crate) {
  if (crate.kind == CrateKind::Library) return library_context(crate.package);
  if (crate.kind == CrateKind::BuildScript) return script_context(crate.package);
  return fmt::format("the {} {} #{}", crate.kind == CrateKind::Example ? "example" : "program",
                     crate.target, crate.package);
}

class CrateGraph {
 public:
  explicit CrateGraph(const CargoBuild& build)
      : build_(build), root_manifest_(path::join(build.workspace(), "Cargo.toml")) {}

  // Cargo.lock has every edge, but does not say which are for tests alone.
  bool add_packages() {
    const std::string file = path::join(build_.workspace(), "Cargo.lock");
    const formats::Node lock = formats::read_toml(files::read(file).value_or(""), file);
    for (const auto& package : lock["package"].items()) {
      const std::string& name = package["name"].text();
      locked_.insert(name);
      needs_[library_context(name)].insert(script_context(name));
      for (const auto& entry : package["dependencies"].strings()) {
        const std::string other = entry.substr(0, entry.find(' '));
        const Strings kinds = package.has("source") ? Strings() : kinds_of_edge(name, other);
        if (contains(kinds, "artifact")) return false;
        if (contains(kinds, "dev")) for_tests_[name].push_back(library_context(other));
        if (contains(kinds, "build")) needs_[script_context(name)].insert(library_context(other));
        if (kinds.empty() || contains(kinds, "normal"))
          needs_[library_context(name)].insert(library_context(other));
      }
    }
    return true;
  }

  bool add_crates(const std::vector<CargoUnit>& units) {
    for (const auto& crate : build_.crates()) {
      if (!locked_.contains(crate.package)) return false;
      if (!crate.is_test && !add_crate(crate_context(crate), crate)) return false;
    }
    for (const auto& unit : units) {
      const std::string context = build_context_of(unit);
      if (unit.crate->is_test && !add_crate(context, *unit.crate)) return false;
      if (!unit.crate->is_test) needs_[context].insert(crate_context(*unit.crate));
      for (const auto& needed : for_tests_[unit.crate->package]) needs_[context].insert(needed);
      units_[unit.crate->package].push_back(context);
    }
    for (auto& [package, contexts] : units_) sort_unique(contexts);
    return true;
  }

  void claim() {
    // Another member's manifest can only change features, and those are in each unit's key.
    for (const auto& manifest : build_.manifests()) {
      if (!configures_cargo(manifest)) mark::read(marks::kSearch, manifest);
    }
    adopt_unneeded_crates();
    for (const auto& crate : build_.crates()) {
      if (crate.kind == CrateKind::BuildScript) add_script_inputs(crate);
    }
    Strings starts;
    for (const auto& [package, units] : units_)
      starts.insert(starts.end(), units.begin(), units.end());
    for (const auto& start : starts) {
      for (const auto& needed : needed_by({start})) {
        if (needed.starts_with(script_context("")) && reads_.contains(needed))
          mark::need(scripts_context_of(start), needed);
      }
    }
    // Marks only for those that have files, since most are outside packages.
    for (const auto& context : needed_by(starts)) {
      if (!reads_.contains(context) && !contains(starts, context)) continue;
      for (const auto& needed : nearest_with_files(context)) mark::need(context, needed);
      for (const auto& file : reads_[context]) {
        if (!configures_cargo(file)) mark::read(context, file);
      }
      for (const auto& place : takes_[context]) {
        if (!configures_cargo(place)) mark::take(context, place);
      }
      for (const auto& folder : lists_[context]) mark::list(context, folder);
    }
  }

 private:
  // These have to stay shared, even if one crate includes them.
  bool configures_cargo(std::string_view file) const {
    return text::is_one_of(path::name(file),
                           {"Cargo.lock", "rust-toolchain", "rust-toolchain.toml"}) ||
           path::name(path::parent(file)) == ".cargo" || file == root_manifest_;
  }

  Strings kinds_of_edge(const std::string& package, const std::string& other) const {
    Strings kinds;
    for (const auto& edge : build_.member(package)["dependencies"].items()) {
      if (edge["name"].text() != other) continue;
      kinds.push_back(edge["kind"].is_string() ? edge["kind"].text() : "normal");
      if (edge["artifact"].is_map()) kinds.emplace_back("artifact");
    }
    return kinds;
  }

  bool add_crate(const std::string& context, const CargoCrate& crate) {
    const Strings sources = build_.sources_of(crate);
    reads_[context].insert(sources.begin(), sources.end());
    reads_[context].insert(path::join(crate.folder, "Cargo.toml"));
    // What was built before this run counts by its bytes, but only for those who need this crate.
    takes_[context].insert(takes_[context].end(), crate.outputs.begin(), crate.outputs.end());
    const std::string library = library_context(crate.package);
    if (crate.kind == CrateKind::Library) {
      const auto dependencies = needs_[library];
      needs_[context].insert(dependencies.begin(), dependencies.end());
    } else if (crate.kind != CrateKind::BuildScript) {
      needs_[context].insert(library);
    }
    if (crate.kind == CrateKind::Example) {
      for (const auto& needed : for_tests_[crate.package]) needs_[context].insert(needed);
    }
    for (const auto& other : build_.crates()) {
      if (crate.kind == CrateKind::OuterTest && other.kind == CrateKind::Program &&
          other.package == crate.package) {
        needs_[context].insert(crate_context(other));
      }
    }
    return !sources.empty();
  }

  // An example still has to compile, so one of its package's units answers for it.
  void adopt_unneeded_crates() {
    for (const auto& [package, units] : units_) {
      const auto needed = needed_by(units);
      for (const auto& crate : build_.crates()) {
        if (crate.package == package && !crate.is_test && !needed.contains(crate_context(crate)))
          needs_[units.front()].insert(crate_context(crate));
      }
    }
  }

  void add_script_inputs(const CargoCrate& script) {
    static const Pattern rerun(R"((?m)^\s*cargo::?rerun-if-(env-)?changed=(.*)$)");
    const std::string context = crate_context(script);
    bool takes_all = script.transcripts.empty();
    for (const auto& transcript : script.transcripts) {
      // An earlier run's settings may come from files that the script does not name.
      reads_[context].insert(transcript);
      const std::string said = files::read(transcript).value_or("");
      const auto lines = rerun.all(said);
      takes_all |= lines.empty();
      for (const auto& line : lines) {
        if (line[1].empty()) add_tree(context, path::join(script.folder, text::trim(line[2])));
      }
    }
    // Cargo looks at each file of the package, unless it knows from an earlier run what to watch.
    Strings folders;
    Strings found;
    walk_package(script.folder, folders, found);
    if (!takes_all) {
      for (const auto& file : found) mark::probe(marks::kSearch, file);
      return;
    }
    // Taken and not read, to leave out those that Cargo does, such as what git ignores.
    sort_unique(folders);
    takes_[context].insert(takes_[context].end(), found.begin(), found.end());
    takes_[context].insert(takes_[context].end(), folders.begin(), folders.end());
    std::set<std::string> claimed;
    for (const auto& [other, read] : reads_) {
      for (const auto& file : read) {
        if (std::binary_search(folders.begin(), folders.end(), path::parent(file)))
          claimed.insert(file);
      }
    }
    reads_[context].merge(claimed);
  }

  void add_tree(const std::string& context, const std::string& place) {
    if (!files::is_folder(place)) {
      reads_[context].insert(place);
    } else if (!is_tools_folder(place) &&
               walked_.emplace(context, files::real_path(place).value_or(place)).second) {
      lists_[context].insert(place);
      for (const auto& name : files::names_in(place)) add_tree(context, path::join(place, name));
    }
  }

  static void walk_package(const std::string& folder, Strings& folders, Strings& found) {
    folders.push_back(folder);
    for (const auto& name : files::names_in(folder)) {
      const std::string inner = path::join(folder, name);
      if (files::link_target(inner) || !files::is_folder(inner)) {
        found.push_back(inner);
      } else if (!is_tools_folder(inner) && !files::is_file(inner + "/Cargo.toml")) {
        walk_package(inner, folders, found);
      }
    }
  }

  static bool is_tools_folder(const std::string& folder) {
    return text::is_one_of(path::name(folder), {".git", "node_modules", ".venv"}) ||
           files::is_file(folder + "/CACHEDIR.TAG");
  }

  std::set<std::string> needed_by(Strings pending, bool stops_at_files = false) {
    std::set<std::string> seen;
    while (!pending.empty()) {
      const std::string context = std::move(pending.back());
      pending.pop_back();
      if (!seen.insert(context).second || (stops_at_files && reads_.contains(context))) continue;
      pending.insert(pending.end(), needs_[context].begin(), needs_[context].end());
    }
    return seen;
  }

  std::set<std::string> nearest_with_files(const std::string& context) {
    auto found = needed_by({needs_[context].begin(), needs_[context].end()}, true);
    std::erase_if(found, [&](const std::string& other) { return !reads_.contains(other); });
    return found;
  }

  const CargoBuild& build_;
  std::string root_manifest_;
  std::set<std::string> locked_;
  // By context.
  std::map<std::string, std::set<std::string>> needs_;
  std::map<std::string, std::set<std::string>> reads_;
  std::map<std::string, std::set<std::string>> lists_;
  std::map<std::string, Strings> takes_;
  std::set<std::pair<std::string, std::string>> walked_;
  // Contexts, by package.
  std::map<std::string, Strings> for_tests_;
  std::map<std::string, Strings> units_;
};

}  // namespace

std::string build_context_of(const CargoUnit& unit) { return "the build of " + unit.name; }

std::string scripts_context_of(const std::string& build_context) {
  return "the scripts in " + build_context;
}

void mark_cargo_outputs(const CargoBuild& build) {
  // From a copy, since the tracer exempts the sender's children, of which the test would be one.
  process::run_forked([&] {
    for (const auto& crate : build.crates()) {
      if (crate.is_test) {
        if (const auto unit = build.unit_of(crate))
          mark::made(build_context_of(*unit), crate.executable);
        continue;
      }
      for (const auto& output : crate.outputs) {
        if (path::extension(output) != ".rmeta" && !files::is_folder(output))
          mark::made(crate_context(crate), output);
      }
    }
    return 0;
  });
}

bool claim_cargo_sources(const CargoBuild& build, const std::vector<CargoUnit>& units) {
  CrateGraph graph(build);
  try {
    if (!graph.add_packages() || !graph.add_crates(units)) return false;
  } catch (const Error&) {
    return false;
  }
  graph.claim();
  return true;
}

}  // namespace testwake::tools::cargo
