// What one `cargo test` has built from local packages, by its messages and `cargo metadata`.
#pragma once

#include <map>
#include <optional>

#include "testwake/base/path.hpp"
#include "testwake/formats/node.hpp"

namespace testwake::tools::cargo {

struct CargoCrate {
  enum class Kind : std::uint8_t { Library, Program, Example, BuildScript, OuterTest };

  std::string package;
  std::string target;
  Kind kind = Kind::Library;
  // It was built to be run as a test.
  bool is_test = false;
  // Joined by commas.
  std::string features;
  // These are absolute.
  std::string folder;
  std::string source;
  std::string executable;
  Strings outputs;
  // Where each run of a build script has left its standard output.
  Strings transcripts;
};

struct CargoUnit {
  std::string name;
  RepoPath file;
  // Its program, or the library whose doctests it is.
  const CargoCrate* crate = nullptr;
};

class CargoBuild {
 public:
  // Throws Error.
  CargoBuild(std::string_view metadata, std::string_view messages, std::string root);
  CargoBuild(const CargoBuild&) = delete;
  CargoBuild& operator=(const CargoBuild&) = delete;

  bool succeeded() const { return succeeded_; }
  const std::vector<CargoCrate>& crates() const { return crates_; }
  const std::string& workspace() const { return metadata_["workspace_root"].text(); }
  // As `cargo metadata` has it. Null for a package that is no member of the workspace.
  const formats::Node& member(std::string_view package) const;
  // The manifests of all members, whether or not they were built.
  Strings manifests() const;
  // For a member's test program, or for its library's doctests.
  std::optional<CargoUnit> unit_of(const CargoCrate& crate) const;
  // The absolute paths in its dep-info. Empty if that was not found.
  Strings sources_of(const CargoCrate& crate) const;

 private:
  void add_crate(const formats::Node& message);
  bool lies_in_own_package(const CargoCrate& crate) const;
  Strings dep_info_files(const CargoCrate& crate) const;

  formats::Node metadata_;
  std::string root_;
  std::vector<CargoCrate> crates_;
  bool succeeded_ = false;
};

bool is_cargo_message(std::string_view line);

}  // namespace testwake::tools::cargo
