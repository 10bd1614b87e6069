#include "configuration.hpp"

#include <map>
#include <unordered_set>
#include <utility>

#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/gone_members.hpp"
#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "listfile.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::cmake {
namespace {

// Bounds files that include each other.
constexpr size_t kMostFiles = 100'000;
constexpr size_t kMostRepeatedWords = 2'000'000;

bool gates_tests(const std::string& option, const std::string& project) {
  static const Pattern gate(R"((?:^|_)(?:build|enable|with)_?(?:unit_?)?test(?:s|ing)?$)");
  static const Pattern suffix(R"(^(?:(.*)_)?(?:unit_?)?test(?:s|ing)?$)");
  const std::string name = text::lower(option);
  const auto found = suffix.first(name);
  return !text::has(name, "*") &&
         (gate.found_in(name) ||
          (found && text::is_one_of((*found)[1], {"", text::lower(project)})));
}

// The tests of a vendored library are not turned on.
bool is_own_code(const RepoPath& folder, const RepoPath& top) {
  static const Pattern vendored(
      R"((?i)(?:^|/)(?:third[-_]?party|3rd[-_]?party|vendor(?:ed)?|extern(?:als?)?|deps|googletest)/)");
  return path::within(folder, top) && !vendored.found_in(path::relative(folder, top) + "/");
}

// In words, of which a long one counts as several.
size_t weight_of(const Call& call) {
  constexpr size_t kLongWord = 64;
  size_t weight = 1 + call.name.size() / kLongWord;
  for (const auto& word : call.arguments) weight += 1 + word.size() / kLongWord;
  return weight;
}

class Walk {
 public:
  Walk(const FileTree& tree, const RepoPath& folder) : tree_(tree), top_(folder) {
    result_.package = {.path = folder, .manifest = path::join(folder, kListfile)};
    variables_.set("CMAKE_SOURCE_DIR", {anchored(folder)});
    variables_.set("CMAKE_MODULE_PATH", {});
  }

  Configuration run() && {
    enter(top_);
    keep_first(result_.package.problem, variables_.problem(result_.package.manifest));
    sort_unique(result_.test_options);
    return std::move(result_);
  }

 private:
  // Variables outlive their folder here, as cached ones do. Only these are put back.
  void enter(const RepoPath& folder) {
    const RepoPath outer = std::exchange(folder_, folder);
    const Strings project = variables_.expand("${PROJECT_SOURCE_DIR}");
    const bool was_own_code = std::exchange(is_own_code_, is_own_code(folder, top_));
    read(path::join(folder, kListfile));
    is_own_code_ = was_own_code;
    folder_ = outer;
    variables_.set("PROJECT_SOURCE_DIR", project);
  }

  const std::vector<Call>& calls_in(const RepoPath& file) {
    const auto [calls, is_new] = parsed_.try_emplace(file);
    if (is_new) calls->second = read_listfile(tree_, file, result_.package.problem);
    return calls->second;
  }

  void read(const RepoPath& file) {
    if (contains(open_, file)) return;
    std::string& problem = result_.package.problem;
    if (open_.size() > kDeepestScript) return keep_first(problem, chain_too_long(file));
    if (++files_read_ > kMostFiles) {
      return keep_first(problem, fmt::format("{}: past the limit of {} inclusions; include files "
                                             "less often",
                                             file, kMostFiles));
    }
    const bool is_first = read_.insert(file).second;
    open_.push_back(file);
    for (const auto& call : calls_in(file)) {
      if (!is_first && !repeats_.spend(weight_of(call))) {
        keep_first(problem, fmt::format("{}: past the limit of {} words in files "
                                        "that are included again; include files less often",
                                        file, kMostRepeatedWords));
        break;
      }
      variables_.set("CMAKE_CURRENT_SOURCE_DIR", {anchored(folder_)});
      variables_.set("CMAKE_CURRENT_LIST_DIR", {anchored(path::parent(file))});
      variables_.set("CMAKE_CURRENT_LIST_FILE", {anchored(file)});
      note(call);
      if (!call.arguments.empty()) follow(call, {file, call.line});
    }
    open_.pop_back();
  }

