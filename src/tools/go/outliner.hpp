// Builds and asks the program in plugins/, which outlines packages and puts probes into copies of
// their files. docs/reference/go.md has the rules.
#pragma once

#include "../common/units/shim.hpp"
#include "go_call.hpp"
#include "go_packages.hpp"

namespace testwake::tools::go {

// What the outliner says of a named package's test binary.
struct OutlinedBinary {
  // Stands for what it is made of, apart from what files' outlines and bytes answer for.
  std::string key;
  // Stand for the compilation of its tests, and of each of the repository's packages in it.
  Strings checks;
  // It is built without probes.
  bool is_plain = false;
  // Of its file of probes.
  std::uint64_t size = 0;
  // Empty unless they are units.
  Strings tests;
};

class Outliner {
 public:
  // Nothing if outlines are not wanted, or cannot be made. `settings` are go's variables, and
  // `folder` is the run's own.
  static std::optional<Outliner> start(ShimContext& shim, const Call& call,
                                       const formats::Node& settings, const Packages& packages,
                                       const std::string& folder);

  // Writes every outline into the journal, and has testwake judge by them.
  void give_outlines(const Packages& packages) const;
  OutlinedBinary binary_of(const std::string& import_path) const;
  // The file for -overlay.
  const std::string& overlay() const { return preparation_["Overlay"].text(); }

  // Whether the code that a check stands for is known to compile and pass vet.
  bool has_passed(const std::string& check) const;
  void note_pass(const std::string& check) const;

  // What each binary ran, given its file of probes by import path. Null if that cannot be told.
  formats::Node report(const formats::Node& probes) const;
  // Writes a report on a binary, or on one of its tests, into the journal.
  void add_ran(const std::string& context, const formats::Node& report) const;

 private:
  Outliner(ShimContext& shim, std::string folder) : shim_(&shim), folder_(std::move(folder)) {}

  std::string request_file() const { return folder_ + "/request.json"; }
  std::string file_of_check(const std::string& check) const;
  void build(const formats::Node& settings, const std::string& version);
  // Throws Error.
  formats::Node ask(const Strings& arguments) const;

  ShimContext* shim_;
  std::string folder_;
  std::string program_;
  formats::Node preparation_;
};

}  // namespace testwake::tools::go
