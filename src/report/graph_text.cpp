#include "testwake/report/graph_text.hpp"

#include <fmt/format.h>

#include <cctype>

namespace testwake::report {
namespace {

std::string dot_string(std::string_view name) {
  return '"' +
         text::replace_all(text::replace_all(text::printable(name), "\\", "\\\\"), "\"", "\\\"") +
         '"';
}

// Mermaid reads labels as Markdown and HTML, so all but the plainest characters become entities.
std::string mermaid_label(std::string_view name) {
  std::string label;
  for (const char letter : text::printable(name)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || byte >= 0x80 || text::has(" -_./@", {&letter, 1});
    label += plain ? std::string(1, letter) : fmt::format("#{};", byte);
  }
  return label;
}

}  // namespace

void show_graph(Terminal& terminal, const Workspace& workspace) {
  const auto detail = [&](std::string_view label, std::string_view value,
                          const std::string& aside) {
    terminal.line(terminal.styled(fmt::format("  {:<10} {}", label, value)) +
                  (aside.empty() ? "" : terminal.styled("  (" + aside + ')', Colour::Faint)));
  };
  const auto source = [](const Origin& origin, bool test_only) {
    return origin.describe() + (test_only ? ", for its tests" : "");
  };
  terminal.say(text::count(workspace.projects.size(), "project"));
  for (const auto& project : workspace.projects) {
    terminal.say("");
    terminal.line("project " + terminal.styled(project.name, Colour::Green));
    detail("path", path::display(project.path), text::join(project.types, ", "));
    detail("test", project.tests.empty() ? "none" : one_line(project.tests, project.path), "");
    if (project.build) detail("build", one_line({*project.build}, project.path), "");
    for (const auto& edge : project.edges) {
      detail("depends on", workspace.projects[edge.project].name,
             source(edge.origin, edge.test_only));
    }
    for (const auto& each : project.references) {
      detail("points at", path::display(each.path), source(each.origin, each.test_only));
    }
  }
}

std::string graph_dot(const Workspace& workspace) {
  std::string out = "digraph testwake {\n  rankdir=LR;\n  node [shape=box];\n";
  for (const auto& project : workspace.projects) {
    out += fmt::format("  {};\n", dot_string(project.name));
    for (const auto& edge : project.edges) {
      out += fmt::format("  {} -> {}{};\n", dot_string(project.name),
                         dot_string(workspace.projects[edge.project].name),
                         edge.test_only ? " [style=dashed]" : "");
    }
  }
  return out + '}';
}

std::string graph_mermaid(const Workspace& workspace) {
  std::string out = "graph LR";
  for (size_t at = 0; at < workspace.projects.size(); ++at) {
    out += fmt::format("\n  p{}[\"{}\"]", at, mermaid_label(workspace.projects[at].name));
  }
  for (size_t at = 0; at < workspace.projects.size(); ++at) {
    for (const auto& edge : workspace.projects[at].edges) {
      out += fmt::format("\n  p{} {} p{}", at, edge.test_only ? "-.->" : "-->", edge.project);
    }
  }
  return out;
}

}  // namespace testwake::report
