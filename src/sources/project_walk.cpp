// Which files and mentions are read, and in what order. reaching.cpp says what a target adds.
#include "project_walk.hpp"

namespace testwake::sources {
namespace {

// A root project's files include the repository's chores, which its dependents do not load.
bool is_chore(std::string_view file) {
  const auto top = file.substr(0, file.find('/'));
  return top.starts_with('.') || text::has(top, ".config.") ||
         text::is_one_of(top, {"scripts", "script", "tools", "docs", "website", "examples", "e2e",
                               "bench", "benchmarks", "ci"});
}

bool is_script(Language language) {
  return language == Language::Shell || language == Language::Make || language == Language::Shebang;
}

size_t steps_up(std::string_view written) {
  if (written.starts_with("./")) written.remove_prefix(2);
  size_t steps = 0;
  for (; written.starts_with("../"); written.remove_prefix(3)) ++steps;
  // Steps further in could lead anywhere.
  return text::has(written, "..") ? SIZE_MAX : steps;
}

}  // namespace

size_t ProjectWalk::Key::operator()(const Key& key) const {
  const std::hash<std::string_view> hash;
  return hash(key.text) + (key.folder.empty() ? 0 : 31 * hash(key.folder)) +
         std::hash<const void*>()(key.scope) + key.variant;
}

ProjectWalk::ProjectWalk(const Surroundings& surroundings, size_t project)
    : surroundings_(surroundings),
      sources_(surroundings.sources),
      resolver_(surroundings.resolver),
      position_(project),
      project_(surroundings.workspace.projects[project]) {}

Findings ProjectWalk::run(const std::vector<const FileEntry*>& files,
                          const std::vector<LexedCommand>& commands) && {
  sort_files(files);
  for (const FileEntry* file : ordinary_) read_own(*file);
  for (const auto& command : commands) read({command.written_in, command.folder}, command.mentions);
  read_pending();

  for_tests_ = true;
  // With no tests to run, nothing of its own would show that a test file broke its build.
  const bool may_withhold = !project_.build || !project_.tests.empty();
  for (const FileEntry* file : tests_) {
    if (exported_.contains(file)) continue;
    read_own(*file);
    // Dependents may load a fixture by its name, so only its imports are withheld.
    if (is_fixture(*file) && !surroundings_.conventions[position_].covers(file->path)) continue;
    if (may_withhold && (!project_.path.empty() || !resolver_.owners_of(file->path).empty())) {
      findings_.test_only_files.emplace_back(file->path);
    }
  }
  for (const auto& [mention, source] : left_for_tests_) {
    enter_folder(source.folder);
    take(mention, source);
  }
  read_pending();
  read_shared_configuration();
  read_pending();
  return std::move(findings_);
}

void ProjectWalk::sort_files(const std::vector<const FileEntry*>& files) {
  const bool at_root = project_.path.empty();
  has_nested_ = at_root || sources_.at_or_below(project_.path).size() != files.size();
  const bool owns_only_held =
      !project_.holds.empty() &&
      std::all_of(project_.types.begin(), project_.types.end(),
                  [](const std::string& type) { return type == "go" || type == "rust"; });
  for (const FileEntry* file : files) {
    const Language language = sources_.language(*file);
    const bool unheld = at_root && resolver_.owners_of(file->path).empty();
    const bool is_manifest = !passes_mentions_on(language) && !text::has(file->path, "/");
    if (!surroundings_.ignore.empty() && surroundings_.ignore.matches(file->path)) {
      ignored_.insert(file);
    } else if (unheld && ((owns_only_held && !is_manifest) || is_script(language))) {
      continue;
    } else if (surroundings_.conventions[position_].covers(file->path) || is_fixture(*file) ||
               (unheld && (language == Language::Settings || is_chore(file->path)))) {
      tests_.push_back(file);
    } else {
      ordinary_.push_back(file);
    }
  }
}

// A compiler takes in a folder whatever its name, unless another package starts there.
bool ProjectWalk::is_fixture(const FileEntry& file) const {
  const TestConventions& conventions = surroundings_.conventions[position_];
  if (!conventions.is_among_fixtures(file.path)) return false;
  const Language language = sources_.language(file);
  if (language < Language::Go || language > Language::Ruby) return true;
  for (auto folder = path::parent(file.path); conventions.is_among_fixtures(folder);
       folder = path::parent(folder)) {
    for (const auto* manifest : {"go.mod", "Cargo.toml", "pubspec.yaml"}) {
      if (sources_.tree().has_file(path::join(folder, manifest))) return true;
    }
  }
  return false;
}

bool ProjectWalk::is_own(std::string_view place) const {
  return path::within(place, project_.path) &&
         (!has_nested_ || contains(resolver_.owners_of(place), position_));
}

bool ProjectWalk::is_own(const FileEntry& file) const {
  return path::within(file.path, project_.path) &&
         (!has_nested_ || contains(owners_of(file), position_));
}

std::span<const size_t> ProjectWalk::owners_of(const FileEntry& file) const {
  if (const auto folder = path::parent(file.path); folder != asked_folder_) {
    asked_folder_ = folder;
    asked_owners_ = resolver_.index().around(folder);
  }
  // A link or a submodule may be a project itself, and a root project holds single files.
  const bool goes_by_folder = file.kind <= FileKind::Executable && !asked_owners_.empty() &&
                              !surroundings_.workspace.projects[asked_owners_.front()].path.empty();
  return goes_by_folder ? asked_owners_ : resolver_.owners_of(file.path);
}

void ProjectWalk::read_own(const FileEntry& file) {
  const auto mentions = sources_.mentions(file);
  if (!mentions.empty()) {
    read({file.path, path::parent(file.path), Mode::Whole, true}, mentions);
  }
}

void ProjectWalk::read_pending() {
  while (!pending_.empty()) {
    const auto [file, mode] = pending_.back();
    pending_.pop_back();
    read({file->path, path::parent(file->path), mode}, sources_.mentions(*file));
  }
}

// pytest loads each conftest.py above the tests, and Vitest and Jest the nearest configuration.
void ProjectWalk::read_shared_configuration() {
  if (tests_.empty()) return;
  const auto runs_in = [&](std::string_view folder) {
    return project_.tests.empty() ||
           std::any_of(project_.tests.begin(), project_.tests.end(), [&](const Command& command) {
             return command.folder == folder ||
                    (command.membership && command.membership->run.folder == folder);
           });
  };
  const JsScope* own = resolver_.js_scopes().at(project_.path);
  const bool looks_upward = starts_js_runner_ && (own == nullptr || own->runner_files.empty());
  for (const auto folder : path::ancestors(project_.path)) {
    const auto follow_named = [&](std::string_view name, Mode mode) {
      if (const FileEntry* file = sources_.tree().find(path::join(folder, name))) {
        follow(*file, mode);
      }
    };
    // Loaders of these search upward.
    for (const auto* name : {".env", ".env.test"}) follow_named(name, Mode::Whole);
    if (contains(project_.types, "python")) follow_named("conftest.py", Mode::Whole);
    const JsScope* scope = resolver_.js_scopes().at(folder);
    if (scope == nullptr || !contains(project_.types, "node")) continue;
    if (!looks_upward && !runs_in(folder)) continue;
    for (const FileEntry* file : scope->runner_files) follow(*file, Mode::SharedConfig);
    follow_named("package.json", Mode::SharedConfig);
  }
}

void ProjectWalk::read(const Source& source, std::string_view mentions) {
  enter_folder(source.folder);
  const bool only_setup = source.mode == Mode::SharedConfig && source.file.ends_with(".json");
  for_each_mention(mentions, [&](const Mention& mention) {
    if (only_setup && mention.use != Use::Setup) return;
    if (mention.use == Use::Chore && project_.path.empty()) return;
    if (mention.use >= Use::Setup && !for_tests_) {
      left_for_tests_.emplace_back(mention, source);
    } else {
      take(mention, source);
    }
  });
}

void ProjectWalk::enter_folder(std::string_view folder) {
  if (folder_ == folder) return;
  folder_ = folder;
  scope_ = resolver_.js_scopes().around(folder);
  const auto inside = folder.substr(std::min(folder.size(), project_.path.size()));
  depth_ = static_cast<size_t>(std::count(inside.begin(), inside.end(), '/'));
}

// Most relative imports stay in the project, and can be passed over without a look at the tree.
bool ProjectWalk::leads_nowhere_new(const Mention& mention, const Source& source) const {
  if (!source.is_own || has_nested_ || !ignored_.empty()) return false;
  const bool is_plain_import =
      (mention.kind == Kind::JsImport || mention.kind == Kind::PythonImport)
          ? is_relative(mention.text)
          : mention.kind == Kind::DartImport && !text::has(mention.text, ":");
  if (!is_plain_import || steps_up(mention.text) > depth_) return false;
  return for_tests_ || tests_.empty() || !may_name_test_file(mention.text);
}

void ProjectWalk::take(const Mention& mention, const Source& source) {
  if (mention.kind == Kind::Unreadable)
    findings_.unreadable.emplace_back(source.file, mention.text);
  if (mention.kind == Kind::Runner) starts_js_runner_ = true;
  if (mention.kind >= Kind::Runner && mention.kind != Kind::Extends) return;
  const bool is_js = mention.kind == Kind::JsImport || mention.kind == Kind::Extends;
  if (is_js && scope_ != nullptr && seen_scopes_.insert(scope_).second) {
    for (const auto& [file, origin] : scope_->extended) {
      if (!is_own(file)) add_reference({file}, origin);
    }
  }
  if (leads_nowhere_new(mention, source)) return;

  const bool is_named = (is_js || mention.kind == Kind::GoImport) && !is_relative(mention.text);
  const unsigned variant = static_cast<unsigned>(mention.kind) << 8U |
                           static_cast<unsigned>(mention.use) << 1U |
                           static_cast<unsigned>(source.mode);
  const auto place = mention.kind == Kind::FolderVariable ? source.file : source.folder;
  if (!seen_.insert({mention.text, is_named ? "" : place, scope_, variant}).second) return;
  targets_.clear();
  resolver_.resolve(mention, {project_, source.folder, scope_, source.file}, targets_);
  for (const Target& target : targets_) reach(target, mention, source);
  if (targets_.empty() && !is_relative(mention.text)) note_import(mention);
}

// A lockfile may supply what no manifest of the project declares.
void ProjectWalk::note_import(const Mention& mention) {
  const bool is_js = mention.kind == Kind::JsImport || mention.kind == Kind::Extends;
  if (!is_js && mention.kind != Kind::PythonImport) return;
  const auto name =
      is_js ? js_package_name(mention.text) : mention.text.substr(0, mention.text.find('/'));
  if (text::has(name, ":") || (!is_js && is_python_builtin(name))) return;
  if (seen_imports_.emplace(mention.kind, name).second) {
    findings_.imports.push_back({is_js ? "node" : "python", std::string(name), for_tests_});
  }
}

}  // namespace testwake::sources
