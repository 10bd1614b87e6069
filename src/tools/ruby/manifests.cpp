#include "manifests.hpp"

#include <set>

namespace testwake::tools::ruby {
namespace {

// A path may start from `__dir__` or from `__FILE__`, and `require_relative` leaves out `.rb`.
void add_named_files(const FileTree& tree, const Script& script, std::vector<Value>& files) {
  for (const Value& value : script.strings()) {
    for (const auto start :
         {path::parent(value.origin.file), std::string_view(value.origin.file)}) {
      for (const auto* ending : {"", ".rb"}) {
        const auto file = tree.resolve(start, value.text + ending);
        if (file && tree.has_file(*file)) files.push_back({*file, value.origin});
      }
    }
  }
}

void add_places(const FileTree& tree, const Script& script, Gemfile& gemfile) {
  static const Pattern option(
      R"((?m)\bpath:|(?::path\b|["']path["'])\s*(?:=>|:)?|(?:^|[;{])[ \t]*path[ (])");
  static const Pattern own_gems(R"((?m)(?:^|[\s;{(])gemspec\b)");
  static const Pattern glob(R"(\bglob\b)");
  auto places = script.values_after(option);
  for (const auto& call : script.values_after(own_gems)) places.push_back({".", call.origin});
  gemfile.has_glob = gemfile.has_glob || script.has(glob);
  for (const Value& place : places) {
    if (place.is_computed()) {
      gemfile.places.push_back({"*", place.origin});
    } else if (const auto folder = tree.resolve(path::parent(place.origin.file), place.text)) {
      gemfile.places.push_back({tree.follow_links(*folder).value_or(*folder), place.origin});
    }
  }
}

}  // namespace

std::string Gemspec::usual_name() const {
  const auto own = path::name(file);
  return text::has(name, "*") ? std::string(own.substr(0, own.rfind('.'))) : name;
}

Gemspec read_gemspec(const FileTree& tree, const RepoPath& file) {
  static const Pattern name(R"(\.name\s*=[ \t]*)");
  static const Pattern name_as_argument(R"(Specification\.new[ (])");
  static const Pattern runtime(R"(\badd_(?:runtime_)?dependency\b[ \t]*\(?)");
  static const Pattern development(R"(\badd_development_dependency\b[ \t]*\(?)");
  static const Pattern load_path(R"(\.require_paths?\b)");
  Gemspec spec{.file = file, .name = "*"};
  const Script script(tree, file, spec.problem);
  auto names = script.values_after(name);
  if (names.empty()) names = script.values_after(name_as_argument);
  if (names.size() == 1) spec.name = names.front().text;
  spec.dependencies = script.values_after(runtime);
  spec.development = script.values_after(development);
  spec.load_path = {path::join(spec.folder(), "lib")};
  // The list has too many spellings, so any folder that the file names may be on it.
  if (script.has(load_path)) {
    static const Pattern word_list(R"(\.require_paths?\b[^\n]*%[wW])");
    if (script.has(word_list)) spec.load_path.push_back(path::join(spec.folder(), "*"));
    for (const Value& value : script.strings()) {
      const auto folder = tree.resolve(spec.folder(), value.text);
      if (folder && !value.text.empty() && tree.has_folder(*folder))
        spec.load_path.push_back(*folder);
    }
    sort_unique(spec.load_path);
  }
  add_named_files(tree, script, spec.files);
  return spec;
}

bool Gemfile::reaches(std::string_view folder) const {
  return std::ranges::any_of(places, [&](const Value& place) {
    return !place.is_computed() && path::within(folder, place.text) &&
           (has_glob || std::ranges::count(path::relative(folder, place.text), '/') < 2);
  });
}

bool Gemfile::has_computed_place() const {
  return std::ranges::any_of(places, &Value::is_computed);
}

std::optional<RepoPath> gemfile_in(const FileTree& tree, std::string_view folder) {
  for (const auto* name : {"gems.rb", "Gemfile"}) {
    if (RepoPath file = path::join(folder, name); tree.has_file(file)) return file;
  }
  return std::nullopt;
}

std::optional<RepoPath> gemfile_for(const FileTree& tree, std::string_view folder) {
  for (;; folder = path::parent(folder)) {
    if (auto file = gemfile_in(tree, folder)) return file;
    if (folder.empty()) return std::nullopt;
  }
}

RepoPath lockfile_of(const RepoPath& gemfile) {
  return path::join(path::parent(gemfile),
                    path::name(gemfile) == "gems.rb" ? "gems.locked" : "Gemfile.lock");
}

Gemfile read_gemfile(const FileTree& tree, const RepoPath& file) {
  static const Pattern gem(R"((?m)(?:^|[\s;{(])gem(?:[ \t]*\(|[ \t]+))");
  static const Pattern evaluated(R"(\beval_gemfile\b[ \t]*\(?)");
  static const Pattern other_code(
      R"((?m)(?:^|[\s;{(.])(?:(?:instance_)?eval|load|require|require_relative|send)[ (])");
  Gemfile gemfile{.file = file};
  const auto may_name_anything = [&](const Origin& origin) {
    gemfile.gems.push_back({"*", origin});
    gemfile.places.push_back({"*", origin});
  };
  std::set<RepoPath> seen{file};
  for (std::vector<RepoPath> pending{file}; !pending.empty();) {
    const RepoPath next = std::move(pending.back());
    pending.pop_back();
    const Script script(tree, next, gemfile.problem);
    for (auto& name : script.values_after(gem)) gemfile.gems.push_back(std::move(name));
    add_places(tree, script, gemfile);
    add_named_files(tree, script, gemfile.files);
    for (const Value& call : script.values_after(other_code)) may_name_anything(call.origin);
    for (const Value& other : script.values_after(evaluated)) {
      const auto inner = tree.resolve(path::parent(next), other.text);
      if (other.is_computed() || !inner || !tree.has_file(*inner)) {
        may_name_anything(other.origin);
      } else if (seen.insert(*inner).second) {
        pending.push_back(*inner);
      }
    }
  }
  return gemfile;
}

}  // namespace testwake::tools::ruby
