#include "outliner.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "../common/units/adapter.hpp"
#include "../common/units/marking.hpp"
#include "source_claims.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::go {
namespace {

using formats::Node;

constexpr Plugin kOutlinerSources[] = {
#include "go_plugins.inc"
};

std::string version_of_outliner(const Node& settings) {
  Hasher hasher;
  hasher.field(settings["GOVERSION"].text());
  for (const auto& [name, content] : kOutlinerSources) hasher.field(content);
  return hasher.finish().hex();
}

// The same in every checkout.
std::string digest_of_settings(const Node& settings, const Call& call, const std::string& root) {
  Hasher hasher;
  for (const auto& each : settings.items()) {
    if (each.key() != "GOROOT") hasher.field(text::replace_all(each.text(), root, "<root>"));
  }
  for (const auto& flag : call.test_flags) hasher.field(text::replace_all(flag, root, "<root>"));
  return hasher.finish().hex();
}

Node describe(const ListedPackage& package, const std::string& root) {
  Node node = Node::map();
  node.set("Name", Node::string(package.name)).set("Imports", Node::list(package.imports));
  node.set("Standard", Node::boolean(package.is_standard));
  if (package.is_standard) return node;
  const bool is_local = !package.is_installed && !package.is_vendored && !package.folder.empty();
  node.set("Folder", Node::string(package.folder)).set("Module", Node::string(package.module));
  node.set("Resolution", Node::string(package.resolution)).set("Local", Node::boolean(is_local));
  node.set("Files", Node::list(package.files)).set("Embedded", Node::list(package.embedded));
  if (package.is_installed) return node;
  Strings sources = files::names_in(package.folder);
  std::erase_if(sources, std::not_fn(is_package_source));
  node.set("Language", Node::string(package.language));
  node.set("Sources", Node::string(text::join(sources, "/")));
  // Outlines name files as git does, and go names them by the path that it was given.
  const bool is_in_place =
      path::within(package.folder, root) && files::real_path(package.folder) == package.folder;
  node.set("Foreign", Node::boolean(package.has_c_or_assembly || !is_in_place));
  node.set("TestFiles", Node::list(package.test_files));
  node.set("ExternalTests", Node::list(package.external_tests));
  return node;
}

Node describe_all(const Packages& packages, const std::string& root) {
  Node all = Node::map();
  for (const auto& [import_path, package] : packages.all()) {
    if (package.is_test_main) continue;
    Node node = describe(package, root);
    Strings imports = package.test_imports;
    if (const auto main = packages.all().find(import_path + ".test");
        main != packages.all().end()) {
      node.set("TestResolution", Node::string(main->second.resolution));
      imports.insert(imports.end(), main->second.imports.begin(), main->second.imports.end());
    }
    all.set(import_path, std::move(node.set("TestImports", Node::list(imports))));
  }
  return all;
}

}  // namespace

std::optional<Outliner> Outliner::start(ShimContext& shim, const Call& call, const Node& settings,
                                        const Packages& packages, const std::string& folder) {
  const UnitJob& job = shim.job();
  if (!job.records_code || job.memory.empty() || call.has_coverage || call.forbids_probes)
    return std::nullopt;
  Outliner outliner(shim, folder);
  const std::string version = version_of_outliner(settings);
  // Tests share a process, so by default none of them would be left out.
  const bool by_test = job.unit == Unit::Test && job.members.empty() && !call.filters_tests;
  Node request = Node::map();
  request.set("Memory", Node::string(job.memory)).set("Version", Node::string(version));
  request.set("Settings", Node::string(digest_of_settings(settings, call, job.root)));
  request.set("Race", Node::boolean(call.detects_races)).set("ByTest", Node::boolean(by_test));
  request.set("GoVersion", settings["GOVERSION"]).set("Named", Node::list(packages.named()));
  request.set("Packages", describe_all(packages, job.root));
  try {
    outliner.build(settings, version);
    files::write_atomically(outliner.request_file(), formats::write_json(request));
    outliner.preparation_ = outliner.ask({outliner.program_, "prepare", outliner.request_file()});
  } catch (const Error&) {
    return std::nullopt;
  }
  return outliner;
}

