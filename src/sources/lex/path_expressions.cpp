#include "path_expressions.hpp"

#include <unordered_map>
#include <utility>

#include "path_words.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/text.hpp"

namespace testwake::sources {
namespace {

using text::is_one_of;

constexpr int kDeepestCall = 40;
constexpr size_t kLongestVariable = 256;

struct Value : SpelledPath {
  // Its first string, if it has one that is yet to be reported.
  std::optional<size_t> token;
  // Its unknown start is the working folder.
  bool from_working_folder = false;
  // A computed part was joined to it since it was last reported.
  bool has_new_hole = false;

  bool is_known() const { return !text.empty(); }
  bool is_anchored() const { return kind == Kind::FilePath || kind == Kind::ProjectPath; }
  bool only_climbs() const {
    return text::has(text, "..") && sources::only_climbs(path::join("", text));
  }
};

struct Variable {
  Value value;
  size_t token = 0;
  bool is_used = false;
};

using Values = std::vector<Value>;

// The file's own name does not matter: only a step up from it leads anywhere.
Value this_file() { return {{Kind::FilePath, "./*"}}; }
Value start_at(Kind kind) { return {{kind, "."}}; }

Value working_folder() {
  Value value = start_at(Kind::BasedPath);
  value.from_working_folder = true;
  return value;
}

Value up(Value value, size_t steps = 1) {
  for (; value.is_known() && steps > 0; --steps) value.text += "/..";
  return value;
}

// It never steps back, so its time is linear. What it cannot follow it reports in pieces.
class Evaluator {
 public:
  explicit Evaluator(const Tokens& tokens) : tokens_(tokens) {}

  FoundPaths run() && {
    while (at_ < tokens_.size()) {
      const size_t start = at_;
      const auto variable = assigned_variable();
      const Value value = expression();
      if (!variable.empty()) remember(variable, value, start);
      // It is returned, exported, or put in a list or under a key.
      const bool has_key = tokens_[start - 1].is(':') || tokens_[start - 1].is('=');
      if (variable.empty() || tokens_[start - 2].is("export"))
        lose_track(value, has_key ? tokens_[start - 2].text : variable);
      report(value);
      if (value.token && variable.empty() && value.kind == Kind::Path && !value.joined)
        found_.paths.back().is_doubtful = value.text.find_first_not_of("./*") == std::string::npos;
      if (at_ == start) ++at_;
    }
    for (const auto& [name, variable] : variables_) retire(name, variable);
    // The map has no order, and a scan must depend on the bytes alone.
    std::sort(
        found_.folders.begin(), found_.folders.end(),
        [](const auto& left, const auto& right) { return left.second.token < right.second.token; });
    return std::move(found_);
  }

 private:
  bool take(char sign) {
    if (!tokens_[at_].is(sign)) return false;
    ++at_;
    return true;
  }

  // Steps over `name =`, `name :=` or `name: Type =`.
  std::string_view assigned_variable() {
    if (!tokens_[at_].is_word()) return {};
    size_t equals = at_ + 1;
    if (tokens_[equals].is(':')) equals += tokens_[equals + 1].is_word() ? 2 : 1;
    const Token& after = tokens_[equals + 1];
    if (!tokens_[equals].is('=') || after.is('=') || after.is('>')) return {};
    size_t name = std::exchange(at_, equals + 1);
    // Go returns more than the path: `root, err := ...` and `_, file, _, _ := runtime.Caller(0)`.
    if (tokens_[at_ + 2].is("Caller") && tokens_[name - 3].is(',')) return tokens_[name - 4].text;
    if (tokens_[name - 1].is(',') && tokens_[name - 2].starts_line &&
        is_one_of(tokens_[name].text, {"err", "_"}))
      name -= 2;
    return tokens_[name].text;
  }

  void remember(std::string_view name, const Value& value, size_t token) {
    if (const auto old = variables_.empty() ? variables_.end() : variables_.find(name);
        old != variables_.end()) {
      retire(name, old->second);
      variables_.erase(old);
    }
    if ((value.is_anchored() || value.from_working_folder || value.text.starts_with("..") ||
         value.only_climbs()) &&
        value.text.size() < kLongestVariable) {
      Value kept = value;
      kept.token.reset();
      kept.has_new_hole = false;
      variables_[name] = {std::move(kept), token};
    }
  }

  // One that this file never uses is meant for others, or is a keyword argument.
  void retire(std::string_view name, const Variable& variable) {
    add_folder(variable.value, name, variable.token, variable.is_used ? name : "");
  }

  // Anything may be joined to the value from here on. `taker` names where it goes.
  void lose_track(const Value& value, std::string_view taker) {
    add_folder(value, taker, std::min(at_, tokens_.size()) - 1, "");
  }

