// Where a mention leads.
#pragma once

#include <unordered_set>

#include "js_modules.hpp"
#include "module_names.hpp"
#include "testwake/base/glob.hpp"

namespace testwake::sources {

struct Target {
  enum class Type : std::uint8_t {
    // A package, or a place in one, that is used through its name.
    Package,
    Code,
    Data,
    Pattern,
    // A folder or a pattern, for all that a computed path may lead to.
    Computed,
  };

  RepoPath path;
  Type type = Type::Data;
};

using Targets = std::vector<Target>;

// Who makes a mention.
struct Asker {
  const Project& project;
  std::string_view folder;
  const JsScope* scope = nullptr;
  std::string_view file = {};
};

// Safe to use from many threads.
class Resolver {
 public:
  Resolver(const Workspace& workspace, const std::vector<Package>& packages,
           const ScannedTree& sources);

  void resolve(const Mention& mention, const Asker& asker, Targets& found) const;

  const ProjectIndex& index() const { return index_; }
  const JsScopes& js_scopes() const { return js_scopes_; }
  // The projects whose own file or folder this is. One at the root owns only what it holds.
  std::span<const size_t> owners_of(std::string_view place) const;

 private:
  using Packages = std::vector<const Package*>;

  void resolve_as_spelled(const Mention& mention, const Asker& asker, Targets& found) const;
  void js_import(std::string_view specifier, const Asker& asker, Targets& found) const;
  bool js_alias(std::string_view specifier, const JsScope& scope, const Asker& asker,
                Targets& found) const;
  void js_package(std::string_view specifier, const Asker& asker, Targets& found) const;
  void python_import(std::string_view module, const Asker& asker, Targets& found) const;
  void go_import(std::string_view import, const Asker& asker, Targets& found) const;
  void dart_import(std::string_view uri, const Asker& asker, Targets& found) const;
  void include(const Mention& mention, const Asker& asker, Targets& found) const;
  void member(std::string_view name, Targets& found) const;
  void program(std::string_view name, const Asker& asker, Targets& found) const;
  void path_literal(const Mention& mention, const Asker& asker, Targets& found) const;
  void file_name(std::string_view written, const Asker& asker, Targets& found) const;
  void file_from_above(std::string_view written, const Asker& asker, Targets& found) const;
  void folder_variable(std::string_view written, const Asker& asker, Targets& found) const;
  void path_from(std::string_view base, std::string_view written, const Asker& asker,
                 Targets& found) const;
  void code_at(std::string_view folder, std::string_view written, Targets& found) const;

  // Returns whether any package of the type has that name.
  bool package_named(std::string_view type, std::string_view name, std::string_view subpath,
                     const Asker& asker, Targets& found) const;
  void choose_among(const std::vector<const FileEntry*>& files, const Asker& asker,
                    Targets& found) const;
  bool declares_edge(const Project& project, std::string_view place) const;
  bool requires_published(const Project& project, const Package& package) const;

  const Workspace& workspace_;
  const ScannedTree& sources_;
  const FileTree& tree_;
  ProjectIndex index_;
  JsScopes js_scopes_;
  FilesByName python_modules_;
  FilesByName headers_;
  std::unordered_map<std::string_view, Packages> packages_;
  std::unordered_map<std::string_view, Packages> programs_;
  std::set<std::string_view> held_by_root_;
  // The last name, and the last two, of every Python import. Few repositories need them.
  mutable std::once_flag python_imports_listed_;
  mutable std::unordered_set<std::string_view> python_imports_;
};

}  // namespace testwake::sources
