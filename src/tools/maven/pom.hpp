// POMs, with the parents and properties that they inherit.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/survey.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::tools::maven {

using formats::XmlElement;

// An entry of <modules>.
struct Listing {
  size_t pom = 0;
  // What `-P` must name for Maven to see it, if anything.
  std::optional<std::string> profile;
};

struct Pom {
  RepoPath file;
  RepoPath folder;
  XmlElement root;
  std::string problem;
  std::vector<Listing> modules;
  // Naming another profile turns these off, so they are named with it.
  Strings default_profiles;
  std::optional<size_t> parent;
  BuildVariables properties{"${"};
  // Each reading of "group:artifact".
  Strings coordinates;

  // The project element, then each profile.
  std::vector<const XmlElement*> sections() const;
  Origin origin(const XmlElement& element) const { return {file, element.line}; }
};

class Poms {
 public:
  // Reads these files, and those that they name as modules or parents.
  Poms(const FileTree& tree, const Files& files);

  size_t size() const { return poms_.size(); }
  const Pom& operator[](size_t at) const { return poms_[at]; }
  // The POM itself, then its parents, nearest first.
  std::vector<size_t> lineage(size_t at) const;
  // Those whose "group:artifact" may be this, which may hold wildcards. Versions are not compared.
  std::vector<size_t> named(const std::string& coordinate) const;

 private:
  std::optional<size_t> load(std::string_view folder, std::string_view written);
  void check_listed(Pom& pom, const XmlElement& module) const;
  void load_modules(size_t at);
  void find_parent_by_path(size_t at);
  void find_parents_by_name();
  void inherit_properties(size_t at);

  const FileTree& tree_;
  std::vector<Pom> poms_;
  std::unordered_map<RepoPath, size_t> by_file_;
  std::unordered_map<std::string, std::vector<size_t>> by_coordinate_;
  std::set<std::string> open_coordinates_;
};

}  // namespace testwake::tools::maven
