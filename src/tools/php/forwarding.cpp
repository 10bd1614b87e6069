#include "../common/arguments/forwarding.hpp"

#include "composer.hpp"
#include "parts.hpp"

namespace testwake::tools::php {

// Composer adds the arguments after `--` to every command of a script.
std::optional<Forwarding> forwarding(const Call& call) {
  if (call.program() != "composer" || call.words.size() < 2) return std::nullopt;
  const bool is_spelled_out =
      call.words.size() > 2 && text::is_one_of(call.words[1], {"run", "run-script"});
  const Composer composer = Composer::read(call.tree, call.folder);
  Strings reached;
  const std::string script = composer.script_text(call.words[is_spelled_out ? 2 : 1], reached);
  if (script.empty()) return std::nullopt;
  auto commands = text::split(script, '\n');
  std::erase_if(commands, [](std::string_view command) {
    const bool is_callback = text::has(command, "::") && !text::has(command, " ");
    return is_callback || command.starts_with("@putenv") ||
           text::has(command, "@no_additional_args");
  });
  if (text::has(script, "@additional_args")) return Forwarding{.pass = after_dashes(call)};
  if (commands.size() != 1)
    return Forwarding{.obstacle = "Composer would give them to each command of the script"};
  return Forwarding{.script = std::string(commands.front()),
                    .folder = call.folder,
                    .pass = after_dashes(call),
                    .obstacle = "the script does not end in its runner"};
}

}  // namespace testwake::tools::php
