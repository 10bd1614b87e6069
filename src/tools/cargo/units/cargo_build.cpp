#include "cargo_build.hpp"

#include <fmt/format.h>

#include "testwake/base/files.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::cargo {
namespace {

CargoCrate::Kind crate_kind(const Strings& kinds) {
  using Kind = CargoCrate::Kind;
  if (contains(kinds, "custom-build")) return Kind::BuildScript;
  if (contains(kinds, "bin")) return Kind::Program;
  if (contains(kinds, "example")) return Kind::Example;
  return contains(kinds, "test") || contains(kinds, "bench") ? Kind::OuterTest : Kind::Library;
}

// `deps/libname-HASH.rlib` and `deps/name-HASH` both have `deps/name-HASH.d`.
std::string dep_info_beside(std::string_view output) {
  auto name = path::name(output);
  if (const auto extension = path::extension(name); !extension.empty()) {
    name.remove_suffix(extension.size());
    if (name.starts_with("lib")) name.remove_prefix(3);
  }
  return path::join(path::parent(output), name) + ".d";
}

// rustc gives each source an empty rule of its own.
Strings files_in_dep_info(const std::string& file, const std::string& start) {
  const std::string content = files::read(file).value_or("");
  Strings found;
  for (const auto line : text::lines(content)) {
    if (line.ends_with(':') && !line.starts_with("# "))
      found.push_back(
          path::join(start, text::replace_all(line.substr(0, line.size() - 1), "\\ ", " ")));
  }
  return found;
}

}  // namespace

