// What Composer has put in a vendor folder: for keys, and before a command starts.
#include <fmt/format.h>

#include "composer.hpp"
#include "parts.hpp"
#include "phpunit_config.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::php {
namespace {

Digest vendor_beside(Disk& disk, const std::string& folder) {
  const RepoPath own = path::relative(folder, disk.root);
  if (!disk.tree.has_file(path::join(own, "composer.json"))) return {};
  const std::string vendor = path::join(folder, Composer::read(disk.tree, own).vendor_folder());
  std::string found;
  // Not installed.php, which holds the repository's own commit.
  for (const auto* name : {"installed.json", "autoload_psr4.php", "autoload_namespaces.php",
                           "autoload_classmap.php", "autoload_files.php"}) {
    found += disk.digest_of(fmt::format("{}/composer/{}", vendor, name)).raw();
  }
  return found.empty() ? Digest() : Digest::of(found);
}

// The packages from paths that were copied, and not linked. Composer never renews them by itself.
Strings copied_packages(const std::string& vendor) {
  const std::string file = vendor + "/composer/installed.json";
  const std::string content = files::read(file).value_or("");
  if (!text::has(content, "\"path\"")) return {};
  Strings names;
  try {
    const Node installed = formats::read_json(content, file);
    for (const auto& package : installed["packages"].items()) {
      const std::string place = path::join(vendor + "/composer", package["install-path"].text());
      if (package["dist"]["type"].text() == "path" && package["install-path"].is_string() &&
          !files::link_target(place) &&
          files::real_path(place) !=
              files::real_path(path::join(path::parent(vendor), package["dist"]["url"].text()))) {
        names.push_back(shell::quote(package["name"].text()));
      }
    }
  } catch (const Error&) {
    // Then nothing can be loaded through it either, and the tests will say so.
  }
  return names;
}

// A monorepo's root may hold the only install, and PHPUnit may be installed for the whole machine.
void find_runner(const FileTree& tree, const Composer& own, process::ShellRun& run) {
  static const Pattern call(R"(^([\w./-]+)/(phpunit|pest)(?: |$))");
  const auto match = call.first(run.line);
  if (!match || (*match)[1] != own.program_folder()) return;
  const std::string name((*match)[2]);
  const size_t length = (*match)[1].size() + 1 + name.size();
  const RepoPath inside = path::any_file_in(own.folder);
  for (const auto folder : path::ancestors(inside)) {
    const RepoPath place =
        path::join(folder, Composer::read(tree, RepoPath(folder)).program_folder());
    const std::string way = path::relative(path::join(place, name), own.folder);
    if (!files::is_file(path::join(run.folder, way))) continue;
    run.line.replace(0, length, shell::quote(way));
    return;
  }
  if (!process::find_program(name, run.environment.get("PATH"), run.folder)) return;
  const std::string loader = own.vendor_folder() + "/autoload.php";
  const bool needs_loader =
      files::is_file(path::join(run.folder, loader)) &&
      !text::has(text_or_empty(tree, PhpunitConfig::read(tree, own.folder).file), "bootstrap=");
  run.line.replace(0, length, needs_loader ? name + " --bootstrap " + shell::quote(loader) : name);
}

void adapt_to_machine(const FileTree& tree, const RepoPath& folder, process::ShellRun& run,
                      const ScratchPaths& /*scratch*/) {
  static const Pattern runs_php(R"(\b(?:php\w*|pest|paratest|codecept|behat|composer|make)\b)");
  if (!runs_php.found_in(run.line)) return;
  const Composer composer = Composer::read(tree, folder);
  find_runner(tree, composer, run);
  if (!composer.manifest.exists) return;
  const Strings copies = copied_packages(path::join(run.folder, composer.vendor_folder()));
  if (copies.empty()) return;
  run.line = fmt::format("composer reinstall --quiet --no-interaction -- {} || exit\n{}",
                         text::join(copies, " "), run.line);
}

// Composer's record also names the packages that others provide or replace.
std::optional<Uninstalled> uninstalled(const Disk& disk, const Project& project,
                                       const Strings& /*package_folders*/) {
  std::string records;
  RepoPath home = project.path;
  const RepoPath inside = path::any_file_in(project.path);
  for (const auto folder : path::ancestors(inside)) {
    const Manifest manifest = Manifest::read(disk.tree, folder, "composer.json");
    if (!manifest.exists) continue;
    const std::string& vendor = manifest["config"]["vendor-dir"].text();
    const std::string place =
        path::join(path::join(disk.root, folder), vendor.empty() ? "vendor" : vendor);
    records += files::read(place + "/composer/installed.json").value_or("");
    if (manifest.root.has("replace")) records += formats::write_json(manifest["replace"]);
    if (!project.tests.empty() && path::within(project.tests.front().folder, folder) &&
        !path::within(project.tests.front().folder, home))
      home = folder;
  }
  const Manifest own = Manifest::read(disk.tree, home, "composer.json");
  Uninstalled missing{.command = {"composer install", home}};
  for (const auto* table : {"require", "require-dev"}) {
    for (const auto& wanted : own[table].items()) {
      if (text::has(wanted.key(), "/") &&
          !text::has(records, '"' + text::lower(wanted.key()) + '"'))
        missing.packages.push_back(wanted.key());
    }
  }
  return missing;
}

}  // namespace

Launching launching() { return {.adapt_to_machine = adapt_to_machine, .forwarding = forwarding}; }

ProgramRules programs() {
  return {.known = {{.names = {"php"},
                     .version_arguments = {"-r",
                                           "echo PHP_VERSION, ' ', implode(' ', "
                                           "get_loaded_extensions());"},
                     .always_ask = true},
                    {.names = {"composer", "phpunit"}, .needs = {"php"}, .is_script = true}}};
}

InstallRules install_rules() {
  return {.toolchain = {"php", "phpunit"},
          .program = "php",
          .packages_beside =
              [](Disk& disk, const std::string& folder) {
                return disk.once(folder + "/composer.json",
                                 [](Disk& same, const std::string& file) {
                                   return vendor_beside(same, std::string(path::parent(file)));
                                 });
              },
          .lockfiles = {"composer.lock"},
          .uninstalled = uninstalled};
}

}  // namespace testwake::tools::php
