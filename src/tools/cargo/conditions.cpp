#include "conditions.hpp"

#include "testwake/base/pattern.hpp"
#include "testwake/base/text.hpp"

namespace testwake::tools::cargo {
namespace {

// The line that a place lies in. Places must come in order.
class LineCursor {
 public:
  explicit LineCursor(std::string_view source) : source_(source) {}

  void move_to(size_t at) {
    if (at < end_) return;
    const size_t start = source_.rfind('\n', at) + 1;
    end_ = std::min(source_.find('\n', at), source_.size());
    comment_ = start + std::min(source_.substr(start, end_ - start).find("//"), end_ - start);
    const auto earlier = up_to(start);
    follows_test_ = earlier.ends_with("test]") || earlier.ends_with("#[cfg(test)]");
  }

  // The source before a place, without the blanks that end it.
  std::string_view up_to(size_t at) const {
    const auto before = source_.substr(0, at);
    return before.substr(0, before.find_last_not_of(" \t\r\n") + 1);
  }
  bool is_commented(size_t at) const { return comment_ < at; }
  bool follows_test() const { return follows_test_; }

 private:
  std::string_view source_;
  size_t end_ = 0;
  size_t comment_ = 0;
  bool follows_test_ = false;
};

std::string_view module_folder(std::string_view file) {
  if (text::is_one_of(path::name(file), {"lib.rs", "main.rs", "mod.rs"})) return path::parent(file);
  return file.substr(0, file.size() - path::extension(file).size());
}

}  // namespace

void Conditions::scan(std::string_view file, std::string_view source, bool is_test_target) {
  static const Pattern test(R"((?m)^\s*#\[(?:\w+::)*(?:rs)?test\b)");
  // What seems a short attribute may be text, with a real one in it. A long one is not read twice.
  constexpr size_t kLongestReadTwice = 256;
  const bool has_tests = test.found_in(source);
  if (has_tests) files_with_tests_.emplace(file);
  item_ = {source.data()};
  LineCursor line(source);
  for (size_t at = 0; (at = source.find("[cfg", at)) != std::string_view::npos; ++at) {
    line.move_to(at);
    const auto before = line.up_to(at);
    if (line.is_commented(at) || (!before.ends_with('#') && !before.ends_with("#!"))) continue;
    const bool covers_tests = is_test_target || (has_tests && before.ends_with('!')) ||
                              before.ends_with("test] #") || line.follows_test();
    std::string_view rest = source.substr(at + 1);
    const Cfg attribute = Cfg::parse(rest);
    take_attribute(file, attribute, rest, covers_tests);
    const size_t end = source.size() - rest.size();
    if (end - at > kLongestReadTwice) at = end - 1;
  }
}

void Conditions::add_gated_modules() {
  for (const auto& [module, needed] : modules_) {
    const auto below = files_with_tests_.lower_bound(module + "/");
    if (files_with_tests_.contains(module + ".rs") ||
        (below != files_with_tests_.end() && path::within(*below, module))) {
      gates.insert(needed);
    }
  }
}

const Conditions::Item& Conditions::item_after(std::string_view rest) {
  static const Pattern attributes(R"(^\]\s*(?:#\[[^\n]*\]\s*)*)");
  static const Pattern test(R"(^\]\s*(?:#\[[^\n]*\]\s*)*(?:#\[(?:(?:\w+::)*(?:rs)?test\b)"
                            R"(|cfg\(test\))|mod tests?\b))");
  static const Pattern module(R"(^\]\s*(?:#\[[^\n]*\]\s*)*(?:pub(?:\(\w+\))? )?mod (\w{1,255});)");
  if (rest.data() < item_.attributes_end) return item_;
  const auto end_of = [&](const Pattern& pattern) {
    const auto match = pattern.first(rest);
    return rest.data() + (match ? match->front().size() : 0);
  };
  const auto declared = module.first(rest);
  return item_ = {end_of(attributes), end_of(test), declared ? (*declared)[1] : ""};
}

void Conditions::take_attribute(std::string_view file, const Cfg& attribute, std::string_view rest,
                                bool covers_tests) {
  static const Pattern failure(R"(^\]\s*(?:\w+::)*compile_error!)");
  if (attribute.operands.empty()) return;
  const Cfg& condition = attribute.operands.front();
  if (attribute.name == "cfg_attr") {
    take_conditional_attribute(attribute);
  } else if (failure.found_in(rest)) {
    failures.push_back(condition);
  } else if (const auto needed = condition.needs(); needed && !needed->empty()) {
    const Item& item = item_after(rest);
    if (covers_tests || condition.mentions("test") || rest.data() < item.test_end) {
      gates.insert(*needed);
    } else if (!item.module.empty()) {
      modules_.emplace_back(path::join(module_folder(file), item.module), *needed);
    }
  }
}

void Conditions::take_conditional_attribute(const Cfg& attribute) {
  const Cfg& condition = attribute.operands.front();
  const Cfg& applied = attribute.operands.back();
  // `#![feature(...)]` needs a nightly compiler.
  if (applied.name == "feature" && !applied.operands.empty()) failures.push_back(condition);
  if (applied.name == "ignore" && condition.name == "not" && condition.operands.size() == 1) {
    if (const auto needed = condition.operands.front().needs()) gates.insert(*needed);
  }
}

}  // namespace testwake::tools::cargo
