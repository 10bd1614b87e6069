#include "catch.hpp"
#include "testwake/base/error.hpp"
#include "testwake/model/file_tree.hpp"
#include "testwake/model/workspace.hpp"

namespace testwake {
namespace {

Strings paths(const std::vector<const FileEntry*>& entries) {
  Strings found;
  for (const auto* entry : entries) found.emplace_back(entry->path);
  return found;
}

// Files whose name ends in "link" are symlinks to their content.
FileTree tree_with_links(std::map<std::string, std::string> contents, std::string prefix = "") {
  const FileTree plain = FileTree::in_memory(std::move(contents));
  std::vector<FileEntry> entries(plain.files().begin(), plain.files().end());
  for (auto& entry : entries) {
    if (entry.path.ends_with("link")) entry.kind = FileKind::Symlink;
  }
  return {std::move(entries),
          {.read = [plain](const FileEntry& entry) { return plain.bytes_to_scan(entry); },
           .prefix = std::move(prefix)}};
}

TEST_CASE("a folder holds what is below it and not its neighbours in sort order") {
  const auto tree = FileTree::in_memory(
      {{"../x", ""}, {"a-b/x", ""}, {"a.x", ""}, {"a/b/x", ""}, {"a/x", ""}, {"a0", ""}});
  CHECK(paths(tree.under("a")) == Strings{"a/b/x", "a/x"});
  CHECK(tree.under("").size() == 5);
  CHECK(paths(tree.named("x")) == Strings{"a-b/x", "a/b/x", "a/x"});
  CHECK(tree.has_folder("a/b"));
  CHECK_FALSE(tree.has_folder("a0"));
  CHECK_FALSE(tree.has_file("a"));
}

TEST_CASE("an empty tree has only its root") {
  const auto tree = FileTree::in_memory({});
  CHECK(tree.has_folder(""));
  CHECK_FALSE(tree.text("a"));
}

TEST_CASE("a tracked file is never git-ignored") {
  const auto tree = FileTree::in_memory({{"dist/kept.js", ""}}, {"dist"});
  CHECK(tree.is_git_ignored("dist/index.js"));
  CHECK_FALSE(tree.is_git_ignored("dist/kept.js"));
}

TEST_CASE("a written path may leave the workspace but not the repository") {
  const auto tree = tree_with_links({}, "server");
  CHECK(tree.resolve("app", "../../proto") == "../proto");
  CHECK(tree.resolve("app", "../../server/lib") == "lib");
  CHECK_FALSE(tree.resolve("app", "../../../elsewhere"));
  CHECK_FALSE(tree.resolve("app", "/etc"));
}

TEST_CASE("links are followed as the kernel would") {
  const auto tree = tree_with_links({{"a/link", "../b/deep"},
                                     {"b/deep/link", "../file"},
                                     {"b/file", "content"},
                                     {"loop-link", "loop-link"},
                                     {"out-link", "/etc/hosts"}});
  CHECK(tree.text("a/link/link") == "content");
  CHECK(tree.follow_links("a/link/..") == "b");
  CHECK_FALSE(tree.follow_links("loop-link"));
  CHECK_FALSE(tree.follow_links("out-link"));
  CHECK_THROWS_AS(tree.text("loop-link"), Error);
}

TEST_CASE("a read consults the file, and every link on the way") {
  const auto tree =
      tree_with_links({{"link", "real"}, {"real/file", "\xEF\xBB\xBFtext"}, {"unread", ""}});
  CHECK(tree.text("link/file") == "text");
  CHECK_FALSE(tree.text("missing"));
  CHECK(tree.reliance_on(*tree.find("real/file")) == FileTree::Reliance::Consulted);
  CHECK(tree.reliance_on(*tree.find("link")) == FileTree::Reliance::Consulted);
  CHECK(tree.reliance_on(*tree.find("unread")) == FileTree::Reliance::None);
}

TEST_CASE("a project is found by name before path") {
  const Workspace workspace{.projects = {{.name = "root", .path = ""},
                                         {.name = "old", .path = "api"},
                                         {.name = "api", .path = "v2"}}};
  CHECK(workspace.find("api") == 2U);
  CHECK(workspace.find("./api/") == 1U);
  CHECK(workspace.find(".") == 0U);
  CHECK_FALSE(workspace.find(""));
}

TEST_CASE("a project's commands make one line for its own folder") {
  const Project project{.path = "a", .tests = {{"npm test", "a"}, {"pytest", "my root"}}};
  CHECK(one_line(project.tests, project.path) == "npm test && (cd '../my root' && pytest)");
  CHECK(Batch{.line = "cargo test {members} -q"}.line_for({"-p a", "-p b"}) ==
        "cargo test -p a -p b -q");
}

}  // namespace
}  // namespace testwake
