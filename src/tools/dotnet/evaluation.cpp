#include "evaluation.hpp"

#include <deque>
#include <set>
#include <utility>

#include "../common/discovery/build_variables.hpp"
#include "../common/discovery/links.hpp"
#include "../common/discovery/manifest.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/glob.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/model/limits.hpp"

namespace testwake::tools::dotnet {
namespace {

using formats::XmlElement;

const std::string& attribute(const XmlElement& element, std::string_view name) {
  return element.attributes[name].text();
}

// Helper libraries refer to xunit or NUnit too. These are what make a project runnable.
bool runs_tests(const std::string& package) {
  static const Pattern runner(
      R"((?i)^(?:Microsoft\.NET\.Test\.Sdk|MSTest|MSTest\.Sdk(?:/.*)?|TUnit|xunit\.v3(?:\.mtp-v\d)?|)"
      R"(xunit\.runner\.visualstudio|NUnit3TestAdapter|MSTest\.TestAdapter|Microsoft\.Testing\.Platform\.MSBuild)$)");
  return runner.found_in(package);
}

// Decides a condition that only tests the project's name.
std::optional<bool> holds_for(std::string_view condition, const std::string& name) {
  static const Pattern comparison(R"(^\s*'?\$\(MSBuildProjectName\)'?\s*([=!])=\s*'([^'$]*)'\s*$)");
  static const Pattern method(
      R"(^\s*(!?)\s*\$\(MSBuildProjectName\.(EndsWith|StartsWith|Contains)\(['`]([^'`$]*)['`]\)\)\s*$)");
  if (const auto found = comparison.first(condition)) {
    return (text::lower((*found)[2]) == text::lower(name)) == ((*found)[1] == "=");
  }
  const auto found = method.first(condition);
  if (!found) return std::nullopt;
  const auto part = (*found)[3];
  const bool fits = (*found)[2] == "EndsWith"     ? name.ends_with(part)
                    : (*found)[2] == "StartsWith" ? name.starts_with(part)
                                                  : text::has(name, part);
  return fits == (*found)[1].empty();
}

class Evaluator {
 public:
  Evaluator(const FileTree& tree, const RepoPath& file)
      : tree_(tree), file_(file), folder_(path::parent(file)) {
    const auto name = path::name(file);
    result_.package = {
        .path = folder_, .name = std::string(name.substr(0, name.rfind('.'))), .manifest = file};
    properties_.set("msbuildprojectname", {result_.package.name});
    properties_.set("msbuildprojectdirectory", {anchored(folder_)});
    properties_.set("projectdir", {anchored(folder_) + "/"});
  }

  // MSBuild settles all properties before it reads any item.
  Evaluation run() && {
    import_above("Directory.Build.props");
    import_above("Directory.Packages.props");
    import(file_, false);
    import_above("Directory.Build.targets");
    for (const auto& item : items_) read_item(item);
    result_.is_test_project &= !is_ruled_out_;
    keep_first(result_.package.problem, properties_.problem(file_));
    return std::move(result_);
  }

 private:
  struct Item {
    const XmlElement* element;
    RepoPath file;
    bool is_conditional;
  };

  void import_above(std::string_view name) {
    if (const auto file = file_above(tree_, folder_, name)) import(*file, false);
  }

  void import(const RepoPath& file, bool is_conditional) {
    if (!imported_.insert(file).second) return;
    // Each import lies in at least a <Project> and an <Import>.
    if (open_elements_ > 2 * kDeepestScript)
      return keep_first(result_.package.problem, chain_too_long(file));
    try {
      documents_.push_back(formats::read_xml(tree_.text(file).value_or(""), file));
      read(documents_.back(), file, is_conditional);
    } catch (const Error& error) {
      keep_first(result_.package.problem, error.what());
    }
  }

