#include "testwake/engine/secrets.hpp"

#include <deque>

#include "testwake/base/pattern.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::engine {
namespace {

constexpr std::uint64_t kLargestEnvFile = 1U << 20U;
constexpr std::uint64_t kSniffedBytes = 16U << 10U;
// Ignored folders can hold millions of files, and people keep settings near their tops.
constexpr size_t kMostNestedEntries = 2000;
constexpr size_t kMostEntriesSniffedInFolder = 100;

bool is_named_like_env_file(std::string_view file) {
  static const Pattern named(
      R"((?i)^\.env|\.env$|(?:^|[._-])(?:env|secrets?|credentials?)(?:\.\w+)?\.(?:json|ya?ml|toml|ini|sh)$)");
  return named.found_in(path::name(file));
}

// These only save time: a tool made them, and they are many.
bool is_made_by_tool(std::string_view entry) {
  const tools::ReadRules& rules = tools::read_rules();
  const auto name = path::name(entry);
  // A tool's other state may hold its settings.
  return (rules.left_out_of_inputs.has(name) && !rules.other_state.has(name)) || name == ".git" ||
         text::is_one_of(path::extension(entry), {".o", ".pyc", ".class", ".map", ".js", ".ts"});
}

class IgnoredFileSearch {
 public:
  explicit IgnoredFileSearch(fingerprint::SecretMask& mask) : mask_(mask) {}

  void run(const Session& session) {
    for (const auto& entry : session.work.ignored_entries())
      visit(path::join(session.place.checkout.top, entry));
    for (size_t visited = 0; !folders_.empty() && visited < kMostNestedEntries;) {
      const std::string folder = std::move(folders_.front());
      folders_.pop_front();
      const Strings names = files::names_in(folder);
      const bool is_small = names.size() <= kMostEntriesSniffedInFolder &&
                            std::ranges::none_of(names, [](const std::string& name) {
                              return tools::read_rules().marks_of_left_out.has(name);
                            });
      for (const auto& name : names) {
        if (!is_small && !is_named_like_env_file(name)) continue;
        visit(path::join(folder, name));
        ++visited;
      }
    }
  }

 private:
  void visit(const std::string& entry) {
    const bool is_named = is_named_like_env_file(entry);
    const auto stamp = is_named || !is_made_by_tool(entry) ? files::stamp(entry) : std::nullopt;
    if (!stamp) return;
    if (S_ISDIR(stamp->mode)) return folders_.push_back(entry);
    if (!S_ISREG(stamp->mode) || stamp->size > kLargestEnvFile) return;
    if (is_named || fingerprint::looks_like_env_file(files::read_start(entry, kSniffedBytes)))
      mask_.add_env_file(files::read(entry).value_or(""));
  }

  fingerprint::SecretMask& mask_;
  std::deque<std::string> folders_;
};

}  // namespace

fingerprint::SecretMask find_secrets(const Session& session, bool searches_ignored) {
  fingerprint::SecretMask mask;
  mask.add_environment(session.environment);
  mask.add_environment(session.withheld);
  Strings env_files = session.work.ignored_env_files();
  for (const auto& entry : session.tree().files()) {
    if (path::name(entry.path).starts_with(".env") || entry.path.ends_with(".env"))
      env_files.emplace_back(entry.path);
  }
  for (const auto& file : env_files) {
    mask.add_env_file(files::read(path::join(session.place.root, file)).value_or(""));
  }
  if (searches_ignored) IgnoredFileSearch(mask).run(session);
  return mask;
}

}  // namespace testwake::engine
