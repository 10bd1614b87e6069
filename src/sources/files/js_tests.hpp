// Which JavaScript files are tests, by the runners' defaults, their settings and the code itself.
#pragma once

#include "js_specifiers.hpp"
#include "testwake/base/pattern.hpp"

namespace testwake::sources {

class JsTests {
 public:
  JsTests(const GraphBuilder& builder, const JsSpecifiers& specifiers);

  bool is_test(const FileEntry& file, bool is_imported) const;
  bool runs_vitest(std::string_view folder) const;
  bool has_jest() const { return has_jest_; }

 private:
  // What the settings in one folder say.
  struct Runners {
    bool vitest = false;
    bool jest = false;
    std::vector<Glob> globs;
    std::vector<Pattern> expressions;
  };

  void read_settings(const FileEntry& file, const JsSpecifiers& specifiers);

  const GraphBuilder& builder_;
  std::unordered_map<std::string_view, Runners> by_folder_;
  bool has_jest_ = false;
};

}  // namespace testwake::sources
