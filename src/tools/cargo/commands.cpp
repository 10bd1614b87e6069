#include "commands.hpp"

#include <fmt/format.h>

#include "batches.hpp"
#include "features.hpp"
#include "settings.hpp"
#include "testwake/base/shell.hpp"
#include "unification.hpp"

namespace testwake::tools::cargo {
namespace {

constexpr std::string_view kDefaultRun = "cargo test --no-fail-fast {members}";
constexpr std::string_view kAllFeaturesRun = "cargo test --no-fail-fast --all-features {members}";
// Each member's words name its features. The line differs from the first to be a batch of its own.
constexpr std::string_view kNamedFeaturesRun = "cargo test {members} --no-fail-fast";

// Packages that Cargo builds together.
class JointBuild {
 public:
  JointBuild(const FileTree& tree, const Crates& crates, const CrateSources& crate_sources,
             std::vector<size_t> members)
      : tree_(tree),
        crates_(crates),
        crate_sources_(crate_sources),
        members_(std::move(members)),
        root_(crates[crates.root_of(members_.front())]) {}

  void add_commands(const std::vector<Files>& files, bool is_batch,
                    std::vector<Package>& packages) {
    std::string problem;
    const bool has_nightly =
        uses_nightly(tree_, (is_batch ? root_ : crates_[members_.front()]).path);
    extras_ = choose_features(tree_, crates_, members_, files, has_nightly, problem);
    names_features_ = std::ranges::any_of(extras_, &ExtraFeatures::leaves_some_off);
    const std::vector<bool> differs = differ_under_extras();
    for (size_t at = 0; at < members_.size(); ++at) {
      const Crate& crate = crates_[members_[at]];
      Package& package = packages[members_[at]];
      keep_first(package.problem, problem);
      const auto folder = is_batch ? batch_folder(crate) : std::nullopt;
      package.test = command(crate, folder, kDefaultRun, "", {});
      if (differs[at] && (folder || !extras_[at].on.empty()))
        package.more_tests.push_back(second_run(crate, folder, extras_[at].on));
      for (const auto& gate : extras_[at].gates) package.unrun.push_back(unrun(crate, gate));
      if (folder && *folder != crate.path) use_roots_toolchain(crate, package);
    }
  }

 private:
  // By member: a crate that it is built from may differ between the two runs.
  std::vector<bool> differ_under_extras() const {
    const bool has_extras =
        std::ranges::any_of(extras_, [](const ExtraFeatures& each) { return !each.on.empty(); });
    std::vector<bool> differs(members_.size(), has_extras);
    if (!has_extras || members_.size() == 1) return differs;
    std::vector<RepoPath> folders;
    std::vector<Strings> features(members_.size(), {"default"});
    folders.reserve(members_.size());
    for (const size_t member : members_) folders.push_back(crates_[member].path);
    const CrateGraph graph(tree_, root_.path, folders);
    const std::vector<Digest> before = Unification(graph, features).digests();
    for (size_t at = 0; at < members_.size(); ++at)
      std::ranges::copy(extras_[at].on, std::back_inserter(features[at]));
    const std::vector<Digest> after = Unification(graph, features).digests();
    for (size_t at = 0; at < members_.size(); ++at) differs[at] = before[at] != after[at];
    return differs;
  }

  // A member's own settings apply only in its folder, from where `-p` still names its siblings.
  std::optional<RepoPath> batch_folder(const Crate& crate) const {
    if (&crate == &root_ || !tree_.has_folder(path::join(crate.path, ".cargo"))) return root_.path;
    if (root_.has_old_feature_flags() || !path::within(crate.path, root_.path)) return std::nullopt;
    return crate.path;
  }

  // In a workspace's own folder, `default-members` would choose what is tested.
  static std::string own_selection(const Crate& crate) {
    return crate.default_members.is_given() ? " -p " + shell::quote(crate.name()) : "";
  }

  Command command(const Crate& crate, const std::optional<RepoPath>& folder, std::string_view line,
                  const std::string& own_flags, const Strings& features) const {
    Command test{fmt::format("cargo test{}{}", own_selection(crate), own_flags), crate.path};
    if (!folder) return test;
    // Under resolver 1, `--features root/name` is an error, and a bare name means the root's.
    const bool is_bare = &crate == &root_ && root_.has_old_feature_flags();
    test.membership = {{std::string(kWorkspaceRunner), *folder, std::string(line)},
                       crate_sources_.selection_of(crate.name()) +
                           feature_flag(features, is_bare ? "" : crate.name() + "/"),
                       crate.name()};
    return test;
  }

  Command second_run(const Crate& crate, std::optional<RepoPath> folder, const Strings& on) const {
    if (!names_features_) return command(crate, folder, kAllFeaturesRun, " --all-features", {});
    // `--features name/x` would also go to a registry crate of that name.
    if (!on.empty() && crate_sources_.is_ambiguous(crate.name())) folder.reset();
    // Only its siblings' features differ, but it must not pass for the first command.
    const std::string flags = on.empty() ? " --no-fail-fast" : feature_flag(on, "");
    return command(crate, folder, kNamedFeaturesRun, flags, on);
  }

  // The workspace's run passes over a member's toolchain file, and so must its own commands.
  void use_roots_toolchain(const Crate& crate, Package& package) const {
    const auto own = toolchain_in(tree_, crate.path);
    if (!own) return;
    const auto move_to_root = [](Command& test) {
      if (!test.membership) return;
      test.line = test.membership->run.line_for({test.membership->words});
      test.folder = test.membership->run.folder;
    };
    if (package.test) move_to_root(*package.test);
    std::ranges::for_each(package.more_tests, move_to_root);
    if (own != toolchain_in(tree_, root_.path))
      package.unrun.push_back(
          {{fmt::format("cargo +{} test", *own), crate.path}, {crate.manifest.file}});
  }

  static UnrunTests unrun(const Crate& crate, const ExtraFeatures::LeftOff& gate) {
    return {
        {fmt::format("cargo{} test{}{}{}", gate.needs_nightly ? " +nightly" : "",
                     own_selection(crate), gate.excludes_defaults ? " --no-default-features" : "",
                     feature_flag({gate.name}, "")),
         crate.path},
        crate.manifest.origin(crate.manifest["features"][gate.name])};
  }

  const FileTree& tree_;
  const Crates& crates_;
  const CrateSources& crate_sources_;
  std::vector<size_t> members_;
  const Crate& root_;
  // Parallel to members_.
  std::vector<ExtraFeatures> extras_;
  // Some feature has to stay off, so `--all-features` will not do.
  bool names_features_ = false;
};

}  // namespace

std::string feature_flag(Strings features, const std::string& prefix) {
  if (features.empty()) return "";
  for (auto& feature : features) feature.insert(0, prefix);
  return " --features " + shell::quote(text::join(features, ","));
}

void add_commands(const FileTree& tree, const Crates& crates, size_t root,
                  const CrateSources& crate_sources, const std::vector<Files>& files,
                  std::vector<Package>& packages) {
  std::vector<size_t> together;
  for (const size_t at : crates.packages_of(root)) {
    if (builds_apart(tree, crates[root], crates[at].path)) {
      JointBuild(tree, crates, crate_sources, {at}).add_commands(files, false, packages);
    } else {
      together.push_back(at);
    }
  }
  if (together.empty()) return;
  JointBuild(tree, crates, crate_sources, std::move(together))
      .add_commands(files, crates.is_member(root), packages);
}

}  // namespace testwake::tools::cargo
