#include "parts.hpp"

namespace testwake::tools {

Tool php_tool() {
  return {
      .ecosystem = php::ecosystem(),
      .tasks = {php::open_tasks},
      .runners = {php::phpunit_runner()},
      .scripts = {.task_files = {{{"composer"}, {"composer.json"}}}},
      .launching = php::launching(),
      .reads = {.installed = {"composer.lock"},
                .caches = {".phpunit.result.cache", ".phpunit.cache"},
                .marked_folders = {{"vendor", "composer/installed.json", ToolState::Installed}},
                .toolchain_files = {"composer.json"}},
      .programs = php::programs(),
      .installation = php::install_rules(),
  };
}

}  // namespace testwake::tools