  void add_folder(const Value& value, std::string_view taker, size_t token,
                  std::string_view variable) {
    if (!value.only_climbs() || only_compares(taker)) return;
    if (value.kind == Kind::Path && !value.joined && !suggests_folder(taker)) return;
    const Kind kind = value.from_working_folder ? Kind::ProjectPath : value.kind;
    found_.folders.push_back({variable, {{kind, value.text + "/*"}, token}});
  }

  void report(const Value& value) {
    if (value.token) found_.paths.push_back({value, *value.token});
    if (!value.has_new_hole && !value.token) return;
    if (!text::has(value.text, "*")) return;
    if (!text::has(value.text, "..") && value.kind != Kind::FilePath) return;
    const size_t token = value.token.value_or(std::min(at_, tokens_.size()) - 1);
    if (value.from_working_folder) {
      found_.paths.push_back({{Kind::ProjectPath, value.text, true}, token});
    } else if (!value.token) {
      found_.paths.push_back({value, token});
    }
  }

  Value give_up(std::string_view taker, const Value& receiver, const Values& arguments) {
    report(receiver);
    lose_track(receiver, taker);
    for (const auto& argument : arguments) {
      report(argument);
      lose_track(argument, taker);
    }
    return {};
  }

  Value append(Value left, const Value& right, std::string_view separator) {
    if (right.is_anchored()) {
      report(left);
      return right;
    }
    if (!left.is_known() && !right.is_known()) return left;
    if (!left.is_known()) {
      left.text = separator.empty() && !right.text.starts_with('/') ? "./" : ".";
    }
    left.text.append(separator).append(right.is_known() ? right.text : "*");
    left.has_new_hole = left.has_new_hole || !right.is_known() || right.has_new_hole;
    left.joined = left.joined || !separator.empty();
    if (!left.token) left.token = right.token;
    return left;
  }

  Value append_all(Values parts, std::string_view separator) {
    if (parts.empty()) return {};
    Value whole = std::move(parts.front());
    for (size_t at = 1; at < parts.size(); ++at) {
      whole = append(std::move(whole), parts[at], separator);
    }
    return whole;
  }

  Value expression() {
    Value value = term();
    while (tokens_[at_].is('/') || tokens_[at_].is('+')) {
      const std::string_view separator = tokens_[at_++].is('/') ? "/" : "";
      value = append(std::move(value), term(), separator);
    }
    return value;
  }

  Value term() {
    if (tokens_[at_].is("new") || tokens_[at_].is('&') || tokens_[at_].is('@')) ++at_;
    const Token& first = tokens_[at_];
    if (first.is_string()) return members(literal(at_++), "\"");
    if (first.is('(')) return members(call("str", {}, ""), "(");
    if (!first.is_word()) return {};
    ++at_;
    if (opens_call()) return members(call(first.text, {}, ""), "(");
    return members(named(first.text), first.text);
  }

  Value literal(size_t token) {
    const auto written = tokens_[token].text;
    if (written == "CARGO_MANIFEST_DIR") return start_at(Kind::ProjectPath);
    if (written == "user.dir") return working_folder();
    if (tokens_[token].claimed) return {};
    const auto spelled = read_spelled_path(written);
    if ((!spelled || spelled->text != written) && text::has(written, "/") &&
        !text::has(written, "{"))
      found_.file_names.push_back(token);
    if (!spelled || spelled->text.empty()) return {};
    Value value{*spelled, token};
    if (tokens_[token].starts_import) value.kind = Kind::FilePath;
    if (value.kind != Kind::BasedPath) return value;
    // `${ROOT}/data`, `#{root}/data` and `{ROOT}/data`.
    const auto start = written.substr(0, written.find_first_of("}/"));
    Value base = named(start.substr(std::min(start.find_first_not_of("$#{"), start.size())));
    return base.is_known() ? append(std::move(base), value, "/") : value;
  }

  Value named(std::string_view name) {
    if (name.starts_with("__")) {
      if (is_one_of(name, {"__file__", "__filename", "__FILE__"})) return this_file();
      if (is_one_of(name, {"__dirname", "__dir__"})) return start_at(Kind::FilePath);
    }
    const auto found = variables_.empty() ? variables_.end() : variables_.find(name);
    if (found == variables_.end()) return {};
    found->second.is_used = true;
    return found->second.value;
  }

  bool opens_call() {
    if (tokens_[at_].is('!') && tokens_[at_ + 1].is('(')) ++at_;
    return tokens_[at_].is('(');
  }

