#include "lockfile.hpp"

#include <fmt/format.h>

#include "../common/lockfiles/readers.hpp"
#include "parts.hpp"
#include "requires.hpp"
#include "testwake/base/error.hpp"

namespace testwake::tools::ruby {
namespace {

class LockfileParser {
 public:
  LockedBundle run(std::string_view content) && {
    for (auto line : text::lines(content)) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (!text::trim(line).empty()) read(line);
    }
    return std::move(bundle_);
  }

 private:
  void read(std::string_view line) {
    const size_t indent = line.find_first_not_of(' ');
    const std::string name(line.substr(indent, line.find_first_of(" !", indent) - indent));
    const std::string whole = std::string(line) + '\n';
    if (indent == 0) {
      section_ = line;
      source_.clear();
      gem_ = nullptr;
    }
    if (text::is_one_of(section_, {"PLATFORMS", "RUBY VERSION", "BUNDLED WITH"})) {
      bundle_.settings += whole;
    } else if (text::is_one_of(section_, {"GEM", "GIT", "PATH"})) {
      read_source_line(indent, name, whole);
    } else if (section_ == "DEPENDENCIES") {
      if (indent > 0) bundle_.wanted.emplace(name, whole);
    } else if (section_ == "CHECKSUMS") {
      const auto gem = bundle_.gems.find(name);
      (gem == bundle_.gems.end() ? bundle_.settings : gem->second.content) += whole;
    } else {
      throw Error(fmt::format("the section '{:.40}' is unknown", section_));
    }
  }

  void read_source_line(size_t indent, const std::string& name, const std::string& line) {
    constexpr size_t kGem = 4;
    constexpr size_t kDependency = 6;
    if (indent < kGem && gem_ == nullptr) {
      source_ += line;
      expect_plausible(source_);
    } else if (indent == kGem) {
      gem_ = &bundle_.gems[name];
      gem_->content += source_ + line;
      gem_->is_local = section_ == "PATH";
    } else if (indent == kDependency && gem_ != nullptr) {
      gem_->content += line;
      gem_->dependencies.push_back(name);
    } else {
      throw Error(fmt::format("the line '{:.40}' is unknown", text::trim(line)));
    }
  }

  LockedBundle bundle_;
  std::string section_;
  std::string source_;
  LockedGem* gem_ = nullptr;
};

// Runners load their plug-ins from the whole bundle.
bool is_loaded_by_runners(std::string_view gem) {
  return gem.starts_with("minitest") || gem.starts_with("rspec") || gem.starts_with("test-unit") ||
         gem == "rake";
}

void link_required(Lock& lock, const LockedBundle& bundle, const FileTree& tree) {
  GemsByFeature by_feature;
  for (const auto& [name, gem] : bundle.gems) by_feature.add(name);
  std::vector<RepoPath> folders;
  for (const auto& [folder, member] : lock.members) folders.push_back(folder);
  const auto required = required_in(tree, folders);
  for (size_t at = 0; at < folders.size(); ++at) {
    const Member& member = lock.members.at(folders[at]);
    for (const auto& [feature, test_only] : required[at]) {
      for (const auto& gem : by_feature.find(feature.text))
        lock.link(test_only ? member.development : member.exported, lock.at(gem));
    }
  }
}

}  // namespace

LockedBundle parse_lockfile(std::string_view content) { return LockfileParser().run(content); }

Lock read_gemfile_lock(const Source& source) {
  const LockedBundle bundle = parse_lockfile(source.content);
  Lock lock;
  lock.add_common(bundle.settings);
  for (const auto& [name, gem] : bundle.gems) lock.index(name, lock.add(gem.content));
  for (const auto& [name, gem] : bundle.gems) {
    // Bundler lists neither itself nor the gems of other platforms.
    for (const auto& other : gem.dependencies) {
      if (const auto entry = lock.find(other)) lock.link(lock.at(name), *entry);
    }
    if (is_loaded_by_runners(name)) lock.link(Lock::kCommon, lock.at(name));
  }
  std::set<std::string_view> members;
  for (const auto& [folder, package] : source.packages) {
    const auto gem = bundle.gems.find(package->name);
    if (gem == bundle.gems.end() || !gem->second.is_local) continue;
    lock.add_member(package->path, lock.at(gem->first));
    members.insert(gem->first);
  }
  if (members.size() < 2) throw Error("it has fewer than two gems of this repository");
  for (const auto& [name, line] : bundle.wanted) {
    lock.add_common(line);
    // The file does not say for which member the Gemfile names a gem.
    if (const auto entry = lock.find(name); entry && !members.contains(name))
      lock.link(Lock::kCommon, *entry);
  }
  link_required(lock, bundle, source.tree);
  return lock;
}

}  // namespace testwake::tools::ruby
