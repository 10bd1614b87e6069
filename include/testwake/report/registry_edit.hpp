// Lines for registry.toml that fit the file as it is written, so that they can be pasted.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "testwake/formats/node.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake::report {

class RegistryEdit {
 public:
  // The text of a registry that has been read without a mistake.
  explicit RegistryEdit(std::string registry);

  // Values are written as TOML.
  void set(const std::string& key, std::string value);
  void set(const Project& project, const std::string& key, std::string value);
  // These keep what the list has.
  void add_to(const Project& project, const std::string& key, const Strings& values);
  void add_to_ignored_variables(const Strings& names);
  // A table for a command beside the workspace's, under a name that nothing has yet.
  void add_suite(const Workspace& workspace, const Command& command);

  bool empty() const { return tables_.empty(); }
  // Comments among them say where each part goes.
  Strings lines() const;

 private:
  struct Table {
    // From the document's top.
    Strings keys;
    std::vector<std::pair<std::string, std::string>> settings;
  };

  void put(const Strings& keys, const std::string& key, std::string value);
  Strings table_of(const Project& project);
  std::string list_with(const Strings& keys, const std::string& key, const Strings& values) const;
  const formats::Node& written(const Strings& keys) const;
  void append_in_place(const Table& table, Strings& lines) const;

  std::string text_;
  formats::Node document_;
  std::vector<Table> tables_;
};

}  // namespace testwake::report
