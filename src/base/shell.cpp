#include "testwake/base/shell.hpp"

#include <cctype>

namespace testwake::shell {
namespace {

class Splitter {
 public:
  explicit Splitter(std::string_view script) : script_(script), rest_(script) {}

  std::vector<std::vector<Word>> run() {
    while (!rest_.empty()) {
      if (!word_) begin_ = position();
      step(take());
      if (word_) end_ = position();
      if (word_ && *word_ != "}") after_last_word_ = rest_;
    }
    end_command();
    return std::move(commands_);
  }

  std::string_view after_last_word() const { return after_last_word_; }

 private:
  size_t position() const { return script_.size() - rest_.size(); }

  char take() {
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  void step(char letter) {
    if (letter == '\'' || letter == '"') {
      quoted(letter);
    } else if (letter == '\\' && !rest_.empty()) {
      if (const char next = take(); next != '\n') append(next);
    } else if (letter == '#' && !word_) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (letter == '>') {
      if (word_ && text::is_one_of(*word_, {"1", "2"})) word_.reset();
      end_word();
      if (rest_.starts_with('&')) take();
      redirected_ = true;
    } else if (text::has(" \t\r<", {&letter, 1})) {
      end_word();
    } else if (text::has(";&|()`\n", {&letter, 1})) {
      end_command();
    } else {
      append(letter);
    }
  }

  void quoted(char quote) {
    if (!word_) word_.emplace();
    while (!rest_.empty()) {
      const char letter = take();
      if (letter == quote) return;
      const bool escapes = quote == '"' && letter == '\\' && !rest_.empty() &&
                           text::has("\"\\$`", rest_.substr(0, 1));
      append(escapes ? take() : letter);
    }
  }

  void append(char letter) {
    if (!word_) word_.emplace();
    word_->push_back(letter);
  }

  void end_word() {
    if (!word_) return;
    if (!redirected_) words_.push_back({std::move(*word_), begin_, end_});
    redirected_ = false;
    word_.reset();
  }

  void end_command() {
    end_word();
    if (!words_.empty()) commands_.push_back(std::move(words_));
    words_.clear();
  }

  std::string_view script_;
  std::string_view rest_;
  std::string_view after_last_word_;
  std::optional<std::string> word_;
  bool redirected_ = false;
  size_t begin_ = 0;
  size_t end_ = 0;
  std::vector<Word> words_;
  std::vector<std::vector<Word>> commands_;
};

bool is_prefix(std::string_view word) {
  const size_t equals = word.find('=');
  if (equals != std::string_view::npos && equals < word.find('/')) return true;
  return word.starts_with('-') ||
         text::is_one_of(word, {"!", "{", "if", "then", "else", "elif", "while", "until", "do",
                                "env", "exec", "time", "command", "nice", "nohup", "cross-env"});
}

}  // namespace

std::string quote(std::string_view text) {
  const bool plain = std::all_of(text.begin(), text.end(), [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           text::has("_-+=@%:,./", {&letter, 1});
  });
  if (plain && !text.empty()) return std::string(text);
  return "'" + text::replace_all(text, "'", "'\\''") + "'";
}

std::vector<std::vector<Word>> located_commands(std::string_view script) {
  return Splitter(script).run();
}

std::vector<Strings> commands(std::string_view script) {
  std::vector<Strings> all;
  for (auto& command : located_commands(script)) {
    Strings& words = all.emplace_back();
    words.reserve(command.size());
    for (auto& word : command) words.push_back(std::move(word.text));
  }
  return all;
}

std::string with_words(std::string_view line, const Strings& words) {
  Splitter splitter(line);
  splitter.run();
  const auto tail = splitter.after_last_word();
  std::string whole(line.substr(0, line.size() - tail.size()));
  for (const auto& word : words) whole += ' ' + quote(word);
  return whole.append(tail);
}

Strings without_prefixes(Strings command) {
  command.erase(command.begin(), std::find_if_not(command.begin(), command.end(), is_prefix));
  return command;
}

}  // namespace testwake::shell
