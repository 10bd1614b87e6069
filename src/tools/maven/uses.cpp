#include "uses.hpp"

#include <set>

#include "testwake/base/pattern.hpp"

namespace testwake::tools::maven {
namespace {

// Maven runs these without being asked, so their managed settings always apply.
bool is_lifecycle_plugin(std::string_view artifact) {
  static const Pattern names(
      "^maven-(resources|compiler|surefire|jar|war|ear|ejb|rar|plugin)-plugin$");
  return names.found_in(artifact);
}

class Reader {
 public:
  Reader(const FileTree& tree, const Poms& poms, size_t at)
      : tree_(tree), poms_(poms), own_(poms[at]), lineage_(poms.lineage(at)) {}

  Uses run() && {
    // Plugins come first, since they decide which managed settings apply.
    for (const auto step : {&Reader::read_section, &Reader::read_management}) {
      for (const size_t ancestor : lineage_) {
        from_ = &poms_[ancestor];
        for (const XmlElement* section : from_->sections()) (this->*step)(*section);
      }
    }
    return std::move(uses_);
  }

 private:
  void read_section(const XmlElement& section) {
    for (const auto& dependency : section["dependencies"].children) {
      add(dependency, {.test_only = is_test_scoped(dependency)});
      add_paths(dependency["systemPath"]);
    }
    for (const auto& part : section["build"].children) {
      if (part.name == "plugins") {
        for (const auto& plugin : part.children) read_plugin(plugin);
      } else if (part.name == "extensions") {
        for (const auto& extension : part.children) add(extension, {});
      } else if (part.name != "pluginManagement") {
        read_configuration(part);
      }
    }
    // Plugins take settings from properties too.
    if (from_ == &own_) read_configuration(section["properties"]);
  }

  void read_management(const XmlElement& section) {
    for (const auto& managed : section["dependencyManagement"]["dependencies"].children) {
      if (managed["scope"].text == "import") add(managed, {});
    }
    for (const auto& plugin : section["build"]["pluginManagement"]["plugins"].children) {
      const std::string& name = plugin["artifactId"].text;
      if (plugins_.contains(name) || (is_built_ && is_lifecycle_plugin(name))) read_plugin(plugin);
    }
  }

  void read_plugin(const XmlElement& plugin) {
    if (from_ != &own_ && plugin["inherited"].text == "false" &&
        plugin["executions"].children.empty()) {
      return;
    }
    plugins_.insert(plugin["artifactId"].text);
    add(plugin, {});
    for (const auto& dependency : plugin["dependencies"].children) add(dependency, {});
    read_configuration(plugin["configuration"]);
    read_configuration(plugin["executions"]);
  }

  // Annotation processors, unpacked artifacts, and whatever else a plugin may be pointed at.
  void read_configuration(const XmlElement& element) {
    static const Pattern coordinate(R"(^([\w.${}-]+:[\w.${}-]+)(?::\S*)?$)");
    if (element.name.starts_with("exclu")) return;
    add(element, {.is_hidden = true});
    if (const auto found = coordinate.first(element.text)) {
      // Surefire's `dependenciesToScan` runs a dependency's tests.
      const bool uses_tests = element.name == "dependency" || text::has(element.text, ":test");
      add_named((*found)[1], element, {.uses_tests = uses_tests, .is_hidden = true});
    }
    add_paths(element);
    for (const auto& child : element.children) read_configuration(child);
  }

  bool is_test_scoped(const XmlElement& dependency) const {
    return own_.properties.expand(dependency["scope"].text) == Strings{"test"};
  }

  void add(const XmlElement& element, Use use) {
    const std::string& artifact = element["artifactId"].text;
    std::string group = element["groupId"].text;
    // Maven 4 looks such a dependency up in the reactor.
    if (group.empty() && element.name == "dependency" && !use.is_hidden) group = "*";
    if (artifact.empty() || group.empty()) return;
    for (const auto& kind :
         own_.properties.expand(element["type"].text + element["classifier"].text)) {
      use.uses_tests |= text::has(kind, "test") || text::has(kind, "*");
    }
    add_named(group + ":" + artifact, element, use);
  }

  void add_named(std::string_view written, const XmlElement& element, Use use) {
    use.origin = from_->origin(element);
    for (const auto& coordinate : own_.properties.expand(written)) {
      // In a configuration, two unknown values around a colon are a host and a port.
      if (use.is_hidden && coordinate == "*:*") continue;
      for (const size_t pom : poms_.named(coordinate)) {
        use.pom = pom;
        uses_.modules.push_back(use);
      }
    }
  }

  void add_paths(const XmlElement& element) {
    add_paths_in(element.text, element);
    for (const auto& attribute : element.attributes.items())
      add_paths_in(attribute.text(), element);
  }

  void add_paths_in(const std::string& written, const XmlElement& element) {
    static const Pattern word(R"([^\s,;=:"']+)");
    if (!text::has(written, "/") && !text::has(written, "\\") && !text::has(written, "${")) return;
    for (const auto& expanded : own_.properties.expand(written)) {
      for (const auto& match : word.all(expanded)) {
        if (!is_anchored(match[0]) && !text::has(match[0], "/") && !text::has(match[0], "\\"))
          continue;
        if (auto place = locate(tree_, own_.folder, match[0]);
            place && places_.insert(*place).second) {
          uses_.paths.emplace_back(std::move(*place), from_->origin(element));
        }
      }
    }
  }

  const FileTree& tree_;
  const Poms& poms_;
  const Pom& own_;
  std::vector<size_t> lineage_;
  bool is_built_ = own_.root["packaging"].text != "pom";
  // The POM being read: its own, or a parent.
  const Pom* from_ = nullptr;
  std::set<std::string> plugins_;
  std::set<RepoPath> places_;
  Uses uses_;
};

}  // namespace

Uses uses_of(const FileTree& tree, const Poms& poms, size_t at) {
  return Reader(tree, poms, at).run();
}

}  // namespace testwake::tools::maven