  void read(const XmlElement& element, const RepoPath& file, bool is_conditional,
            std::string_view group = "") {
    const std::string& condition = attribute(element, "Condition");
    const auto holds = condition.empty() ? true : holds_for(condition, result_.package.name);
    if (holds == false) return;
    is_conditional |= !holds || element.name == "Otherwise";
    if (group == "PropertyGroup") return set_property(element, file, is_conditional);
    ++open_elements_;
    if (element.name == "Import") follow_import(element, file, is_conditional);
    if (runs_tests(attribute(element, element.name == "Sdk" ? "Name" : "Sdk"))) {
      mark_as_test(file, is_conditional);
    }
    if (group == "ItemGroup" || group == "Target")
      items_.push_back({&element, file, is_conditional});
    for (const auto& child : element.children) read(child, file, is_conditional, element.name);
    --open_elements_;
  }

  // A shared file's condition mostly tells test projects from the rest, as their names do.
  void mark_as_test(const RepoPath& file, bool is_conditional) {
    static const Pattern test_name("(?i)test|spec");
    result_.is_test_project |= file == file_ || !is_conditional || test_name.found_in(file_);
  }

  void set_property(const XmlElement& property, const RepoPath& file, bool is_conditional) {
    const std::string name = text::lower(property.name);
    const std::string value = text::lower(property.text);
    if (name == "istestproject" && value != "false") mark_as_test(file, is_conditional);
    if (name == "istestproject")
      is_ruled_out_ = value == "false" && file == file_ && !is_conditional;
    const Strings values = expand(property.text, file);
    if (!is_conditional) properties_.set(name, {});
    properties_.add(name, values);
    // Rule sets, signing keys and the like.
    if (name.ends_with("file") || name.ends_with("ruleset") || name.ends_with("filepath")) {
      for (const auto& place : places(property.text, file, folder_))
        link(place, {file, property.line});
    }
  }

  void follow_import(const XmlElement& element, const RepoPath& file, bool is_conditional) {
    // `Exists(...)` is as good as no condition, for a file that is there.
    if (attribute(element, "Condition").starts_with("Exists")) is_conditional = false;
    for (const auto& place : places(attribute(element, "Project"), file, path::parent(file))) {
      link(place, {file, element.line});
      if (tree_.has_file(place)) import(place, is_conditional);
      if (!text::has(place, "*") || !imported_.insert(place).second) continue;
      const Glob glob(place, Glob::Braces::Literal);
      for (const auto* entry : tree_.under(Glob::fixed_prefix(place))) {
        const bool is_msbuild =
            text::is_one_of(path::extension(entry->path), {".props", ".targets"});
        if (is_msbuild && glob.matches(entry->path)) {
          import(RepoPath(entry->path), is_conditional);
        }
      }
    }
  }

  // An item's path starts from the project, whichever file declares it.
  void read_item(const Item& item) {
    const XmlElement& element = *item.element;
    const Origin origin{item.file, element.line};
    const std::string& written =
        attribute(element, element.name == "MSBuild" ? "Projects" : "Include");
    if (element.name.ends_with("PackageReference")) {
      if (runs_tests(written)) mark_as_test(item.file, item.is_conditional);
    } else if (element.name == "ProjectReference") {
      for (const auto& value : expand(written, item.file)) add_project_reference(value, origin);
    } else {
      for (const auto& each : {written, element["HintPath"].text, attribute(element, "HintPath"),
                               attribute(element, "SourceFiles")}) {
        for (const auto& place : places(each, item.file, folder_)) link(place, origin);
      }
    }
  }

  // A path that starts from an unknown place, such as $(SolutionDir), may start anywhere.
  void add_project_reference(const std::string& value, const Origin& origin) {
    const bool is_open = value.starts_with('*') || value.starts_with("@(");
    const std::string name(path::name(text::replace_all(value, "\\", "/")));
    const auto place =
        is_open ? (name.ends_with("proj") ? "**/" + name : "**") : locate(tree_, folder_, value);
    if (place && referenced_.insert(*place).second)
      result_.project_references.emplace_back(*place, origin);
  }

