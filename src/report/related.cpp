#include "testwake/report/related.hpp"

#include "testwake/formats/documents.hpp"
#include "testwake/report/json.hpp"

namespace testwake::report {
namespace {

formats::Node related_test_node(const Workspace& workspace, const Related& related,
                                const Related::Test& test) {
  using formats::Node;
  Node chain = Node::list();
  for (const Related::Hop* hop : related.chain_of(test)) {
    Node step = Node::map();
    step.set("file", Node::string(hop->place.file));
    if (hop->place.line > 0) step.set("line", Node::count(hop->place.line));
    if (hop->next) step.set("how", Node::string(hop->how));
    chain.add(std::move(step));
  }
  Node node = Node::map();
  node.set("path", Node::string(test.file));
  node.set("project", test.project ? Node::string(workspace.projects[*test.project].name) : Node());
  node.set("source", Node::string(test.from_records ? "records" : "scan"));
  node.set("widened", Node::string_or_null(test.widened));
  node.set("chain", std::move(chain));
  return node;
}

}  // namespace

std::string related_json(const Workspace& workspace, const Related& related) {
  using formats::Node;
  Node tests = Node::list();
  for (const auto& test : related.tests) tests.add(related_test_node(workspace, related, test));
  Node whole = Node::list();
  for (const auto& each : related.whole_projects) {
    Node project = Node::map();
    project.set("name", Node::string(workspace.projects[each.project].name));
    project.set("reason", Node::string(each.reason));
    whole.add(std::move(project));
  }
  Node root = new_document();
  root.set("files", Node::list(related.files));
  root.set("tests", std::move(tests));
  root.set("whole_projects", std::move(whole));
  return formats::write_json(root);
}

void show_related(Terminal& terminal, const Related& related) {
  for (const auto& test : related.tests) terminal.say(test.file);
}

void explain_related(Terminal& terminal, const Related& related) {
  for (const auto& test : related.tests) {
    terminal.say(test.file + (test.from_records ? " (records)" : " (scan)"));
    for (const auto& step : related.describe_chain(test)) {
      terminal.say("  " + step, Colour::Faint);
    }
    if (test.widened.empty()) continue;
    terminal.say("  widened: " + test.widened, Colour::Yellow);
  }
}

}  // namespace testwake::report
