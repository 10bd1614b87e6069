// Divides a command that the repository itself gives, as in a Makefile, among Python packages.
#include "../common/discovery/territories.hpp"
#include "division.hpp"
#include "pytest_call.hpp"
#include "root_run.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"

namespace testwake::tools::python {
namespace {

class Split {
 public:
  Split(const FileTree& tree, const Command& command, std::vector<Package>& packages)
      : tree_(tree), command_(command), packages_(packages) {
    for (size_t at = 0; at < packages.size(); ++at) {
      const Package& package = packages[at];
      if (package.type != "python" || !package.is_project) continue;
      if (!path::within(command.folder, package.path)) {
        if (path::within(package.path, command.folder)) members_.push_back(at);
      } else if (!owner_ || package.path.size() > packages[*owner_].path.size()) {
        owner_ = at;
      }
    }
  }

  std::optional<RunParts> run() && {
    static const Pattern unittest(R"((?:^| )(?:-m unittest|(?:\./)?manage\.py test)(?: |$))");
    static const Pattern expanded(R"([$`<>~{])");
    const auto commands = shell::commands(command_.line);
    if (commands.size() != 1) return std::nullopt;
    const auto call = PytestCall::read(commands.front());
    if (!call && !unittest.found_in(command_.line)) return std::nullopt;
    if (expanded.found_in(command_.line)) return std::nullopt;
    if (members_.empty() && !text::has(command_.line, "..")) return whole_for(owner_);
    return call ? divide(*call) : std::nullopt;
  }

 private:
  std::optional<RunParts> whole_for(std::optional<size_t> package) const {
    if (!package) return std::nullopt;
    return RunParts{{*package, {command_}}};
  }

  // pytest fails for a path that is not there.
  bool is_there(const std::string& written) const {
    const RepoPath place = path::join(command_.folder, written);
    if (!path::within(place, command_.folder) || written.starts_with('/')) return false;
    if (tree_.has_file(place) || tree_.has_folder(place) || place.empty()) return true;
    const Glob glob(place, Glob::Braces::Literal);
    const Glob below(place + "/**", Glob::Braces::Literal);
    return !text::has(place, "**") &&
           std::ranges::any_of(tree_.under(command_.folder), [&](const FileEntry* file) {
             return glob.matches(file->path) || below.matches(file->path);
           });
  }

  // pytest looks for its settings from the paths that it is given, and takes no conftest.py from
  // above the place where it finds them. So a part must find the same ones as the whole.
  bool keeps_settings(const Distribution& root, const RepoPath& member) const {
    const RepoPath inside = path::any_file_in(member);
    for (const auto folder : path::ancestors(inside)) {
      if (folder == root.path && root.configures_pytest) return true;
      if (Distribution::read(tree_, RepoPath(folder)).configures_pytest) return false;
      const bool has_conftest = tree_.has_file(path::join(folder, "conftest.py"));
      if (!root.configures_pytest && folder != member && has_conftest) return false;
    }
    return true;
  }

  std::optional<RunParts> divide(const PytestCall& call) {
    const Distribution root = Distribution::read(tree_, command_.folder);
    Strings options = root.test_options;
    options.insert(options.end(), call.options.begin(), call.options.end());
    const auto is_there = [this](const std::string& written) { return this->is_there(written); };
    if (!root.problem.empty() || !collects_by_settings(options) ||
        !std::ranges::all_of(call.paths, is_there)) {
      return std::nullopt;
    }
    std::vector<RepoPath> folders;
    folders.reserve(members_.size());
    for (const size_t at : members_) folders.push_back(packages_[at].path);
    const Division division = Division::of(
        tree_, root, call.paths.empty() ? root.test_paths : call.paths, options, folders);
    std::map<size_t, const Strings*> reached;
    for (size_t at = 0; at < members_.size(); ++at) {
      if (!division.words[at].empty()) reached[members_[at]] = &division.words[at];
    }
    if (!division.words.back().empty()) {
      if (!owner_) return std::nullopt;
      reached[*owner_] = &division.words.back();
    }
    if (const auto only = sole_package(call)) return whole_for(only);
    if (reached.empty() || division.is_in_doubt || division.modules_clash) return std::nullopt;
    if (reached.size() == 1 && owner_ && reached.contains(*owner_)) return whole_for(owner_);
    if (call.measures_coverage()) return std::nullopt;
    for (const auto& [at, words] : reached) {
      if (at != owner_ && !keeps_settings(root, packages_[at].path)) return std::nullopt;
    }

    Strings words = call.program;
    words.insert(words.end(), call.options.begin(), call.options.end());
    const Batch batch{"pytest", command_.folder, line_of(words) + " {members}"};
    const auto references =
        root_files(tree_, {.path = command_.folder, .manifest = root.marker}, packages_);
    RunParts parts;
    for (const auto& [at, own] : reached) {
      Package& package = packages_[at];
      parts[at] = {narrowed_command(batch, package.path, *own)};
      if (at != owner_)
        package.references.insert(package.references.end(), references.begin(), references.end());
    }
    return parts;
  }

  // The member that holds every path of the call, if it has no other inside it.
  std::optional<size_t> sole_package(const PytestCall& call) const {
    if (call.paths.empty()) return std::nullopt;
    for (const size_t at : members_) {
      const RepoPath& folder = packages_[at].path;
      const auto is_inside = [&](const std::string& written) {
        return path::within(path::join(command_.folder, written), folder);
      };
      const auto is_nested = [&](size_t other) {
        return other != at && path::within(packages_[other].path, folder);
      };
      if (std::ranges::all_of(call.paths, is_inside) && std::ranges::none_of(members_, is_nested))
        return at;
    }
    return std::nullopt;
  }

  const FileTree& tree_;
  const Command& command_;
  std::vector<Package>& packages_;
  // The innermost package around the command's folder, and those below that folder.
  std::optional<size_t> owner_;
  std::vector<size_t> members_;
};

}  // namespace

std::optional<RunParts> split_run(const FileTree& tree, const Command& command,
                                  std::vector<Package>& packages) {
  return Split(tree, command, packages).run();
}

}  // namespace testwake::tools::python
