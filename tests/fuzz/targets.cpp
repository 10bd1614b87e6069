#include "targets.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/path.hpp"

namespace testwake::fuzz {
namespace {

// As git could list it beside the others.
bool fits_among(const Archive& files, const std::string& file) {
  if (file.empty() || path::join("", file) != file || path::leaves_root(file)) return false;
  for (const auto folder : path::ancestors(file)) {
    if (!folder.empty() && files.contains(std::string(folder))) return false;
  }
  const auto next = files.lower_bound(file + '/');
  return file.find('\0') == std::string::npos &&
         (next == files.end() || !path::within(next->first, file));
}

Archive read_scenario(const std::string& file) {
  Archive own = unpack(files::read(file).value());
  for (const auto line : text::lines(own[""])) {
    if (!line.starts_with("use ")) continue;
    own.merge(
        read_scenario(TESTWAKE_TESTS_FOLDER "/fixtures/" + std::string(line.substr(4)) + ".txt"));
  }
  return own;
}

struct ScratchFolder {
  std::string path = std::filesystem::temp_directory_path() / "testwake-fuzz-XXXXXX";

  ScratchFolder() { expect(mkdtemp(path.data()) != nullptr, "a scratch folder can be made"); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

}  // namespace

const std::vector<Target>& targets() {
  static const auto all = [] {
    std::vector<Target> joined;
    for (const auto& part : {tree_targets(), text_targets(), output_targets(), stored_targets()})
      joined.insert(joined.end(), part.begin(), part.end());
    return joined;
  }();
  return all;
}

const Target& target_named(std::string_view name) {
  for (const auto& target : targets()) {
    if (target.name == name) return target;
  }
  throw std::logic_error("there is no target '" + std::string(name) + "'");
}

Archive unpack(std::string_view input) {
  Archive files;
  std::string* content = &files[""];
  while (!input.empty()) {
    const auto line = input.substr(0, std::min(input.find('\n'), input.size() - 1) + 1);
    input.remove_prefix(line.size());
    const bool is_header = line.size() > 7 && line.starts_with("-- ") && line.ends_with(" --\n");
    const std::string file(is_header ? line.substr(3, line.size() - 7) : "");
    if (fits_among(files, file)) {
      content = &files[file];
    } else {
      content->append(line);
    }
  }
  return files;
}

std::string pack(const Archive& files) {
  std::string input;
  for (const auto& [file, content] : files) {
    if (!file.empty()) input.append("-- ").append(file).append(" --\n").append(content);
  }
  return input;
}

const std::vector<Archive>& scenarios() {
  static const auto all = [] {
    const std::string top = TESTWAKE_TESTS_FOLDER "/scenarios";
    std::vector<Archive> found;
    for (const auto& group : files::names_in(top)) {
      const std::string folder = path::join(top, group);
      for (const auto& name : files::names_in(folder))
        found.push_back(read_scenario(path::join(folder, name)));
    }
    return found;
  }();
  return all;
}

bool is_named(std::string_view file, std::string_view wildcards) {
  const auto each = text::words(wildcards);
  return std::any_of(each.begin(), each.end(), [&](std::string_view wildcard) {
    return wildcard_matches(std::string(wildcard), std::string(path::name(file)));
  });
}

Strings contents_named(std::string_view wildcards) {
  Strings found;
  for (const auto& scenario : scenarios()) {
    for (const auto& [file, content] : scenario) {
      if (is_named(file, wildcards)) found.push_back(content);
    }
  }
  sort_unique(found);
  return found;
}

std::string scratch(std::string_view name) {
  static const ScratchFolder folder;
  return path::join(folder.path, name);
}

void write_file(const std::string& file, std::string_view content) {
  files::make_folders(std::string(path::parent(file)));
  expect(static_cast<bool>(std::ofstream(file, std::ios::binary) << content), "a file is written");
}

bool accepts(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void expect(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(std::string("it is not so that ") + claim);
}

}  // namespace testwake::fuzz