bool is_cargo_message(std::string_view line) { return line.starts_with(R"({"reason":")"); }

CargoBuild::CargoBuild(std::string_view metadata, std::string_view messages, std::string root)
    : metadata_(formats::read_json(metadata, "cargo metadata")), root_(std::move(root)) {
  std::multimap<std::string, size_t> scripts;
  for (const auto line : text::lines(messages)) {
    if (!is_cargo_message(line)) continue;
    if (!text::has(line, "path+file://") && !text::has(line, "build-finished")) continue;
    const formats::Node message = formats::read_json(line, "a message of cargo");
    const std::string& reason = message["reason"].text();
    if (reason == "build-finished") {
      succeeded_ = message["success"].is_true();
    } else if (reason == "compiler-artifact") {
      add_crate(message);
      if (crates_.back().kind == CargoCrate::Kind::BuildScript)
        scripts.emplace(message["package_id"].text(), crates_.size() - 1);
    } else if (reason == "build-script-executed") {
      const auto [first, last] = scripts.equal_range(message["package_id"].text());
      const std::string& out = message["out_dir"].text();
      const std::string beside = path::join(out, "../output");
      for (auto script = first; script != last; ++script) {
        crates_[script->second].transcripts.push_back(
            files::is_file(beside) ? beside : path::join(out, "../run/stdout"));
      }
    }
  }
}

void CargoBuild::add_crate(const formats::Node& message) {
  // Either `NAME VERSION (URL)`, `URL#NAME@VERSION`, or `URL#VERSION` with the name last in it.
  const std::string& id = message["package_id"].text();
  const std::string folder(path::parent(message["manifest_path"].text()));
  const size_t hash = id.rfind('#');
  const size_t at_sign = id.find('@', hash);
  const formats::Node& target = message["target"];
  crates_.push_back(
      {.package = id.ends_with(')')              ? id.substr(0, id.find(' '))
                  : at_sign == std::string::npos ? std::string(path::name(folder))
                                                 : id.substr(hash + 1, at_sign - hash - 1),
       .target = target["name"].text(),
       .kind = crate_kind(target["kind"].strings()),
       .is_test = message["profile"]["test"].is_true() && message["executable"].is_string(),
       .features = text::join(message["features"].strings(), ","),
       .folder = folder,
       .source = path::join("", target["src_path"].text()),
       .executable = message["executable"].is_string() ? message["executable"].text() : "",
       .outputs = message["filenames"].strings()});
}

const formats::Node& CargoBuild::member(std::string_view package) const {
  static const formats::Node none;
  for (const auto& each : metadata_["packages"].items()) {
    if (each["name"].text() == package) return each;
  }
  return none;
}

Strings CargoBuild::manifests() const {
  Strings found;
  found.reserve(metadata_["packages"].items().size());
  for (const auto& each : metadata_["packages"].items())
    found.push_back(each["manifest_path"].text());
  return found;
}

bool CargoBuild::lies_in_own_package(const CargoCrate& crate) const {
  const auto& packages = metadata_["packages"].items();
  return path::within(crate.source, crate.folder) &&
         std::none_of(packages.begin(), packages.end(), [&](const formats::Node& other) {
           const auto folder = path::parent(other["manifest_path"].text());
           return folder.size() > crate.folder.size() && path::within(crate.source, folder);
         });
}

std::optional<CargoUnit> CargoBuild::unit_of(const CargoCrate& crate) const {
  const formats::Node& package = member(crate.package);
  if (package.is_null() || !path::within(crate.folder, root_)) return std::nullopt;
  if (!crate.is_test && crate.kind != CargoCrate::Kind::Library) return std::nullopt;
  // A unit goes to the project that holds its file.
  const bool is_at_home = lies_in_own_package(crate);
  const RepoPath file =
      path::relative(is_at_home ? crate.source : crate.folder + "/Cargo.toml", root_);
  if (!crate.is_test) return CargoUnit{file + " (doctests)", file, &crate};
  std::string kind;
  size_t users = 0;
  for (const auto& target : package["targets"].items()) {
    if (path::join("", target["src_path"].text()) != crate.source) continue;
    ++users;
    const Strings kinds = target["kind"].strings();
    if (crate_kind(kinds) == crate.kind) kind = text::join(kinds, " ");
  }
  return CargoUnit{
      is_at_home && users == 1 ? file : fmt::format("{} ({} {})", file, kind, crate.target), file,
      &crate};
}

// Cargo names only the link that it makes to a program, so the file that rustc wrote is sought.
Strings CargoBuild::dep_info_files(const CargoCrate& crate) const {
  const std::string stem = text::replace_all(crate.target, "-", "_");
  Strings found;
  Strings folders;
  for (const auto& output : crate.outputs) {
    found.push_back(dep_info_beside(output));
    folders.emplace_back(path::parent(output));
    folders.push_back(folders.back() + "/deps");
  }
  if (crate.is_test) return found;
  for (const auto& other : crates_) {
    if (other.is_test) folders.emplace_back(path::parent(other.executable));
  }
  if (std::any_of(found.begin(), found.end(), [&](const std::string& file) {
        return path::name(file).starts_with(stem + '-') && files::is_file(file);
      })) {
    return found;
  }
  sort_unique(folders);
  for (const auto& folder : folders) {
    for (const auto& name : files::names_in(folder)) {
      if (!name.starts_with(stem) && !name.starts_with("lib" + stem)) continue;
      const std::string file = path::join(folder, name);
      const auto stamp = files::stamp(file);
      const auto is_link = [&](const std::string& output) { return files::stamp(output) == stamp; };
      if (stamp && std::any_of(crate.outputs.begin(), crate.outputs.end(), is_link))
        found.push_back(dep_info_beside(file));
    }
  }
  return found;
}

Strings CargoBuild::sources_of(const CargoCrate& crate) const {
  Strings candidates = dep_info_files(crate);
  sort_unique(candidates);
  Strings sources;
  for (const auto& file : candidates) {
    for (auto& source : files_in_dep_info(file, workspace())) sources.push_back(std::move(source));
  }
  sort_unique(sources);
  return contains(sources, crate.source) ? sources : Strings();
}

}  // namespace testwake::tools::cargo
