#include "testwake/model/reason.hpp"

#include <fmt/format.h>

namespace testwake {

std::string Step::describe() const {
  switch (kind) {
    case Kind::DependsOn:
      return fmt::format("depends on {} ({})", subject, origin.describe());
    case Kind::Contains:
      return fmt::format("contains the project {}", subject);
    case Kind::PointsAt:
      return fmt::format("points at {} ({})", path::display(subject), origin.describe());
    case Kind::Unreadable:
      return fmt::format("may depend on anything, since the manifest of {} is unreadable", subject);
    case Kind::Holds:
      return "holds the file";
    case Kind::Below:
      return "lies below the file's folder";
    case Kind::Unheld:
      return "may read the file, which no project holds";
    case Kind::Shared:
      return "has the file as a `shared` input";
    case Kind::Resolves:
      return "gets other dependencies from the file";
    case Kind::Reads:
      return "has tests that were seen to read, list or look for the file";
  }
  return "";
}

std::string Reason::describe() const {
  if (kind == Kind::Unaffected) return "none of its inputs changed";
  if (kind == Kind::Stated) return subject;
  switch (steps->kind) {
    case Step::Kind::DependsOn:
      return fmt::format("depends on {}{}, where {} changed", last_dependency,
                         steps->subject == last_dependency ? "" : " through " + steps->subject,
                         subject);
    case Step::Kind::PointsAt:
      return fmt::format("{} changed, and {} points at it", subject, steps->origin.describe());
    case Step::Kind::Unreadable:
      return fmt::format("{} changed, and the manifest of {} is unreadable", subject,
                         steps->subject);
    case Step::Kind::Below:
      return fmt::format("{} changed, in a folder above it", subject);
    case Step::Kind::Unheld:
      return fmt::format("{} changed, and no project holds it", subject);
    case Step::Kind::Shared:
      return fmt::format("{} changed, and is shared", subject);
    case Step::Kind::Resolves:
      return fmt::format("{} changed its dependencies", subject);
    case Step::Kind::Contains:
    case Step::Kind::Holds:
    case Step::Kind::Reads:
      break;
  }
  return fmt::format("{} changed", subject);
}

}  // namespace testwake
