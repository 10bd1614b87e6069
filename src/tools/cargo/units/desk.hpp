// The folder in which the shim for one test run leaves what its helpers need.
#pragma once

#include "../../common/units/shim.hpp"
#include "cargo_build.hpp"
#include "cargo_call.hpp"

namespace testwake::tools::cargo {

// Names the descriptor of the command's real standard output, where that of cargo is taken.
inline constexpr std::string_view kOutputVariable = "TESTWAKE_CARGO_OUTPUT";

// Gives this process the real standard output back, and a context without that variable.
ShimContext with_real_output(const ShimContext& shim);

struct Desk {
  explicit Desk(std::string own_folder) : folder(std::move(own_folder)) {}
  // Nothing unless `program` is one of a desk's links.
  static std::optional<Desk> of_link(const ShimContext& shim, const std::string& program);

  // Why the run cannot be narrowed; empty if all is in place.
  std::string prepare(const ShimContext& shim, const CargoCall& call) const;
  // The option that makes `link` the target runner.
  static Strings runner_option(const std::string& link);
  // Whether this is the first helper to ask. The build has ended by then.
  bool is_first_to_start() const;
  bool is_companion(const std::string& package) const;
  // Makes the keyed context of a unit, and has it need `build`. `key` stands for the features.
  std::string join(const std::string& unit, const std::string& build, std::string_view key) const;
  std::string keyed(const std::string& unit, std::string_view key) const;
  // The run's number in its command.
  std::string number() const { return std::string(path::name(folder)); }
  // A helper makes this file for each program, or package's doctests, that it is given.
  std::string note_about(std::string_view subject) const;
  // Claims the sources and ends the journal.
  void conclude(ShimContext& shim, bool is_explained) const;

  std::string folder;
  // Links to testwake. Each is named `cargo`, to lead to this adapter.
  std::string runner = folder + "/runner/cargo";
  std::string rustdoc = folder + "/rustdoc/cargo";
  std::string starter = folder + "/starter/cargo";
  std::string nextest_runner = folder + "/nextest/cargo";
  std::string builder = folder + "/builder/cargo";

  std::string metadata = folder + "/metadata";
  std::string messages = folder + "/messages";
  std::string companions = folder + "/companions";
  std::string started = folder + "/started";
  // Holds the path of the cargo that has started nextest.
  std::string real_cargo = folder + "/real-cargo";
};

// What the run has built so far.
struct DeskBuild : CargoBuild {
  DeskBuild(const Desk& desk, const std::string& root);

  // Nothing for a program that is no member's.
  std::optional<CargoUnit> unit_of_program(const std::string& program) const;
  // The job's word for the unit, or for its test `name`. A file that is asked for may be any of its
  // modules.
  std::string_view skip_reason(const UnitJob& job, const CargoUnit& unit, const std::string& name,
                               const std::string& keyed) const;
};

}  // namespace testwake::tools::cargo
