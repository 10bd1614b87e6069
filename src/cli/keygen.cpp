#include <fmt/format.h>

#include "commands.hpp"
#include "output.hpp"
#include "report_files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/report/json.hpp"
#include "testwake/storage/signing.hpp"

namespace testwake::cli {

int run_keygen(const Arguments& arguments, const Environment& environment) {
  using formats::Node;
  const std::string file = path::join(arguments.request.working_folder, arguments.key_file);
  require_untracked("keygen", file, environment);
  const auto key = storage::SigningKey::generate();
  files::create(file, key.text() + '\n', S_IRUSR | S_IWUSR);
  const std::string public_key = key.public_key().text();
  Node report = report::new_document();
  report.set("file", Node::string(file)).set("public_key", Node::string(public_key));
  print_answer(
      arguments, report,
      fmt::format("Wrote the secret key to {}. Never commit it.\n"
                  "Give its content to trusted jobs alone, as TESTWAKE_REMOTE_SIGNING_KEY.\n"
                  "Put this under [cache] in registry.toml:\n  trusted_keys = [\"{}\"]",
                  text::printable(file), public_key));
  return kPassed;
}

}  // namespace testwake::cli
