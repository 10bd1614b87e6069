#include "empty_suite.hpp"

#include "scratch_folder.hpp"
#include "testwake/tools/blame.hpp"
#include "testwake/tools/launch.hpp"

namespace testwake::engine {

std::optional<Attempt> failure_of_empty_suite(const Session& session, const Launcher& launcher,
                                              const Batch& batch) {
  if (batch.whole_line.empty()) return std::nullopt;
  // What the whole suite reads is no input of the members that have no test.
  const Launcher untraced = launcher.untraced();
  const ScratchFolder scratch(session);
  const std::string file = scratch.path_of("list");
  const Strings listing = file.empty() ? Strings() : tools::listing_arguments(batch.runner, file);
  if (!listing.empty()) {
    const Attempt listed = untraced.build(
        {{tools::with_arguments(batch.whole_line, listing), batch.folder}}, std::nullopt);
    bool names_a_file = false;
    std::string output;
    listed.result.log.content([&](std::string_view chunk) { output += chunk; });
    for (const auto line : text::lines(output))
      names_a_file |= line.starts_with('/') && files::is_file(std::string(text::trim(line)));
    if (listed.result.status == Status::Passed && names_a_file) return std::nullopt;
  }
  Attempt whole = untraced.build({{batch.whole_line, batch.folder}}, std::nullopt);
  if (whole.result.status == Status::Passed) return std::nullopt;
  whole.result.note = "the runner finds no test in the whole suite";
  whole.add_flaw(Flaw::OthersFault);
  return whole;
}

}  // namespace testwake::engine
