#include "pom.hpp"

#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/manifest.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/parallel.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::maven {
namespace {

Pom read_pom(const FileTree& tree, std::string_view file) {
  Pom pom{.file = RepoPath(file), .folder = RepoPath(path::parent(file))};
  try {
    pom.root = formats::read_xml(tree.text(file).value_or(""), file);
    if (pom.root.name != "project") pom.problem = pom.file + ": the root must be <project>";
  } catch (const Error& error) {
    pom.problem = error.what();
  }
  return pom;
}

const std::string& own_or_parents(const XmlElement& project, std::string_view field) {
  return (project[field].text.empty() ? project["parent"] : project)[field].text;
}

bool may_be_parent(const Pom& candidate, const XmlElement& wanted) {
  const auto agrees = [&](std::string_view field) {
    const std::string& own = own_or_parents(candidate.root, field);
    const std::string& named = wanted[field].text;
    return own == named || own.empty() || named.empty() || text::has(own + named, "${");
  };
  return !candidate.problem.empty() || (agrees("groupId") && agrees("artifactId"));
}

// From model 4.1.0 on, a POM that only aggregates and has no list takes the folders directly in it.
bool finds_own_modules(const XmlElement& project) {
  const std::string& version = project["modelVersion"].text;
  const std::string& space = project.attributes["xmlns"].text();
  return (version.empty() ? path::name(space) : std::string_view(version)) > "4.0.0" &&
         project["packaging"].text == "pom" && project["modules"].name.empty() &&
         project["subprojects"].name.empty();
}

// `line` is the POM, then its parents. Maven 4 takes what <parent> leaves out from the parent.
void set_built_in_properties(Pom& pom, const std::vector<const Pom*>& line) {
  for (const std::string field : {"groupId", "artifactId", "version"}) {
    std::string inherited = pom.root["parent"][field].text;
    for (size_t at = 1; at < line.size() && inherited.empty(); ++at)
      inherited = own_or_parents(line[at]->root, field);
    const std::string& own = pom.root[field].text;
    for (const std::string prefix : {"project.", "pom.", ""}) {
      pom.properties.set(prefix + field, {own.empty() ? inherited : own});
      pom.properties.set(prefix + "parent." += field, {inherited});
    }
  }
  for (const auto* name : {"basedir", "project.basedir", "pom.basedir"}) {
    pom.properties.set(name, {anchored(pom.folder)});
  }
  pom.properties.set("project.build.directory", {anchored(path::join(pom.folder, "target"))});
}

}  // namespace

std::vector<const XmlElement*> Pom::sections() const {
  std::vector<const XmlElement*> all{&root};
  for (const auto& profile : root["profiles"].children) all.push_back(&profile);
  return all;
}

Poms::Poms(const FileTree& tree, const Files& files) : tree_(tree), poms_(files.size()) {
  parallel_for(files.size(), [&](size_t at) { poms_[at] = read_pom(tree, files[at]->path); });
  for (size_t at = 0; at < size(); ++at) by_file_.emplace(poms_[at].file, at);
  for (size_t at = 0; at < size(); ++at) {
    load_modules(at);
    find_parent_by_path(at);
  }
  find_parents_by_name();
  for (size_t at = 0; at < size(); ++at) inherit_properties(at);
}

std::optional<size_t> Poms::load(std::string_view folder, std::string_view written) {
  auto file = locate(tree_, folder, written);
  if (file && !tree_.has_file(*file)) file = path::join(*file, "pom.xml");
  if (!file || !tree_.has_file(*file) || path::leaves_root(*file)) return std::nullopt;
  const auto [known, is_new] = by_file_.emplace(*file, size());
  if (is_new) poms_.push_back(read_pom(tree_, *file));
  return known->second;
}

void Poms::check_listed(Pom& pom, const XmlElement& module) const {
  const auto place =
      text::has(module.text, "${") ? std::nullopt : locate(tree_, pom.folder, module.text);
  if (!place || tree_.has_file(*place)) return;
  const RepoPath file = place->ends_with(".xml") ? *place : path::join(*place, "pom.xml");
  if (is_gone(tree_, file)) keep_first(pom.problem, gone_member(pom.origin(module), file));
}

