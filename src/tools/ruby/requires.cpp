#include "requires.hpp"

#include <map>
#include <set>

#include "../common/discovery/folder_index.hpp"
#include "../common/discovery/manifest.hpp"
#include "testwake/base/parallel.hpp"

namespace testwake::tools::ruby {
namespace {

struct Loads {
  std::vector<Value> features;
  std::vector<RepoPath> files;
};

bool is_ruby(std::string_view file) {
  return text::is_one_of(path::extension(file), {".rb", ".rake", ".ru"}) ||
         text::is_one_of(path::name(file), {"Rakefile", ".rspec"}) ||
         (path::extension(file).empty() &&
          text::is_one_of(path::name(path::parent(file)), {"bin", "exe"}));
}

// A feature with no letter in it could be anything, and is left to tracing.
void add_feature(std::string feature, Origin origin, Loads& loads) {
  if (feature.ends_with(".rb")) feature.resize(feature.size() - std::string_view(".rb").size());
  if (feature.find_first_not_of("*/.") != std::string::npos)
    loads.features.push_back({std::move(feature), std::move(origin)});
}

void read_line(const FileTree& tree, std::string_view line, const Origin& origin, Loads& loads) {
  static const Pattern call(
      R"(\b(?:(Bundler\.require\b)|(require_relative)\b *\(?|(?:require(?:_dependency)?|load)[ (]|autoload[ (]+:\w+,))");
  for (const auto& match : call.all(line)) {
    if (!match[1].empty()) {
      loads.features.push_back({"*", origin});
      continue;
    }
    std::string value = value_at(line.substr(static_cast<size_t>(match[0].end() - line.begin())));
    if (match[2].empty()) {
      add_feature(std::move(value), origin, loads);
    } else if (auto file = tree.resolve(path::parent(origin.file), value)) {
      loads.files.push_back(file->ends_with(".rb") ? *file : *file + ".rb");
    }
  }
}

Loads read_loads(const FileTree& tree, const FileEntry& file) {
  static const Pattern option(R"((?:^|\s)(?:--require[ =]|-r *)["']?([\w./-]+))");
  const std::string content = read_source(tree, file).value_or("");
  Loads loads;
  if (path::name(file.path) == ".rspec") {
    for (const auto& match : option.all(content))
      add_feature(std::string(match[1]), {RepoPath(file.path)}, loads);
    return loads;
  }
  int number = 0;
  for (const auto line : text::lines(content)) {
    ++number;
    if ((text::has(line, "require") || text::has(line, "load")) &&
        !text::trim(line).starts_with('#'))
      read_line(tree, line, {RepoPath(file.path), number}, loads);
  }
  return loads;
}

bool serves_tests(std::string_view inside) {
  return text::is_one_of(inside.substr(0, inside.find('/')),
                         {"test", "tests", "spec", "features", ".rspec", "Rakefile"});
}

// Without `-`, `_` and capitals, in which names and features differ freely.
std::string letters_of(std::string_view name) {
  std::string letters = text::lower(name);
  std::erase_if(letters, [](char letter) { return text::has("-_/", {&letter, 1}); });
  return letters;
}

}  // namespace

std::vector<std::vector<Required>> required_in(const FileTree& tree,
                                               const std::vector<RepoPath>& folders) {
  std::vector<const FileEntry*> files;
  for (const FileEntry& file : tree.files()) {
    if (is_ruby(file.path) && !path::leaves_root(file.path)) files.push_back(&file);
  }
  std::vector<Loads> loads(files.size());
  parallel_for(files.size(), [&](size_t at) { loads[at] = read_loads(tree, *files[at]); });

  const FolderIndex index(folders, std::identity());
  const FolderIndex file_index(files, &FileEntry::path);
  // A file, and whether only tests come to it.
  using Visit = std::pair<size_t, bool>;
  std::vector<std::vector<Visit>> starts(folders.size());
  for (size_t at = 0; at < files.size(); ++at) {
    if (const auto owner = index.above(files[at]->path))
      starts[*owner].emplace_back(at,
                                  serves_tests(path::relative(files[at]->path, folders[*owner])));
  }
  std::vector<std::vector<Required>> required(folders.size());
  for (size_t owner = 0; owner < folders.size(); ++owner) {
    std::vector<Visit>& visits = starts[owner];
    std::set<Visit> seen(visits.begin(), visits.end());
    std::set<std::pair<std::string_view, bool>> named;
    for (size_t next = 0; next < visits.size(); ++next) {
      const auto [file, test_only] = visits[next];
      for (const Value& feature : loads[file].features) {
        if (named.emplace(feature.text, test_only).second)
          required[owner].push_back({feature, test_only});
      }
      for (const auto& other : loads[file].files) {
        const auto found = file_index.at(other);
        if (found && seen.emplace(*found, test_only).second) visits.emplace_back(*found, test_only);
      }
    }
  }
  return required;
}

void GemsByFeature::add(const std::string& gem) {
  std::set<std::string> keys{letters_of(gem)};
  // As in ruby-vips and libxml-ruby.
  if (gem.starts_with("ruby-") || gem.ends_with("-ruby"))
    keys.insert(text::replace_all(letters_of(gem), "ruby", ""));
  for (const auto& key : keys) by_letters_.emplace(key, gem);
}

Strings GemsByFeature::find(std::string_view feature) const {
  Strings gems;
  if (const size_t computed = feature.find('*'); computed != std::string_view::npos) {
    const std::string start = letters_of(feature.substr(0, computed));
    for (const auto& [letters, gem] : by_letters_) {
      if (letters.starts_with(start) || start.starts_with(letters)) gems.push_back(gem);
    }
  } else {
    for (size_t end = 1; end <= feature.size(); ++end) {
      if (end < feature.size() && feature[end] != '/') continue;
      const auto [first, last] = by_letters_.equal_range(letters_of(feature.substr(0, end)));
      for (auto each = first; each != last; ++each) gems.push_back(each->second);
    }
  }
  sort_unique(gems);
  return gems;
}

}  // namespace testwake::tools::ruby
