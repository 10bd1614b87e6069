#include "completion.hpp"

#include "description.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/engine/session.hpp"

namespace testwake::cli {
namespace {

// Follows the finished words as the grammar would, and passes over what it does not know.
class Completer {
 public:
  explicit Completer(const Environment& environment) : environment_(environment) {}

  void take(const std::string& word) {
    const Parameter* option = std::exchange(awaited_, nullptr);
    const bool is_owed = option != nullptr && option->takes == Takes::One;
    if (is_owed) return take_value(*option, word);
    if (word.starts_with('-')) return take_option(word);
    const std::string longer = command_->name.empty() ? word : command_->name + ' ' + word;
    if (const auto* command = description_.find(longer)) {
      command_ = command;
    } else if (option == nullptr) {
      ++arguments_;
    } else if (option->takes == Takes::Many) {
      awaited_ = option;
    }
  }

  Offer offer(const std::string& word) const {
    if (is_for_tests_) return {.kind = "files"};
    if (awaited_ != nullptr && (awaited_->takes == Takes::One || !word.starts_with('-')))
      return values(*awaited_, word);
    if (const size_t equals = word.find('='); word.starts_with("--") && equals != word.npos) {
      const Parameter* option = option_named(word.substr(0, equals));
      Offer found = option != nullptr ? values(*option, word.substr(equals + 1)) : Offer{};
      found.lead = word.substr(0, equals + 1);
      return found;
    }
    if (word.starts_with('-')) return options();
    if (command_->has_commands) return commands();
    const auto& all = command_->arguments;
    if (arguments_ < all.size()) return values(all[arguments_], word);
    return !all.empty() && all.back().takes == Takes::Many ? values(all.back(), word) : options();
  }

 private:
  using Takes = Parameter::Takes;

  const Parameter* option_named(const std::string& name) const {
    for (const auto* known : {&command_->own_options, &description_.options}) {
      for (const auto& option : *known) {
        if (contains(option.names, name)) return &option;
      }
    }
    return nullptr;
  }

  void take_option(const std::string& word) {
    is_for_tests_ |= word == "--";
    const bool is_long = word.starts_with("--");
    const std::string name = word.substr(0, is_long ? word.find('=') : 2);
    const Parameter* option = option_named(name);
    if (option == nullptr) return;
    if (name == word) {
      if (option->takes != Takes::Nothing) awaited_ = option;
    } else if (is_long || option->takes != Takes::Nothing) {
      take_value(*option, word.substr(name.size() + (is_long ? 1 : 0)));
    } else {
      // The rest of a cluster, as in -qC.
      take_option('-' + word.substr(2));
    }
  }

  // No shell expands a word for completion, and the home folder is too common to miss.
  void take_value(const Parameter& option, const std::string& value) {
    if (!contains(option.names, "-C")) return;
    const bool is_home = value == "~" || value.starts_with("~/");
    folder_ = is_home ? environment_.get("HOME") + value.substr(1) : value;
  }

  Offer commands() const {
    Offer found{.kind = "keywords"};
    const std::string start = command_->name.empty() ? "" : command_->name + ' ';
    for (const auto& command : description_.commands) {
      if (command.name.empty() || !command.name.starts_with(start)) continue;
      const std::string word = command.name.substr(start.size());
      if (!text::has(word, " ")) found.choices.push_back({word, command.summary});
    }
    return found;
  }

  // Any command may still follow an option that stands first.
  Offer options() const {
    Offer found{.kind = "keywords"};
    for (const auto& option : command_->name.empty() ? description_.options : command_->options()) {
      for (const auto& name : option.names) found.choices.push_back({name, option.summary});
    }
    return found;
  }

  Offer values(const Parameter& parameter, const std::string& typed) const {
    const std::string& value = parameter.value;
    if (value == "DIR") return {.kind = "folders"};
    Strings words;
    if (text::is_one_of(value, {"FILE", "PATH", "REPORT", "TEST"})) {
      if (folder_ == "." || typed.starts_with('/') || typed.starts_with('~'))
        return {.kind = "files"};
      words = files_in_folder(typed);
    } else if (value == "SHELL") {
      words = shell_names();
    } else if (value == "PROJECT" || value == "NAME") {
      const std::string negation = value == "NAME" && typed.starts_with('!') ? "!" : "";
      for (const auto& name : names_of(false)) words.push_back(negation + name);
    } else if (value == "TASK") {
      words = names_of(true);
    }
    Offer found;
    for (auto& word : words) found.choices.push_back({std::move(word)});
    return found;
  }

  // Files are named from the folder of -C, which the shell knows nothing of.
  Strings files_in_folder(const std::string& typed) const {
    const std::string start = typed.substr(0, typed.rfind('/') + 1);
    const std::string folder = folder_ + '/' + start;
    Strings found;
    for (const auto& name : files::names_in(folder)) {
      if (name.starts_with('.') && !typed.starts_with(start + '.')) continue;
      found.push_back(start + name + (files::is_folder(folder + name) ? "/" : ""));
    }
    return found;
  }

  // Of tasks, or else of projects.
  Strings names_of(bool tasks) const {
    const auto folder = files::real_path(folder_);
    if (!folder || !files::is_folder(*folder)) return {};
    // Outside a workspace there is nothing to remember a scan in, and it may be of a whole disk.
    engine::Request request{.working_folder = *folder, .no_cache = true};
    if (tasks) request.tasks.clear();
    const engine::Place place = engine::find_place(request, environment_);
    if (!place.checkout.repository && !files::is_file(path::join(place.root, kRegistryFile)))
      return {};
    const engine::Session session(request, environment_);
    return tasks ? session.task_names() : session.workspace->names();
  }

  const Environment& environment_;
  const Description description_ = describe_command_line();
  const CommandUsage* command_ = &description_.commands.front();
  // The option that the next word may be a value of.
  const Parameter* awaited_ = nullptr;
  size_t arguments_ = 0;
  std::string folder_ = ".";
  bool is_for_tests_ = false;
};

}  // namespace

Offer offer_for(const Strings& words, const Environment& environment) {
  if (words.empty()) return {};
  Completer completer(environment);
  for (size_t at = 0; at + 1 < words.size(); ++at) completer.take(words[at]);
  return completer.offer(words.back());
}

}  // namespace testwake::cli
