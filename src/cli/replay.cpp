#include <unistd.h>

#include "commands.hpp"
#include "output.hpp"
#include "testwake/engine/replaying.hpp"
#include "testwake/report/adoption.hpp"
#include "testwake/report/json.hpp"

namespace testwake::cli {

int run_replay(const Arguments& arguments, const Environment& environment) {
  const Replay replay = engine::replay_history(engine::find_place(arguments.request, environment),
                                               arguments.request, environment, arguments.commits,
                                               commit_counter(arguments, environment));
  if (arguments.json) {
    print_document(report::replay_json(replay));
  } else {
    report::Terminal terminal(STDOUT_FILENO, environment);
    report::show_replay(terminal, replay, arguments.verbose);
  }
  return kPassed;
}

}  // namespace testwake::cli
