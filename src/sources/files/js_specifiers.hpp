// The files that a JavaScript specifier may load. Where loaders differ, all their choices count.
#pragma once

#include "builder.hpp"
#include "testwake/formats/node.hpp"

namespace testwake::sources {

struct JsModules {
  std::vector<const FileEntry*> files;
  // The folders of packages whose built output is meant, where its source is not known.
  std::vector<RepoPath> built;
  // It is built in, installed or missing, so having no file is an answer.
  bool is_elsewhere = false;

  size_t size() const { return files.size() + built.size(); }
};

// Built output stands for all the sources of its package.
void link_js_modules(GraphBuilder& builder, size_t from, const JsModules& modules, const Way& way,
                     int line);

class JsSpecifiers {
 public:
  explicit JsSpecifiers(const GraphBuilder& builder);

  JsModules resolve(std::string_view specifier, std::string_view folder) const;
  // Adds what a path leads to, with or without its extension. Built output leads to its source.
  void add_place(const RepoPath& place, JsModules& found) const;
  void add_program(std::string_view name, JsModules& found) const;
  // The patterns, from the root, that one with a relative, rooted or aliased start stands for.
  Strings places_of(std::string_view pattern, std::string_view folder) const;
  // The package.json in that folder, or a null node.
  const formats::Node& manifest(std::string_view folder) const;
  bool is_installed(std::string_view name) const { return required_.contains(name); }

 private:
  void read_manifest(const FileEntry& file);
  void note_dependency(std::string_view folder, const formats::Node& dependency);
  std::optional<std::string_view> package_around(std::string_view place) const;
  bool add_file(const RepoPath& written, JsModules& found) const;
  bool add_source(std::string_view package, const RepoPath& place, JsModules& found) const;
  void add_aliased(std::string_view specifier, std::string_view folder, JsModules& found) const;
  void add_named(std::string_view specifier, std::string_view folder, JsModules& found) const;
  void add_entry(std::string_view package, std::string_view subpath, JsModules& found) const;
  void add_target(std::string_view package, const formats::Node& target, std::string_view star,
                  JsModules& found) const;

  const GraphBuilder& builder_;
  const FileTree& tree_;
  std::map<std::string_view, formats::Node> manifests_;
  // Folders by the names that they are installed under.
  std::map<std::string, std::set<RepoPath>, std::less<>> members_;
  std::map<std::string, std::set<RepoPath>, std::less<>> other_packages_;
  std::multimap<std::string, RepoPath, std::less<>> programs_;
  std::map<std::string, std::string, std::less<>> renamed_;
  std::set<std::string, std::less<>> required_;
};

}  // namespace testwake::sources
