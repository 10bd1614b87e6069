#include "cmake_build.hpp"

#include "testwake/base/files.hpp"
#include "testwake/base/path.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/process/capture.hpp"

namespace testwake::tools::cmake {
namespace {

struct Rule {
  Strings outputs;
  Strings inputs;
};

std::string content_of(const std::string& folder, std::string_view name) {
  return files::read(path::join(folder, name)).value_or("");
}

// A compiler writes an included file's path as it was put together, and symlinks may be on it.
std::string resolved(const std::string& folder, std::string_view name) {
  std::string lexical = path::join(folder, name);
  if (!text::has(name, "/../")) return lexical;
  const std::string written = (name.starts_with('/') ? "" : folder + '/') + std::string(name);
  const auto real = files::real_path(written);
  return !real || real == files::real_path(lexical) ? lexical : *real;
}

bool shows_coverage(std::string_view flags) {
  static const Pattern flag(R"([ =]-(?:-?coverage\b|fprofile-arcs|fprofile-instr-generate))");
  return flag.found_in(flags);
}

// `OUTPUTS: INPUTS`, where `escape` keeps the next character from ending a name.
Rule rule_in(std::string_view line, char escape) {
  Rule rule;
  Strings* side = &rule.outputs;
  std::string word;
  for (size_t at = 0; at <= line.size(); ++at) {
    const char here = at < line.size() ? line[at] : ' ';
    const char next = at + 1 < line.size() ? line[at + 1] : ' ';
    const bool divides = here == ':' && next == ' ' && side == &rule.outputs;
    if ((here == escape && text::has(" #:", {&next, 1})) || (here == '$' && next == '$')) {
      word += next;
      ++at;
    } else if (here != ' ' && !divides) {
      word += here;
    } else if (!word.empty()) {
      side->push_back(std::exchange(word, {}));
    }
    if (divides) side = &rule.inputs;
  }
  return side == &rule.inputs ? rule : Rule{};
}

Rule make_rule_in(std::string_view line) {
  if (line.starts_with('\t') || line.starts_with('#')) return {};
  return rule_in(text::replace_all(line, "$(EQUALS)", "="), '\\');
}

std::string unfolded(const std::string& folder, std::string_view name) {
  return text::replace_all(content_of(folder, name), "\\\n", " ");
}

// The quoted values of `set(NAME ...)`.
Strings values_of(std::string_view variable, std::string_view script) {
  static const Pattern quoted(R"re("((?:[^"\\]|\\.)*)")re");
  static const Pattern escape(R"(\\(.))");
  const size_t start = script.find("set(" + std::string(variable) + '\n');
  if (start == std::string_view::npos) return {};
  Strings values;
  for (const auto& match : quoted.all(script.substr(start, script.find("\n  )", start) - start)))
    values.push_back(escape.replace(std::string(match[1]), "\\1"));
  return values;
}

class BuildReader {
 public:
  explicit BuildReader(Build& build) : build_(build) {}

  // False if the files do not tell enough.
  bool read_ninja(const std::string& program, const Environment& environment) {
    const std::string manifest = content_of(build_.folder, "build.ninja");
    build_.measures_coverage = shows_coverage(manifest);
    // With modules, a part of the graph is in files that are made during the build.
    if (text::has(manifest, "\n  dyndep = ")) return false;
    Strings outputs;
    for (const auto line : text::lines(manifest)) {
      if (const auto statement = after("build ", line)) {
        outputs = add_ninja_rule(*statement);
      } else if (const auto depfile = after("  depfile = ", line)) {
        for (const auto& name : rule_in(std::string(*depfile) + ':', '$').outputs) {
          for (const auto& output : outputs) add_depfile(output, name, build_.folder);
        }
      }
    }
    build_.configuration = step("build.ninja").inputs;
    build_.steps.erase(path::join(build_.folder, "build.ninja"));
    const auto log = process::capture({program, "-t", "deps"}, build_.folder, environment);
    add_ninja_log(log.out);
    return log.code == 0;
  }

  bool read_makefiles() {
    const std::string targets = content_of(build_.folder, "CMakeFiles/TargetDirectories.txt");
    for (const auto target : text::split(targets, '\n')) add_target(std::string(target));
    const std::string order = unfolded(build_.folder, "CMakeFiles/Makefile2");
    for (const auto line : text::lines(order)) {
      const Rule rule = make_rule_in(line);
      if (rule.outputs.empty() || !rule.outputs.front().ends_with(".dir/all")) continue;
      Build::Step& start = step(path::join(rule.outputs.front(), "../start"));
      for (const auto& earlier : rule.inputs) {
        for (const auto* name : {"/../start", "/../build"})
          start.inputs.push_back(path::join(build_.folder, earlier + name));
      }
    }
    const std::string made_from = content_of(build_.folder, "CMakeFiles/Makefile.cmake");
    for (const auto& file : values_of("CMAKE_MAKEFILE_DEPENDS", made_from))
      build_.configuration.push_back(path::join(build_.folder, file));
    return !order.empty() && !build_.configuration.empty();
  }

 private:
  static std::optional<std::string_view> after(std::string_view start, std::string_view line) {
    return line.starts_with(start) ? std::optional(line.substr(start.size())) : std::nullopt;
  }

  Build::Step& step(std::string_view output) {
    return build_.steps[path::join(build_.folder, output)];
  }

  Strings add_ninja_rule(std::string_view statement) {
    Rule rule = rule_in(text::replace_all(statement, "${cmake_ninja_workdir}", ""), '$');
    for (auto* names : {&rule.outputs, &rule.inputs})
      std::erase_if(*names, [](const std::string& name) { return name.starts_with('|'); });
    if (rule.inputs.empty()) return {};
    for (const auto& output : rule.outputs) {
      Build::Step& made = step(output);
      made.makes_file = rule.inputs.front() != "phony";
      for (size_t at = 1; at < rule.inputs.size(); ++at)
        made.inputs.push_back(resolved(build_.folder, rule.inputs[at]));
    }
    return rule.outputs;
  }

  void add_ninja_log(std::string_view log) {
    Build::Step* current = nullptr;
    for (const auto line : text::lines(log)) {
      if (const auto file = after("    ", line); file && current != nullptr) {
        current->inputs.push_back(resolved(build_.folder, *file));
      } else if (const size_t end = line.rfind(": #deps "); end != std::string_view::npos) {
        current = &step(line.substr(0, end));
        current->has_includes = line.ends_with("(VALID)");
      }
    }
  }

  void add_depfile(std::string_view output, std::string_view depfile, const std::string& base) {
    const std::string rules = unfolded(build_.folder, depfile);
    Build::Step& made = step(output);
    for (const auto line : text::lines(rules)) {
      for (const auto& file : make_rule_in(line).inputs) {
        made.inputs.push_back(resolved(base, file));
        made.has_includes = true;
      }
    }
  }

  void add_target(const std::string& target) {
    build_.measures_coverage |= shows_coverage(content_of(target, "flags.make"));
    const std::string rules = unfolded(target, "build.make") + unfolded(target, "depend.make");
    Strings outputs;
    for (const auto line : text::lines(rules)) {
      if (line.starts_with('\t')) {
        for (const auto& output : outputs) step(output).makes_file = true;
        continue;
      }
      const Rule rule = make_rule_in(line);
      // Those that are forced only show what the preprocessor or the compiler makes of a source.
      const bool is_special = contains(rule.outputs, ".PHONY") || contains(rule.outputs, "%") ||
                              contains(rule.inputs, "cmake_force");
      outputs = is_special ? Strings{} : rule.outputs;
      for (const auto& output : outputs) {
        Strings& inputs = step(output).inputs;
        inputs.push_back(path::join(target, "start"));
        for (const auto& file : rule.inputs) inputs.push_back(resolved(build_.folder, file));
      }
    }
    // Each has a source, an output, a format and a depfile.
    constexpr size_t kFields = 4;
    const Strings depfiles =
        values_of("CMAKE_DEPENDS_DEPENDENCY_FILES", content_of(target, "DependInfo.cmake"));
    for (size_t at = 0; at + kFields <= depfiles.size(); at += kFields)
      add_depfile(depfiles[at + 1], depfiles[at + 3], path::join(target, "../.."));
  }

  Build& build_;
};

}  // namespace

Build read_build(const std::string& inside, const Environment& environment) {
  const std::string below = path::any_file_in(inside);
  for (const auto above : path::ancestors(below)) {
    const auto cache = files::read(path::join(above, "CMakeCache.txt"));
    if (!cache) continue;
    const auto setting = [&](const std::string& name) {
      const auto match = Pattern("(?m)^" + name + ":\\w+=(.*)$").first(*cache);
      return match ? std::string((*match)[1]) : "";
    };
    Build build{setting("CMAKE_CACHEFILE_DIR")};
    if (files::real_path(build.folder) != files::real_path(std::string(above))) return {};
    BuildReader reader(build);
    const std::string generator = setting("CMAKE_GENERATOR");
    const bool is_known = generator == "Ninja"
                              ? reader.read_ninja(setting("CMAKE_MAKE_PROGRAM"), environment)
                              : generator == "Unix Makefiles" && reader.read_makefiles();
    if (!is_known) build.steps.clear();
    build.measures_coverage |=
        shows_coverage(" " + setting("CMAKE_C_FLAGS") + " " + setting("CMAKE_CXX_FLAGS"));
    return build;
  }
  return {};
}

}  // namespace testwake::tools::cmake
