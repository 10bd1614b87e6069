// Why a project is selected, or is not.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "testwake/model/workspace.hpp"

namespace testwake {

// One link in the chain from a project to a changed file.
struct Step {
  enum class Kind : std::uint8_t {
    DependsOn,
    Contains,
    PointsAt,
    Unreadable,
    Holds,
    Below,
    Unheld,
    Shared,
    Resolves,
    Reads,
  };

  Kind kind = Kind::Holds;
  // The project, folder or pattern that the step leads to.
  std::string subject;
  Origin origin;
  std::shared_ptr<const Step> next;

  // "depends on core (api/go.mod:3)".
  std::string describe() const;
};

struct Reason {
  enum class Kind : std::uint8_t { Unaffected, Changed, Stated };

  Kind kind = Kind::Unaffected;
  // The changed file, or the statement.
  std::string subject;
  std::shared_ptr<const Step> steps;
  // The dependency at the chain's far end, kept so that a summary need not walk a long chain.
  std::string last_dependency;

  static Reason stated(std::string statement) { return {Kind::Stated, std::move(statement)}; }
  // One line.
  std::string describe() const;
};

}  // namespace testwake
