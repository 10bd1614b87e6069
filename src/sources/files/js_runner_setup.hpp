// What a JavaScript runner loads for every test: its settings, and the files that those name.
#pragma once

#include "js_tests.hpp"

namespace testwake::sources {

class JsRunnerSetup {
 public:
  JsRunnerSetup(GraphBuilder& builder, const JsSpecifiers& specifiers, const JsTests& tests)
      : builder_(builder), specifiers_(specifiers), tests_(tests) {}

  // Leads from a test's node to the runner of each folder above its file.
  void link_test(size_t test, const FileEntry& file);
  // Leads from each folder's runner to what it loads.
  void link_runner_files();

 private:
  size_t runner_at(std::string_view folder);
  size_t rerun_triggers();
  // A file as the runner itself loads it. Its paths list files, and load only what sets tests up.
  size_t as_settings(const FileEntry& file);
  void link_runner_file(const FileEntry& file);
  void link_settings(size_t from, const FileEntry& file);
  void link_test_scripts(size_t from, std::string_view folder);
  void link_set_up(size_t from, const FileEntry& settings, const Mention& mention);
  void link_loaded(size_t from, const JsModules& modules, int line);

  GraphBuilder& builder_;
  const JsSpecifiers& specifiers_;
  const JsTests& tests_;
  std::vector<std::pair<size_t, const FileEntry*>> unread_settings_;
};

}  // namespace testwake::sources
