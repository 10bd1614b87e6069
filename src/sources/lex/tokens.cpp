#include "tokens.hpp"

#include <array>
#include <tuple>

#include "testwake/base/text.hpp"

namespace testwake::sources {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kBatchSize = size_t{1} << 18U;
constexpr size_t kBatchOverlap = 256;
// Bounds the look ahead from each slash, which keeps a minified line linear.
constexpr size_t kLongestRegex = 1000;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr auto kWordLetters = [] {
  std::array<bool, 256> table{};
  for (size_t code = 0; code < table.size(); ++code) {
    table[code] = (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') ||
                  (code >= '0' && code <= '9') || code == '_' || code == '$' || code >= 0x80;
  }
  return table;
}();

inline bool is_word_letter(char letter) { return kWordLetters[static_cast<unsigned char>(letter)]; }

class Tokenizer {
 public:
  Tokenizer(Language language, std::string_view source, bool reads_templates)
      : language_(language),
        source_(source),
        is_js_(is_js_syntax(language)),
        has_hash_comments_(language == Language::Python || language == Language::Ruby),
        reads_templates_(reads_templates && is_js_) {}

  // False if it ended inside a template string, and so took some code for text.
  bool run(const std::function<void(Tokens&)>& take_batch) {
    while (at_ < source_.size()) {
      step();
      if (tokens_.size() < kBatchSize) continue;
      take_batch(tokens_);
      tokens_.all.erase(tokens_.all.begin(), tokens_.all.end() - kBatchOverlap);
      tokens_.comments.clear();
    }
    take_batch(tokens_);
    return !lost_in_template_ && holes_.empty();
  }

 private:
  char letter_at(size_t place) const { return place < source_.size() ? source_[place] : '\0'; }
  bool sees(std::string_view text) const { return source_.substr(at_).starts_with(text); }
  size_t find(std::string_view text, size_t from) const {
    return std::min(source_.find(text, from), source_.size());
  }

  void emit(Token::Type type, size_t from, size_t to, size_t next) {
    tokens_.all.push_back({source_.substr(from, to - from), type, starts_line_});
    starts_line_ = false;
    at_ = std::min(next, source_.size());
  }
  void sign() { emit(Token::Type::Sign, at_, at_ + 1, at_ + 1); }

  void step() {
    const char letter = source_[at_];
    if (static_cast<unsigned char>(letter) <= ' ') {
      starts_line_ = starts_line_ || letter == '\n';
      ++at_;
    } else if (is_word_letter(letter)) {
      word();
    } else if (letter == '\\') {
      at_ += sees("\\\r\n") ? 3 : 2;
    } else if (letter == '"' || letter == '\'') {
      quoted(letter);
    } else if (letter == '`' && language_ == Language::Go) {
      raw_string(at_ + 1, "`");
    } else if (letter == '`' && reads_templates_) {
      template_text(at_ + 1);
    } else if (!skip_comment() && !skip_regex() && !leave_hole()) {
      sign();
    }
  }

  void word() {
    const bool has_separators = language_ == Language::C && is_digit(source_[at_]);
    size_t end = at_;
    while (is_word_letter(letter_at(end)) || (has_separators && letter_at(end) == '\'')) ++end;
    const auto name = source_.substr(at_, end - at_);
    const char next = letter_at(end);
    const bool may_be_prefix = next == '"' || next == '\'' || next == '#';
    if (!may_be_prefix || !take_prefix(name, end)) emit(Token::Type::Word, at_, end, end);
  }

  // Letters before a quote, as in r#"..."# and f"...".
  bool take_prefix(std::string_view name, size_t end) {
    constexpr size_t kLongestDelimiter = 17;
    const auto ahead = source_.substr(end, kLongestDelimiter + 1);
    if (language_ == Language::Rust && text::is_one_of(name, {"r", "br", "cr"})) {
      const size_t hashes = ahead.find_first_not_of('#');
      if (hashes == kNowhere || ahead[hashes] != '"') return false;
      raw_string(end + hashes + 1, '"' + std::string(hashes, '#'));
    } else if (language_ == Language::C && name.ends_with('R') && ahead.front() == '"') {
      const size_t open = ahead.find('(');
      if (open == kNowhere) return false;
      raw_string(end + open + 1, ')' + std::string(ahead.substr(1, open - 1)) + '"');
    } else if (ahead.front() != '#' && !is_js_ && name.size() <= 2 &&
               name.find_first_not_of("rRbBfFuU$") == kNowhere) {
      at_ = end;
    } else {
      return false;
    }
    return true;
  }

  void raw_string(size_t from, std::string_view closer) {
    const size_t end = find(closer, from);
    emit(Token::Type::String, from, end, end + closer.size());
  }

  void quoted(char quote) {
    const char before = letter_at(at_ - 1);
    const bool is_lifetime = language_ == Language::Rust && quote == '\'' &&
                             is_word_letter(letter_at(at_ + 1)) && letter_at(at_ + 2) != '\'';
    if (is_lifetime) return sign();
    if (language_ == Language::CSharp && before == '@') return raw_string(at_ + 1, "\"");
    const bool has_triples = !is_js_ && language_ != Language::Rust && language_ != Language::C &&
                             language_ != Language::Go;
    const bool triple = has_triples && letter_at(at_ + 1) == quote && letter_at(at_ + 2) == quote;
    const auto closer = source_.substr(at_, triple ? 3 : 1);
    const bool spans_lines = triple || (language_ == Language::Rust && quote == '"');
    const bool has_escapes = language_ != Language::Dart || before != 'r';
    const size_t from = at_ + closer.size();
    for (size_t end = from; end < source_.size() && (spans_lines || source_[end] != '\n'); ++end) {
      if (source_[end] == '\\' && has_escapes) {
        ++end;
      } else if (source_[end] == quote && source_.substr(end).starts_with(closer)) {
        return emit(Token::Type::String, from, end, end + closer.size());
      }
    }
    // An apostrophe in JSX or markup.
    sign();
  }

  // A simple `${name}` stays in the string. Any other ends it, and the next piece starts with `}`.
  void template_text(size_t from) {
    for (size_t end = from; end < source_.size(); ++end) {
      if (source_[end] == '\\') {
        ++end;
      } else if (source_[end] == '`') {
        return emit(Token::Type::String, from, end, end + 1);
      } else if (source_[end] == '$' && letter_at(end + 1) == '{' &&
                 letter_at(source_.find_first_of("{}'\"`/", end + 2)) != '}') {
        holes_.push_back(0);
        return emit(Token::Type::String, from, end + 2, end + 2);
      }
    }
    lost_in_template_ = true;
    at_ = source_.size();
  }

  bool leave_hole() {
    if (holes_.empty()) return false;
    if (source_[at_] == '{') ++holes_.back();
    if (source_[at_] != '}' || holes_.back()-- > 0) return false;
    holes_.pop_back();
    template_text(at_);
    return true;
  }

  bool skip_comment() {
    if (has_hash_comments_) {
      if (source_[at_] == '#') return skip_to(find("\n", at_));
      return language_ == Language::Ruby && starts_line_ && sees("=begin") && skip_block("\n=end");
    }
    if (language_ == Language::Markup && sees("<!--")) return skip_block("-->");
    if (source_[at_] != '/') return false;
    // JSX text may hold "https://host" and "src/*.js".
    const char before = letter_at(at_ - 1);
    if (sees("//")) {
      const bool is_url = is_js_ && before == ':' && is_word_letter(letter_at(at_ + 2));
      return !is_url && skip_to(find("\n", at_));
    }
    const bool is_glob = is_js_ && letter_at(at_ + 2) != ' ' &&
                         (is_word_letter(before) || before == '*' || before == '.');
    if (!sees("/*") || is_glob) return false;
    return language_ == Language::Rust ? skip_nested_block() : skip_block("*/");
  }

  bool skip_to(size_t end) {
    if (language_ == Language::Go || sees("///")) {
      tokens_.comments.push_back(source_.substr(at_, end - at_));
    }
    at_ = end;
    return true;
  }

  bool skip_block(std::string_view closer) {
    if (contains(missing_closers_, closer)) return false;
    const size_t end = source_.find(closer, at_ + 2);
    if (end != kNowhere) return skip_to(end + closer.size());
    missing_closers_.push_back(closer);
    return false;
  }

  bool skip_nested_block() {
    size_t depth = 0;
    do {
      const bool opens = sees("/*");
      const bool closes = sees("*/");
      depth = depth + (opens ? 1 : 0) - (closes ? 1 : 0);
      at_ += opens || closes ? 2 : 1;
    } while (depth > 0 && at_ < source_.size());
    return true;
  }

  bool expects_value() const {
    const Token& last = tokens_[tokens_.size() - 1];
    if (last.is_word()) {
      return text::is_one_of(last.text, {"return", "typeof", "case", "in", "of", "yield", "else"});
    }
    if (last.is_string()) return last.text.ends_with("${");
    return !last.is(')') && !last.is(']') && !last.is('}') && !last.is('<') && !last.is('/');
  }

  bool skip_regex() {
    if (source_[at_] != '/' || !is_js_ || letter_at(at_ + 1) == '/' || !expects_value()) {
      return false;
    }
    bool in_class = false;
    const size_t limit = std::min(source_.size(), at_ + kLongestRegex);
    size_t end = at_ + 1;
    for (; end < limit && source_[end] != '\n'; ++end) {
      const char letter = source_[end];
      if (letter == '\\') ++end;
      if (letter == '[' || letter == ']') {
        in_class = letter == '[';
        // From a bracket on, the search would only repeat the last one, which found no end.
        if (end < no_regex_.end)
          std::tie(end, in_class) = std::pair(no_regex_.end - 1, no_regex_.in_class);
      }
      if (letter != '/' || in_class) continue;
      emit(Token::Type::Word, at_, end + 1, end + 1);
      return true;
    }
    no_regex_ = {end, in_class};
    return false;
  }

  Language language_;
  std::string_view source_;
  bool is_js_;
  bool has_hash_comments_;
  bool reads_templates_;

  size_t at_ = 0;
  bool starts_line_ = true;
  Tokens tokens_;
  // For each template hole that is open, the braces open inside it.
  std::vector<int> holes_;
  std::vector<std::string_view> missing_closers_;
  // Where the last search for the end of a regular expression gave up.
  struct {
    size_t end = 0;
    bool in_class = false;
  } no_regex_;
  bool lost_in_template_ = false;
};

}  // namespace

void tokenize(Language language, std::string_view source,
              const std::function<void(Tokens&)>& take_batch) {
  // After a stray backtick, as in JSX text, reading templates as code finds what was missed.
  if (!Tokenizer(language, source, true).run(take_batch)) {
    Tokenizer(language, source, false).run(take_batch);
  }
}

}  // namespace testwake::sources
