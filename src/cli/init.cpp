#include <fmt/format.h>

#include "commands.hpp"
#include "output.hpp"
#include "testwake/engine/session.hpp"
#include "testwake/report/adoption.hpp"
#include "testwake/report/json.hpp"

namespace testwake::cli {

int run_init(const Arguments& arguments, const Environment& environment) {
  const engine::Session session(arguments.request, environment);
  const std::string file = path::join(session.place.root, kRegistryFile);
  const tools::Gaps gaps = tools::find_gaps(*session.workspace, session.tree());
  files::create(file, report::starter_registry(*session.workspace, gaps), DEFFILEMODE);
  print_answer(arguments, report::new_document().set("file", formats::Node::string(file)),
               fmt::format("Wrote {}. Discovery finds {}; `testwake doctor` checks them.",
                           text::printable(file),
                           text::count(session.workspace->projects.size(), "project")));
  return kPassed;
}

}  // namespace testwake::cli
