// Keeps Gradle's up-to-date check and build cache from answering in a test's place.
#include "parts.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/files.hpp"
#include "testwake/base/pattern.hpp"
#include "testwake/base/shell.hpp"
#include "testwake/formats/spellings.hpp"

namespace testwake::tools::gradle {
namespace {

// Unlike --rerun-tasks, this leaves compiling incremental. It also gives `check` to a project
// whose plugins do not, and makes `check` reach a `test` task that the project defines itself,
// unless that is only another name for `check`.
constexpr std::string_view kInitScript = R"(import org.gradle.api.specs.Specs

def leadsTo = { start, goal ->
  def seen = [start] as Set
  def pending = [start]
  while (pending) {
    def next = pending.pop()
    if (next == goal) return true
    if (next.project != start.project || (next != start && next.actions)) continue
    pending.addAll(next.taskDependencies.getDependencies(next).findAll { seen.add(it) })
  }
  false
}

gradle.beforeProject { project ->
  def forEach = project.tasks.respondsTo('configureEach') ? 'configureEach' : 'all'
  project.tasks."$forEach" { task ->
    def runsProgram = task instanceof AbstractExecTask || task instanceof JavaExec
    if (task instanceof AbstractTestTask || (runsProgram && task.name =~ /^test|Test/)) {
      task.outputs.upToDateWhen(Specs.satisfyNone())
      task.outputs.doNotCacheIf('testwake asked for a run', Specs.satisfyAll())
    }
    if (task.name == 'check') task.dependsOn({
      def test = project.tasks.findByName('test')
      test && (test instanceof AbstractTestTask || !leadsTo(test, task)) ? [test] : []
    })
  }
  project.tasks.addRule('check: stands in for a missing check task') { name ->
    if (name == 'check' && project.state.executed) {
      def tests = project.tasks.matching { it instanceof AbstractTestTask }
      project.task('check').dependsOn(tests)
    }
  }
}
)";

std::string options_for_rerun(const ScratchPaths& scratch) {
  const std::string file = scratch("testwake.init.gradle");
  try {
    if (file.empty()) throw Error("no folder for an init script");
    files::write_atomically(file, kInitScript);
    return " --init-script " + shell::quote(file);
  } catch (const Error&) {
    return " --rerun-tasks";
  }
}

bool has_gradle(const FileTree& tree) {
  const auto files = tree.files();
  return std::any_of(files.begin(), files.end(),
                     [](const FileEntry& file) { return formats::is_gradle_script(file.path); });
}

void rerun_tests(process::ShellRun& run, const ScratchPaths& scratch) {
  if (!gradle_words(run.line).empty()) return add_options(options_for_rerun(scratch), run.line);
  // A script may start Gradle. With an empty history, no task is up to date.
  std::string options = run.environment.get("GRADLE_OPTS") + " -Dorg.gradle.caching=false";
  if (const std::string history = scratch("gradle"); !history.empty()) {
    options += " " + shell::quote("-Dorg.gradle.projectcachedir=" + history);
  }
  run.environment.set("GRADLE_OPTS", std::string(text::trim(options)));
}

std::string why_untraceable(const std::string& line) {
  if (!text::has(line, "gradle")) return "";
  const auto is_gradle = [](const std::string& word) {
    return text::is_one_of(path::name(word), {"gradle", "gradlew"});
  };
  for (const auto& words : shell::commands(line)) {
    if (std::any_of(words.begin(), words.end(), is_gradle)) return "Gradle works through a daemon";
  }
  return "";
}

}  // namespace

std::vector<size_t> gradle_words(std::string_view line) {
  static const Pattern call(
      R"re((?:^|[;&|(\n])\s*(?:(?:\w+=\S*|env|exec|time|sh|bash)\s+)*(?:[^\s;&|'"]*/)?gradlew?(\s|$)|'[^']*'|"[^"]*")re");
  std::vector<size_t> ends;
  for (const auto& match : call.all(line)) {
    if (match[1].data() != nullptr)
      ends.push_back(static_cast<size_t>(match[1].data() - line.data()));
  }
  return ends;
}

void add_options(const std::string& options, std::string& line) {
  const auto ends = gradle_words(line);
  for (auto end = ends.rbegin(); end != ends.rend(); ++end) line.insert(*end, options);
}

Launching launching() {
  return {.is_used_in = has_gradle, .prepare_run = rerun_tests, .why_untraceable = why_untraceable};
}

}  // namespace testwake::tools::gradle