void Poms::load_modules(size_t at) {
  std::vector<std::pair<std::string, std::optional<std::string>>> listed;
  BuildVariables properties("${");
  for (const XmlElement* section : poms_[at].sections()) {
    std::optional<std::string> profile;
    if ((*section)["activation"]["activeByDefault"].text == "true") {
      poms_[at].default_profiles.push_back((*section)["id"].text);
    } else if (section != &poms_[at].root) {
      profile = (*section)["id"].text;
    }
    for (const auto& each : (*section)["properties"].children)
      properties.add(each.name, {each.text});
    for (const auto* list : {"modules", "subprojects"}) {
      for (const auto& module : (*section)[list].children) {
        if (!profile) check_listed(poms_[at], module);
        for (auto& written : properties.expand(module.text)) {
          listed.emplace_back(std::move(written), profile);
        }
      }
    }
  }
  if (finds_own_modules(poms_[at].root)) {
    for (const FileEntry* file : tree_.under(poms_[at].folder)) {
      const auto folder = path::parent(file->path);
      if (path::name(file->path) == "pom.xml" && folder != poms_[at].folder &&
          path::parent(folder) == poms_[at].folder)
        listed.emplace_back(path::name(folder), std::nullopt);
    }
  }
  keep_first(poms_[at].problem, properties.problem(poms_[at].file));
  // Loading moves the POMs, so it waits until this one has been read.
  const RepoPath folder = poms_[at].folder;
  for (auto& [written, profile] : listed) {
    if (const auto module = load(folder, written)) {
      poms_[at].modules.push_back({*module, std::move(profile)});
    }
  }
}

void Poms::find_parent_by_path(size_t at) {
  const XmlElement wanted = poms_[at].root["parent"];
  if (wanted.name.empty()) return;
  const XmlElement& written = wanted["relativePath"];
  const auto found = load(RepoPath(poms_[at].folder), written.name.empty() ? ".." : written.text);
  if (found && *found != at && may_be_parent(poms_[*found], wanted)) poms_[at].parent = found;
}

void Poms::find_parents_by_name() {
  std::unordered_map<std::string, std::vector<size_t>> by_artifact;
  for (size_t at = 0; at < size(); ++at) {
    if (poms_[at].problem.empty()) by_artifact[poms_[at].root["artifactId"].text].push_back(at);
  }
  for (size_t at = 0; at < size(); ++at) {
    Pom& pom = poms_[at];
    const XmlElement& wanted = pom.root["parent"];
    if (pom.parent || wanted["artifactId"].text.empty()) continue;
    // Of several with one name, the nearest is meant.
    const auto distance = [&](size_t other) {
      return path::relative(poms_[other].folder, pom.folder).size();
    };
    for (const size_t other : by_artifact[wanted["artifactId"].text]) {
      if (other == at || !may_be_parent(poms_[other], wanted)) continue;
      if (!pom.parent || distance(other) < distance(*pom.parent)) pom.parent = other;
    }
  }
}

void Poms::inherit_properties(size_t at) {
  Pom& pom = poms_[at];
  const auto line = lineage(at);
  if (line.size() > kDeepestScript + 1) keep_first(pom.problem, chain_too_long(pom.file));
  for (auto ancestor = line.rbegin(); ancestor != line.rend(); ++ancestor) {
    const Pom& from = poms_[*ancestor];
    for (const XmlElement* section : from.sections()) {
      for (const auto& each : (*section)["properties"].children) {
        if (section == &from.root) pom.properties.set(each.name, {});
        pom.properties.add(each.name, {each.text});
      }
    }
  }
  std::vector<const Pom*> ancestry;
  ancestry.reserve(line.size());
  for (const size_t each : line) ancestry.push_back(&poms_[each]);
  set_built_in_properties(pom, ancestry);
  if (pom.parent)
    pom.properties.set("project.parent.basedir", {anchored(poms_[*pom.parent].folder)});
  for (const auto* name : {"maven.multiModuleProjectDirectory", "session.executionRootDirectory",
                           "session.rootDirectory", "project.rootDirectory"}) {
    pom.properties.set(name, {anchored(poms_[line.back()].folder)});
  }
  if (pom.root.name != "project") return;
  pom.coordinates = pom.properties.expand("${project.groupId}:${project.artifactId}");
  for (const auto& coordinate : pom.coordinates) {
    by_coordinate_[coordinate].push_back(at);
    if (text::has(coordinate, "*")) open_coordinates_.insert(coordinate);
  }
}

std::vector<size_t> Poms::lineage(size_t at) const {
  std::vector<size_t> line{at};
  for (auto next = poms_[at].parent; next && !contains(line, *next); next = poms_[*next].parent) {
    line.push_back(*next);
    // One past the limit shows that it was passed.
    if (line.size() > kDeepestScript + 1) break;
  }
  return line;
}

std::vector<size_t> Poms::named(const std::string& coordinate) const {
  std::vector<size_t> found;
  const auto take = [&](const std::string& key) {
    const auto known = by_coordinate_.find(key);
    if (known == by_coordinate_.end()) return;
    found.insert(found.end(), known->second.begin(), known->second.end());
  };
  take(coordinate);
  for (const auto& open : open_coordinates_) {
    if (wildcard_matches(open, coordinate)) take(open);
  }
  if (text::has(coordinate, "*")) {
    for (const auto& entry : by_coordinate_) {
      if (wildcard_matches(coordinate, entry.first)) take(entry.first);
    }
  }
  sort_unique(found);
  return found;
}

}  // namespace testwake::tools::maven