  void note(const Call& call) {
    static const Pattern extension(
        R"(^(?:pybind11|nanobind|python3?)_add_|SKBUILD|CMAKE_JS_|\bANDROID_NDK|FLUTTER_)");
    result_.builds_extension |=
        extension.found_in(call.name + " " + text::join(call.arguments, " "));
    static const Pattern block("^(end)?(?:if|function|macro|foreach|while)$");
    if (const auto found = block.first(call.name)) open_blocks_ += (*found)[1].empty() ? 1 : -1;
    if (call.name == "return") may_have_returned_ = true;
    if (!is_own_code_) return;
    if (call.name == "enable_testing" ||
        (call.name == "include" && contains(call.arguments, "CTest"))) {
      result_.testing.insert(folder_);
    }
    result_.adds_tests |= call.name == "add_test" || call.name.ends_with("_discover_tests");
    if (!call.name.ends_with("option") || call.arguments.empty()) return;
    const std::string option = variables_.expand(call.arguments.front()).front();
    if (gates_tests(option, result_.package.name)) result_.test_options.push_back(option);
  }

  void follow(const Call& call, const Origin& origin) {
    const Strings& words = call.arguments;
    if (call.name == "project") return start_project(words.front());
    if (call.name == "add_subdirectory") {
      require_subdirectory(words.front(), origin);
      return add_subdirectory(words.front(), origin);
    }
    if (call.name == "include") return include(words.front(), origin);
    if (call.name == "message") return;
    const auto source = std::find(words.begin(), words.end() - 1, "SOURCE_DIR");
    if (source != words.end() - 1 && call.name.starts_with("fetchcontent")) {
      add_subdirectory(*std::next(source), origin);
    }
    assign(call);
    for (const auto& value : values(words, 0)) link_paths(value, origin);
  }

  void start_project(const std::string& written) {
    const std::string name = variables_.expand(written).front();
    variables_.set("PROJECT_NAME", {name});
    variables_.set("PROJECT_SOURCE_DIR", {anchored(folder_)});
    variables_.set(name + "_SOURCE_DIR", {anchored(folder_)});
    if (folder_ != top_) return;
    result_.declares_project = true;
    if (!text::has(name, "*")) result_.package.name = name;
  }

  Strings values(const Strings& words, size_t from) const {
    Strings all;
    for (size_t at = from; at < words.size() && words[at] != "CACHE"; ++at) {
      if (text::is_one_of(words[at], {"PARENT_SCOPE", "IN", "ITEMS", "LISTS"})) continue;
      const bool names_a_list = from == 1 && words.size() > 3 && words[2] == "LISTS";
      for (const auto& list :
           variables_.expand(names_a_list ? "${" + words[at] + "}" : words[at])) {
        for (const auto value : text::split(list, ';')) all.emplace_back(value);
      }
    }
    return all;
  }

  void assign(const Call& call) {
    const Strings& words = call.arguments;
    if (call.name == "set") variables_.add(words[0], values(words, 1));
    if (call.name == "foreach") variables_.set(words[0], values(words, 1));
    if (words.size() < 3) return;
    if (call.name == "list" && text::is_one_of(words[0], {"APPEND", "PREPEND", "INSERT"})) {
      variables_.add(words[1], values(words, 2));
    } else if (call.name == "get_filename_component" && !words[2].starts_with("NAME")) {
      assign_place(words[0],
                   words[1] + (text::is_one_of(words[2], {"DIRECTORY", "PATH"}) ? "/.." : ""));
    } else if (call.name == "file" && words[0] == "REAL_PATH") {
      assign_place(words[2], words[1]);
    } else if (call.name == "cmake_path" && words[0] == "GET" && words[2] == "PARENT_PATH") {
      assign_place(words.back(), "${" + words[1] + "}/..");
    } else if (call.name == "cmake_path" && words[0] == "SET") {
      assign_place(words[1], words.back());
    }
  }