  // Follows `.name`, `::name` and calls. `owner` is the word before the next dot.
  Value members(Value value, std::string_view owner) {
    while (true) {
      const bool is_scope = tokens_[at_].is(':') && tokens_[at_ + 1].is(':');
      const size_t word = at_ + (is_scope ? 2 : 1);
      if ((!is_scope && !tokens_[at_].is('.')) || !tokens_[word].is_word()) return value;
      const auto name = tokens_[word].text;
      at_ = word + 1;
      const bool is_call = opens_call();
      value = is_call ? call(name, std::move(value), owner) : field(name, std::move(value), owner);
      owner = is_call ? "(" : name;
    }
  }

  Value field(std::string_view name, Value value, std::string_view owner) {
    if (owner == "meta" && is_one_of(name, {"url", "filename"})) return this_file();
    if (owner == "meta" && is_one_of(name, {"dirname", "dir"})) return start_at(Kind::FilePath);
    if (name == "pardir") return {{Kind::Path, "..", true}, at_ - 1};
    if (owner == "Directory" && name == "current") return working_folder();
    if (!value.is_known() || keeps_path(name)) return value;
    if (steps_up(name)) return up(std::move(value));
    const auto index = tokens_[at_ + 1].text;
    if (name != "parents" || !tokens_[at_].is('[') || index.size() != 1 || index[0] < '0' ||
        index[0] > '9') {
      return give_up(name, value, {});
    }
    at_ += 3;
    return up(std::move(value), static_cast<size_t>(index[0] - '0') + 1);
  }

  Values arguments() {
    Values values;
    ++at_;
    if (depth_ >= kDeepestCall) return values;
    ++depth_;
    while (!take(')')) {
      values.push_back(expression());
      if (!take(',') && !tokens_[at_].is(')')) break;
    }
    --depth_;
    return values;
  }

  Value call(std::string_view name, Value receiver, std::string_view owner) {
    if (tokens_[at_ + 1].is_string() && starts_shell(name)) found_.commands.push_back(at_ + 1);
    const auto count = name == "nth" ? tokens_[at_ + 1].text : "";
    // Vite resolves these from the file's folder.
    const bool is_module_glob = name == "glob" && owner == "meta";
    Values values = arguments();
    if (name == "Caller" && owner == "runtime") return this_file();
    if (count.size() == 1 && count[0] >= '0' && count[0] <= '9')
      return up(std::move(receiver), static_cast<size_t>(count[0] - '0'));
    if (is_module_glob && !values.empty()) values[0].kind = Kind::FilePath;
    if (is_one_of(name, {"format", "Sprintf"}) && values.size() > 1 &&
        values[0].kind == Kind::BasedPath && values[0].is_known() && values[1].is_known()) {
      return append(values[1], values[0], "/");
    }
    const bool is_static = !receiver.is_known() && (owner.empty() || is_path_library(owner));
    if (joins(name) ||
        (is_static && !owner.empty() && is_one_of(name, {"new", "from", "get", "of"}))) {
      if (!is_static) values.insert(values.begin(), std::move(receiver));
      Value whole = append_all(std::move(values), "/");
      whole.joined = whole.joined || whole.only_climbs();
      return whole;
    }
    if (name == "concat") return append_all(std::move(values), "");
    if (gives_working_folder(name) && values.empty()) return working_folder();
    if (receiver.is_known() || values.empty()) return convert(name, std::move(receiver), values);
    if (values.size() == 2 && is_one_of(name, {"URL", "expand_path"}) && values[1].is_anchored()) {
      return append(up(values[1], name == "URL" ? 1 : 0), values[0], "/");
    }
    Value first = std::move(values.front());
    values.erase(values.begin());
    return convert(name, std::move(first), values);
  }

  // A function of one path.
  Value convert(std::string_view name, Value value, const Values& others) {
    if (!value.is_known()) return give_up(name, value, others);
    if (steps_up(name)) return up(std::move(value));
    if (keeps_path(name) && (others.empty() || name == "expect")) {
      value.joined = value.joined || (value.only_climbs() && name != "str" && name != "expect");
      return value;
    }
    if (value.from_working_folder && name == "getProperty") return value;
    if (value.kind == Kind::ProjectPath && is_one_of(name, {"env", "var", "var_os"})) return value;
    if (value.kind == Kind::Path &&
        is_one_of(name, {"include_str", "include_bytes", "include", "require_relative"})) {
      value.kind = Kind::FilePath;
      value.joined = true;
      if (name == "require_relative" && !value.text.ends_with(".rb")) value.text += ".rb";
    }
    return give_up(name, value, others);
  }

  const Tokens& tokens_;
  size_t at_ = 0;
  int depth_ = 0;
  std::unordered_map<std::string_view, Variable> variables_;
  FoundPaths found_;
};

}  // namespace

FoundPaths find_paths(const Tokens& tokens) { return Evaluator(tokens).run(); }

}  // namespace testwake::sources
