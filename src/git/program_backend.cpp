#include <fmt/format.h>

#include <map>
#include <utility>

#include "backend.hpp"
#include "testwake/base/error.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::git {
namespace {

process::Captured run_git(const Location& location, Environment environment, Strings arguments) {
  environment.set("GIT_OPTIONAL_LOCKS", "0");
  environment.set("GIT_TERMINAL_PROMPT", "0");
  arguments.insert(arguments.begin(), "git");
  return process::capture(arguments, location.top, environment);
}

[[noreturn]] void fail(const process::Captured& answer) {
  throw Error(fmt::format("git says: {}", text::trim(answer.err)));
}

Digest parse_id(std::string_view hex) {
  const auto id = Digest::from_hex(text::trim(hex));
  if (!id) throw Error(fmt::format("git gave '{:.80}' for an object id", hex));
  return *id;
}

FileKind parse_mode(std::string_view octal) {
  return kind_of_git_mode(std::strtoul(std::string(octal).c_str(), nullptr, 8));
}

// A commit's records are "MODE TYPE ID\tPATH". The index's are "TAG MODE ID STAGE\tPATH", where the
// tag S means skip-worktree.
Listing listing_of(std::string_view records, bool is_index) {
  ListingBuilder files;
  files.reserve(std::count(records.begin(), records.end(), '\0'));
  while (!records.empty()) {
    const auto take = [&](char end) {
      const size_t size = records.find(end);
      if (size == std::string_view::npos) throw Error("git listed a file in an unknown form");
      return std::exchange(records, records.substr(size + 1)).substr(0, size);
    };
    const auto first = take(' ');
    const auto second = take(' ');
    const auto rest = take('\t');
    files.add({take('\0'), parse_id(rest.substr(0, rest.find(' '))),
               parse_mode(is_index ? second : first), first == "S"});
  }
  return std::move(files).finish();
}

class ProgramBackend final : public Backend {
 public:
  ProgramBackend(Location location, Environment environment)
      : location_(std::move(location)), environment_(std::move(environment)) {
    // Unlike `git config`, this fails where git refuses the repository.
    ask({"rev-parse", "--git-dir"});
    const std::string listed = ask({"config", "--list", "-z"});
    for (const auto entry : text::split(listed, '\0')) {
      const size_t end = entry.find('\n');
      settings_[std::string(entry.substr(0, end))] =
          end == std::string_view::npos ? "true" : entry.substr(end + 1);
    }
  }

  std::optional<std::string> setting(const std::string& name) override {
    // The middle part, such as a branch's name, keeps its case.
    const size_t first = name.find('.');
    const size_t last = name.rfind('.');
    const auto found =
        settings_.find(text::lower(name).replace(first, last - first, name, first, last - first));
    return found == settings_.end() ? std::nullopt : std::optional(found->second);
  }

  Strings remotes() override {
    Strings names;
    for (const auto& [name, value] : settings_) {
      if (auto remote = remote_set_by(name)) names.push_back(std::move(*remote));
    }
    return names;
  }

  std::optional<std::string> symbolic_target(const std::string& ref) override {
    const auto answer = run_git(location_, environment_, {"symbolic-ref", "--quiet", ref});
    return answer.code == 0 ? std::optional<std::string>(text::trim(answer.out)) : std::nullopt;
  }

  std::optional<Digest> commit_of(const std::string& revision) override {
    if (revision.starts_with('-')) return std::nullopt;
    return id_or_none({"rev-parse", "--verify", "--quiet", revision + "^{commit}"});
  }

  std::optional<Digest> merge_base(const Digest& one, const Digest& other) override {
    return id_or_none({"merge-base", one.hex(), other.hex()});
  }

  Commit commit(const Digest& id) override {
    const std::string shown = ask({"rev-list", "-1", "--format=%P%x00%s", id.hex()});
    const auto line = std::string_view(shown).substr(shown.find('\n') + 1);
    const size_t end = line.find('\0');
    const auto parents = text::words(line.substr(0, end));
    return {id, parents.empty() ? std::nullopt : std::optional(parse_id(parents.front())),
            std::string(text::trim(line.substr(end + 1)))};
  }

  Listing files_of(const Digest& commit) override {
    return listing_of(ask({"ls-tree", "-r", "-z", "--full-tree", commit.hex()}), false);
  }

  Listing index() override { return index_by_program(location_, environment_); }

  std::string blob(const Digest& id) override { return ask({"cat-file", "blob", id.hex()}); }

 private:
  std::string ask(Strings arguments) const {
    return ask_git(location_, environment_, std::move(arguments));
  }

  std::optional<Digest> id_or_none(Strings arguments) const {
    const auto answer = run_git(location_, environment_, std::move(arguments));
    if (answer.code == 1) return std::nullopt;
    if (answer.code != 0) fail(answer);
    return parse_id(answer.out);
  }

  Location location_;
  Environment environment_;
  std::map<std::string, std::string> settings_;
};

}  // namespace

std::string ask_git(const Location& location, const Environment& environment, Strings arguments) {
  auto answer = run_git(location, environment, std::move(arguments));
  if (answer.code != 0) fail(answer);
  return std::move(answer.out);
}

Listing index_by_program(const Location& location, const Environment& environment) {
  // No file's state is asked for, so no monitor need start.
  return listing_of(
      ask_git(location, environment, {"-c", "core.fsmonitor=", "ls-files", "-z", "--stage", "-t"}),
      true);
}

std::unique_ptr<Backend> open_with_program(const Location& location,
                                           const Environment& environment) {
  return std::make_unique<ProgramBackend>(location, environment);
}

}  // namespace testwake::git
