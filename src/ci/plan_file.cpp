#include "testwake/ci/plan_file.hpp"

#include <fmt/format.h>

#include <array>

#include "reading.hpp"
#include "testwake/base/digest.hpp"
#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::ci {
namespace {

using formats::Node;

constexpr std::array<std::string_view, 3> kChangeKinds{"added", "modified", "deleted"};

void add_changes(const ChangeSet& changes, Node& document) {
  Node base;
  if (changes.base) {
    base = Node::map();
    base.set("ref", Node::string(changes.base->ref));
    base.set("commit", Node::string(changes.base->commit));
  }
  Node list = Node::list();
  for (const auto& change : changes.changes) {
    Node node = Node::map();
    node.set("path", Node::string(change.path));
    node.set("kind", Node::string(kChangeKinds.at(static_cast<size_t>(change.kind))));
    list.add(std::move(node.set("retyped", Node::boolean(change.changes_kind))));
  }
  document.set("base", std::move(base)).set("changes", std::move(list));
  document.set("everything", Node::string(changes.everything));
  document.set("replay", Node::boolean(!changes.backstop));
}

ChangeSet read_changes(const Node& document) {
  ChangeSet changes{.everything = document["everything"].text(),
                    .backstop = !document["replay"].is_true()};
  if (const Node& base = document["base"]; base.is_map()) {
    changes.base = Base{base["ref"].text(), base["commit"].text()};
  }
  for (const Node& node : document["changes"].items()) {
    Change change{.path = node["path"].text(), .changes_kind = node["retyped"].is_true()};
    for (size_t kind = 0; kind < kChangeKinds.size(); ++kind) {
      if (kChangeKinds.at(kind) == node["kind"].text())
        change.kind = static_cast<Change::Kind>(kind);
    }
    changes.changes.push_back(std::move(change));
  }
  return changes;
}

Node content_of(const PlanFile& plan) {
  Node document = Node::map();
  document.set("version", Node::count(1)).set("commit", Node::string(plan.snapshot.commit));
  document.set("tree", Node::string(plan.snapshot.tree));
  document.set("workspace", Node::string(plan.workspace)).set("shards", Node::count(plan.shards));
  add_changes(plan.changes, document);
  Node projects = Node::list();
  for (const auto& project : plan.projects) {
    Node node = Node::map();
    node.set("name", Node::string(project.name)).set("affected", Node::boolean(project.selected));
    node.set("reason", Node::string(project.reason)).set("shard", Node::count(project.shard));
    node.set("milliseconds", Node::count(project.milliseconds));
    if (project.units) {
      Node owners = Node::map();
      for (const auto& [file, shard] : *project.units) owners.set(file, Node::count(shard));
      node.set("units", std::move(owners));
    }
    projects.add(std::move(node));
  }
  return std::move(document.set("projects", std::move(projects)));
}

PlanFile checked_plan(const Node& document, const std::string& file) {
  if (!document.has("id")) throw Error(file + ": it is not a plan file");
  PlanFile plan{{document["commit"].text(), document["tree"].text()},
                document["workspace"].text(),
                static_cast<unsigned>(document["shards"].as_count()),
                read_changes(document),
                {},
                file};
  bool is_sound = plan.shards >= 1 && plan.shards <= kMostShards;
  for (const Node& node : document["projects"].items()) {
    const auto shard = static_cast<unsigned>(node["shard"].as_count());
    is_sound = is_sound && shard >= 1 && shard <= plan.shards;
    plan.projects.push_back({node["name"].text(), node["affected"].is_true(), node["reason"].text(),
                             shard, node["milliseconds"].as_count()});
    if (!node["units"].is_map()) continue;
    UnitOwners& owners = plan.projects.back().units.emplace();
    for (const Node& owner : node["units"].items()) {
      owners[owner.key()] = static_cast<unsigned>(owner.as_count());
      is_sound = is_sound && owner.as_count() >= 1 && owner.as_count() <= plan.shards;
    }
  }
  if (!is_sound || plan.id() != document["id"].text()) {
    throw Error(file + ": it is damaged, or was edited");
  }
  return plan;
}

}  // namespace

// Of the values and not of the file's bytes, so that another layout or line ending does no harm.
std::string PlanFile::id() const {
  return Digest::of(formats::write_json(content_of(*this))).hex();
}

std::vector<unsigned> PlanFile::busy_shards() const {
  std::vector<unsigned> busy{1};
  for (const auto& project : projects) {
    if (project.selected) busy.push_back(project.shard);
    for (unsigned index = 1; project.selected && project.units && index <= shards; ++index)
      busy.push_back(index);
  }
  sort_unique(busy);
  return busy;
}

std::string write_plan_file(const PlanFile& plan) {
  return formats::write_json(content_of(plan).set("id", Node::string(plan.id()))) + '\n';
}

PlanFile read_plan_file(const std::string& file) {
  try {
    return checked_plan(read_versioned(file), file);
  } catch (const Error& error) {
    throw Error(
        fmt::format("{}. Make a plan with `testwake plan --shards N --out FILE`", error.what()));
  }
}

}  // namespace testwake::ci