  void assign_place(const std::string& name, const std::string& written) {
    for (const auto& place : places(written)) variables_.add(name, {anchored(place)});
  }

  std::vector<RepoPath> places(const std::string& written) const {
    std::vector<RepoPath> found;
    for (const auto& value : variables_.expand(written)) {
      if (auto place = locate(tree_, folder_, value)) found.push_back(std::move(*place));
    }
    return found;
  }

  void link_paths(std::string_view value, const Origin& origin) {
    const auto may_lead_out = [](std::string_view part) {
      return is_anchored(part) || text::has(part, "../");
    };
    if (!may_lead_out(value)) return;
    auto& seen = paths_seen_[folder_];
    while (!value.empty()) {
      // Generator expressions and flags wrap paths in other text.
      const auto piece = value.substr(0, value.find_first_of(" \t\n\f\r<>:,=\"'"));
      value.remove_prefix(std::min(piece.size() + 1, value.size()));
      if (!may_lead_out(piece) || !seen.emplace(piece).second) continue;
      if (const auto place = locate(tree_, folder_, piece)) link(*place, origin);
    }
  }

  // A wildcard may be that of GLOB_RECURSE, which also looks in the folders below.
  void link(const RepoPath& place, const Origin& origin) {
    if (!linked_.insert(place).second) return;
    const bool may_recurse = text::has(path::name(place), "*");
    link_outside(result_.package, tree_,
                 may_recurse
                     ? path::join(path::parent(place), "**/" + std::string(path::name(place)))
                     : place,
                 origin);
  }

  // The folder that is gone may be the one that enabled the tests, so that nothing else would run.
  void require_subdirectory(const std::string& written, const Origin& origin) {
    if (open_blocks_ > 0 || may_have_returned_ || !result_.declares_project ||
        text::has(written, "$"))
      return;
    for (const auto& place : places(written)) {
      if (const RepoPath file = path::join(place, kListfile); is_gone(tree_, file))
        keep_first(result_.package.problem, gone_member(origin, file));
    }
  }

  void add_subdirectory(const std::string& written, const Origin& origin) {
    for (const auto& place : places(written)) {
      const bool is_inside = path::within(place, top_);
      if (!tree_.has_file(path::join(place, kListfile))) {
        link(place, origin);
        continue;
      }
      // CTest runs the tests of what is added too.
      if (!is_inside) {
        result_.package.links.push_back({.target = place, .origin = origin, .uses_tests = true});
      }
      if (is_inside ? result_.added.insert(place).second : !speaks_for_itself(place)) enter(place);
    }
  }

  bool speaks_for_itself(const RepoPath& folder) {
    const auto& calls = calls_in(path::join(folder, kListfile));
    return std::any_of(calls.begin(), calls.end(),
                       [](const Call& call) { return call.name == "project"; });
  }

  void include(const std::string& written, const Origin& origin) {
    auto files = places(written);
    for (auto& module : places("${CMAKE_MODULE_PATH}/" + written + ".cmake")) {
      if (tree_.has_file(module)) files.push_back(std::move(module));
    }
    for (const auto& file : files) {
      link(file, origin);
      if (tree_.has_file(file)) read(file);
    }
  }

  const FileTree& tree_;
  const RepoPath top_;
  RepoPath folder_;
  bool is_own_code_ = true;
  std::vector<RepoPath> open_;
  std::map<RepoPath, std::vector<Call>> parsed_;
  std::set<RepoPath> read_;
  std::set<RepoPath> linked_;
  // By folder, as written.
  std::map<RepoPath, std::unordered_set<std::string>> paths_seen_;
  // Of the calls so far: those that may keep the next one from running.
  int open_blocks_ = 0;
  bool may_have_returned_ = false;
  size_t files_read_ = 0;
  Allowance repeats_{kMostRepeatedWords};
  BuildVariables variables_{"${"};
  Configuration result_;
};

}  // namespace

Configuration configure(const FileTree& tree, const RepoPath& folder) {
  return Walk(tree, folder).run();
}

}  // namespace testwake::tools::cmake
