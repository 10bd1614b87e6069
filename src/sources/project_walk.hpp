// One project's way through its sources: first what its dependents can reach, then its tests.
#pragma once

#include <tuple>
#include <unordered_set>

#include "resolver.hpp"
#include "test_files.hpp"

namespace testwake::sources {

struct Findings {
  std::vector<Edge> edges;
  std::vector<Reference> references;
  std::vector<Import> imports;
  std::vector<RepoPath> test_only_files;
  // The sources that it uses and that could not be read.
  // Each with the error that reading it gave.
  std::vector<std::pair<RepoPath, std::string>> unreadable;
};

struct Surroundings {
  const Workspace& workspace;
  const ScannedTree& sources;
  const Resolver& resolver;
  GlobSet ignore;
  // One for each project.
  std::vector<TestConventions> conventions;
};

// A test or build command's packed mentions.
struct LexedCommand {
  std::string mentions;
  RepoPath folder;
  RepoPath written_in;
};

class ProjectWalk {
 public:
  ProjectWalk(const Surroundings& surroundings, size_t project);

  // `files` lie in the project and in none nested in it.
  Findings run(const std::vector<const FileEntry*>& files,
               const std::vector<LexedCommand>& commands) &&;

 private:
  // A runner's configuration above the project lists every member's files without loading them.
  enum class Mode : std::uint8_t { Whole, SharedConfig };

  struct Source {
    std::string_view file;
    std::string_view folder;
    Mode mode = Mode::Whole;
    bool is_own = false;
  };

  // Mentions with the same key resolve alike.
  struct Key {
    std::string_view text;
    std::string_view folder;
    const JsScope* scope;
    unsigned variant;

    bool operator==(const Key&) const = default;
    size_t operator()(const Key& key) const;
  };

  void sort_files(const std::vector<const FileEntry*>& files);
  bool is_fixture(const FileEntry& file) const;
  bool is_own(std::string_view place) const;
  bool is_own(const FileEntry& file) const;
  std::span<const size_t> owners_of(const FileEntry& file) const;
  void read_own(const FileEntry& file);
  void read(const Source& source, std::string_view mentions);
  void read_pending();
  void read_shared_configuration();
  void enter_folder(std::string_view folder);
  bool leads_nowhere_new(const Mention& mention, const Source& source) const;
  void take(const Mention& mention, const Source& source);
  void note_import(const Mention& mention);

  void reach(const Target& target, const Mention& mention, const Source& source);
  bool reach_code(const Target& target, const Mention& mention, const Source& source);
  void reach_files(const Target& target, const Mention& mention, const Source& source);
  void reach_missing(const Target& target, const Mention& mention, const Origin& origin);
  bool needs_reference(const FileEntry& file) const;
  void follow(const FileEntry& file, Mode mode);
  void export_file(const FileEntry& file);
  void add_edges(std::span<const size_t> owners, std::string_view place, std::string_view file,
                 int line);
  void add_computed(const RepoPath& place, const Origin& origin, bool test_only);
  void add_reference(const Target& target, const Origin& origin);

  const Surroundings& surroundings_;
  const ScannedTree& sources_;
  const Resolver& resolver_;
  size_t position_;
  const Project& project_;

  std::vector<const FileEntry*> ordinary_;
  // Sorted. Each leaves for `exported_` once something else is seen to use it.
  std::vector<const FileEntry*> tests_;
  std::unordered_set<const FileEntry*> exported_;
  std::unordered_set<const FileEntry*> ignored_;
  bool has_nested_ = false;
  bool starts_js_runner_ = false;

  bool for_tests_ = false;
  std::vector<std::pair<const FileEntry*, Mode>> pending_;
  std::set<std::pair<const FileEntry*, Mode>> followed_;
  std::set<std::tuple<RepoPath, Target::Type, Mode, Use, bool>> visited_;
  std::vector<std::pair<Mention, Source>> left_for_tests_;
  std::unordered_set<Key, Key> seen_;
  std::unordered_set<const JsScope*> seen_scopes_;
  std::set<std::pair<Kind, std::string_view>> seen_imports_;
  std::unordered_set<size_t> seen_edges_;
  std::unordered_set<std::string> seen_references_;
  std::set<std::pair<RepoPath, bool>> seen_computed_;

  // Of the file that owners_of() was last asked about. Files come folder by folder.
  mutable std::optional<std::string_view> asked_folder_;
  mutable std::span<const size_t> asked_owners_;

  std::optional<std::string_view> folder_;
  const JsScope* scope_ = nullptr;
  size_t depth_ = 0;
  Targets targets_;
  Findings findings_;
};

}  // namespace testwake::sources
