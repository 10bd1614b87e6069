#include "parts.hpp"

namespace testwake::tools {

Tool ruby_tool() {
  return {
      .ecosystem = ruby::ecosystem(),
      .lockfiles = {.formats = {{"Gemfile.lock", ruby::read_gemfile_lock},
                                {"gems.locked", ruby::read_gemfile_lock}}},
      .scripts = {.extensions = {".rb"},
                  .task_files = {{{"rake"}, {"Rakefile", "rakefile", "Rakefile.rb"}}}},
      .launching = {.forwarding = ruby::forwarding, .pass_check = ruby::check_for},
      .reads = {.installed = {".bundle", "Gemfile.lock", "gems.locked"},
                .caches = {".rspec_status", "bootsnap"},
                .products = {".resultset.json*"},
                .toolchain_files = {"Gemfile", "gems.rb", "*.gemspec"},
                .daemon_clients = {"spring"}},
      .programs = ruby::programs(),
      .installation = ruby::install_rules(),
  };
}

}  // namespace testwake::tools
