#include "manifests.hpp"
#include "parts.hpp"

namespace testwake::tools::ruby {
namespace {

Digest specifications(Disk& disk, const std::string& folder) {
  const Strings names = files::names_in(folder);
  if (names.empty()) return {};
  Hasher hasher;
  for (const auto& name : names)
    hasher.field(name).field(disk.digest_of(path::join(folder, name)).raw());
  return hasher.finish();
}

// Below a bundle's path lies ENGINE/VERSION, and gems from git have their revision in their name.
std::string gems_below(Disk& disk, const std::string& place) {
  std::string found;
  for (const auto& engine : files::names_in(place)) {
    for (const auto& version : files::names_in(path::join(place, engine))) {
      const std::string home = text::join({place, engine, version}, "/");
      found += disk.once(home + "/specifications", specifications).raw();
      found += text::join(files::names_in(home + "/bundler/gems"), "/");
    }
  }
  return found;
}

// Bundler's settings, and the gems in every place that they may choose.
Digest bundle_of(Disk& disk, const std::string& gemfile) {
  static const Pattern setting(R"((?m)^BUNDLE_PATH: *["']?([^"'\r\n]+))");
  const auto folder = path::parent(gemfile);
  const auto variable_or = [&](const std::string& name, const std::string& usual) {
    return disk.environment.get(name).empty() ? usual : disk.environment.get(name);
  };
  const std::string& home = disk.environment.get("HOME");
  Strings places{"vendor/bundle", ".bundle", variable_or("BUNDLE_PATH", ".bundle")};
  std::string found;
  for (const auto& file :
       {path::join(folder, variable_or("BUNDLE_APP_CONFIG", ".bundle") + "/config"),
        variable_or("BUNDLE_USER_CONFIG",
                    variable_or("BUNDLE_USER_HOME", home + "/.bundle") + "/config")}) {
    found += disk.digest_of(file).raw();
    const std::string settings = files::read(file).value_or("");
    for (const auto& match : setting.all(settings)) places.emplace_back(match[1]);
  }
  sort_unique(places);
  for (const auto& place : places) {
    found += gems_below(
        disk, place.starts_with("~/") ? home + place.substr(1) : path::join(folder, place));
  }
  const std::string lockfile = lockfile_of(gemfile);
  if (!disk.tree.has_file(path::relative(lockfile, disk.root)))
    found += disk.digest_of(lockfile).raw();
  return found.empty() ? Digest() : Digest::of(found);
}

Digest bundle_beside(Disk& disk, const std::string& folder) {
  const auto gemfile = gemfile_in(disk.tree, path::relative(folder, disk.root));
  return gemfile ? disk.once(path::join(disk.root, *gemfile), bundle_of) : Digest();
}

}  // namespace

ProgramRules programs() {
  return {
      .known =
          {{.names = {"ruby", "jruby"},
            .version_arguments =
                {"-e", "puts RUBY_DESCRIPTION, Gem.path.map { |home| home + '/specifications' }"},
            .read_answer = version_and_folders,
            .always_ask = true},
           {.names = {"bundle", "bundler", "rake", "rspec"}, .needs = {"ruby"}, .is_script = true}},
      .version_files = {".ruby-gemset", ".rvmrc"}};
}

InstallRules install_rules() {
  return {.toolchain = {"ruby"},
          .program = "ruby",
          .packages_beside = bundle_beside,
          .packages_in =
              [](Disk& disk, const std::string& folder) {
                return folder.ends_with("/specifications") ? disk.once(folder, specifications)
                                                           : Digest();
              },
          .uninstalled = uninstalled};
}

}  // namespace testwake::tools::ruby