  void link(const RepoPath& place, const Origin& origin) {
    if (linked_.insert(place).second) link_outside(result_.package, tree_, place, origin);
  }

  std::vector<RepoPath> places(const std::string& written, const RepoPath& file,
                               std::string_view from) {
    std::vector<RepoPath> found;
    for (const auto& value : expand(written, file)) {
      if (auto place = locate(tree_, from, value)) found.push_back(std::move(*place));
    }
    return found;
  }

  // The entries of a list, with properties expanded.
  Strings expand(const std::string& written, const RepoPath& file) {
    static const Pattern property(R"(\$\(\w+\))");
    properties_.set("msbuildthisfiledirectory", {anchored(path::parent(file)) + "/"});
    properties_.set("msbuildthisfile", {std::string(path::name(file))});
    std::string folded = written;
    for (const auto& match : property.all(written)) {
      folded.replace(static_cast<size_t>(match[0].data() - written.data()), match[0].size(),
                     text::lower(match[0]));
    }
    Strings entries;
    for (const auto& list : properties_.expand(with_functions_called(folded, file))) {
      for (const auto entry : text::split(list, ';')) entries.emplace_back(text::trim(entry));
    }
    return entries;
  }

  // Only the functions that spell or find a path.
  std::string with_functions_called(std::string written, const RepoPath& file) const {
    static const Pattern call(R"(\$\(\[[\w.]+\]::(\w+)\(((?:[^()]|\$\(\w+\))*)\)\))");
    // Each round makes the innermost calls. Those that are left read as wildcards.
    constexpr int kDeepestCall = 16;
    for (int round = 0; round < kDeepestCall && call.found_in(written); ++round) {
      std::string made;
      const char* rest = written.data();
      for (const auto& found : call.all(written)) {
        Strings arguments;
        for (const auto each : text::split(found[2], ',')) {
          const std::string unquoted = text::replace_all(text::trim(each), "'", "");
          arguments.push_back(properties_.expand(unquoted).front());
        }
        made.append(rest, found[0].data()).append(result_of(found[1], arguments, file));
        rest = found[0].data() + found[0].size();
      }
      written = std::move(made.append(rest, std::as_const(written).data() + written.size()));
    }
    return written;
  }

  std::string result_of(std::string_view function, Strings arguments, const RepoPath& file) const {
    if (text::is_one_of(function, {"NormalizePath", "Combine", "GetFullPath"}))
      return text::join(arguments, "/");
    if (text::is_one_of(function, {"NormalizeDirectory", "EnsureTrailingSlash"}))
      return text::join(arguments, "/") + "/";
    const bool wants_file = function == "GetPathOfFileAbove";
    if (!wants_file && function != "GetDirectoryNameOfFileAbove") return "*";
    arguments.resize(2, ".");
    const auto start = locate(tree_, path::parent(file), arguments[wants_file ? 1 : 0]);
    const auto found =
        start ? file_above(tree_, *start, arguments[wants_file ? 0 : 1]) : std::nullopt;
    return found ? anchored(wants_file ? *found : path::parent(*found)) : "*";
  }

  const FileTree& tree_;
  const RepoPath file_;
  const RepoPath folder_;
  // By name in lower case.
  BuildVariables properties_{"$("};
  std::set<RepoPath> imported_;
  std::set<RepoPath> linked_;
  std::set<RepoPath> referenced_;
  // The items point into these.
  std::deque<XmlElement> documents_;
  std::vector<Item> items_;
  // Across files, since both nest on the call stack.
  size_t open_elements_ = 0;
  bool is_ruled_out_ = false;
  Evaluation result_;
};

}  // namespace

Evaluation evaluate(const FileTree& tree, const RepoPath& project_file) {
  return Evaluator(tree, project_file).run();
}

}  // namespace testwake::tools::dotnet