// The sources seem to lie in one place whatever the job, so go's build cache can answer.
void Outliner::build(const Node& settings, const std::string& version) {
  program_ = fmt::format("{}/{}-go-outliner", shim_->job().memory, version);
  if (files::is_file(program_)) return;
  const std::string sources = fmt::format("{}-{}", program_, getpid());
  const std::string overlay = sources + "/overlay.json";
  const std::string draft = sources + "/outliner";
  unpack_plugins(kOutlinerSources, sources);
  Strings command{settings["GOROOT"].text() + "/bin/go",
                  "build",
                  "-overlay",
                  overlay,
                  "-o",
                  draft,
                  "-ldflags=-s -w"};
  Node places = Node::map();
  for (const auto& [name, content] : kOutlinerSources) {
    command.push_back(path::join("/testwake-outliner", name));
    places.set(command.back(), Node::string(path::join(sources, name)));
  }
  files::write_atomically(overlay,
                          formats::write_json(Node::map().set("Replace", std::move(places))));
  Environment environment = shim_->clean_environment();
  // An empty GOFLAGS would leave those of `go env -w` in force.
  for (const auto& [name, value] :
       {std::pair("GOFLAGS", "-buildvcs=false"), std::pair("GO111MODULE", "off"),
        std::pair("GOTOOLCHAIN", "local")})
    environment.set(name, value);
  const bool is_built = process::capture(command, sources, environment).code == 0 &&
                        rename(draft.c_str(), program_.c_str()) == 0;
  std::error_code ignored;
  std::filesystem::remove_all(sources, ignored);
  if (!is_built) throw Error("the outliner does not build");
}

Node Outliner::ask(const Strings& arguments) const {
  const auto answer = process::capture(arguments, folder_, {});
  if (answer.code != 0) throw Error(answer.err);
  return formats::read_json(answer.out, "the outliner's answer");
}

void Outliner::give_outlines(const Packages& packages) const {
  const std::string root = shim_->job().root;
  for (const auto& each : preparation_["Files"].items()) {
    const std::string& file = each["File"].text();
    const std::string& package = each["Package"].text();
    Node line = Node::map();
    line.set("outline", each["Outline"]).set("id", each["ID"]).set("variant", each["Variant"]);
    line.set("file", Node::string(path::relative(file, root)));
    line.set("context", Node::string(each["IsTest"].is_true() ? packages.tests_context(package)
                                                              : packages.sources_context(package)));
    shim_->append(line);
    // Code that no test runs still has to compile, so any edit has to start go.
    mark::read("the compiler", file);
  }
  shim_->ask_to_judge();
}

OutlinedBinary Outliner::binary_of(const std::string& import_path) const {
  const Node& node = preparation_["Binaries"][import_path];
  return {node["Key"].text(), node["Checks"].strings(), node["Plain"].is_true(),
          node["Size"].as_count(), node["Tests"].strings()};
}

std::string Outliner::file_of_check(const std::string& check) const {
  return fmt::format("{}/{}-compiles", shim_->job().memory, check);
}

bool Outliner::has_passed(const std::string& check) const {
  return files::is_file(file_of_check(check));
}

void Outliner::note_pass(const std::string& check) const {
  try {
    if (!has_passed(check)) files::write_atomically(file_of_check(check), "");
  } catch (const Error&) {
    // It is checked again the next time.
    return;
  }
}

Node Outliner::report(const Node& probes) const {
  try {
    const std::string file = folder_ + "/probes.json";
    files::write_atomically(file, formats::write_json(probes));
    return ask({program_, "report", request_file(), file});
  } catch (const Error&) {
    return {};
  }
}

void Outliner::add_ran(const std::string& context, const Node& report) const {
  Node line = Node::map();
  line.set("context", Node::string(context)).set("ran", report["Parts"]);
  line.set("positions", report["Positions"]);
  if (!report["Doubt"].text().empty()) line.set("bytes", report["Doubt"]);
  shim_->append(line);
}

}  // namespace testwake::tools::go
