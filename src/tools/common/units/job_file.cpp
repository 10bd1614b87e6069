#include "job_file.hpp"

#include "testwake/base/error.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools {
namespace {

using formats::Node;

constexpr std::string_view kJobFile = "job.json";
constexpr std::string_view kAnswerFile = "answer.json";

unsigned whole_number(const Node& node) { return static_cast<unsigned>(node.as_count()); }

}  // namespace

std::string_view UnitJob::skip_reason(const std::string& name, const RepoPath& file) const {
  if (std::binary_search(reused.begin(), reused.end(), name)) return "reused";
  const auto is_in_unit = [&](const RepoPath& asked) {
    return asked == file || path::display(path::parent(asked)) == file;
  };
  if (!only.empty() && !file.empty() && std::none_of(only.begin(), only.end(), is_in_unit))
    return "unaffected";
  return share && share->owner_of(file.empty() ? name : file) != share->shard.index ? "other-shard"
                                                                                    : "";
}

std::string_view UnitJob::skip_reason(const std::string& name, const RepoPath& file,
                                      const std::string& keyed) const {
  const auto word = skip_reason(name, file);
  if (!word.empty() && word != "reused") return word;
  const Strings& unchanged = word.empty() ? intact : reused_keys;
  return std::binary_search(unchanged.begin(), unchanged.end(), keyed) ? "reused" : "";
}

void write_job(const UnitJob& job, const std::string& folder) {
  Node node = Node::map();
  node.set("root", Node::string(job.root));
  node.set("unit", Node::string(job.unit == Unit::Test ? "test" : "file"));
  node.set("reused", Node::list(job.reused)).set("reused_files", Node::list(job.reused_files));
  node.set("only", Node::list(job.only)).set("held", Node::list(job.held));
  node.set("listed", Node::list(job.listed));
  Node attachments = Node::map();
  for (const auto& [unit, file] : job.attachments) attachments.set(unit, Node::string(file));
  node.set("attachments", std::move(attachments)).set("batch", Node::list(job.batch));
  node.set("filtered", Node::boolean(job.is_filtered));
  node.set("alone", Node::boolean(job.alone)).set("members", Node::list(job.members));
  node.set("reused_keys", Node::list(job.reused_keys)).set("intact", Node::list(job.intact));
  node.set("code", Node::boolean(job.records_code)).set("memory", Node::string(job.memory));
  Node wanted = Node::list();
  for (const auto& [file, is_built, variant] : job.wanted_outlines) {
    wanted.add(Node::map()
                   .set(is_built ? "built" : "file", Node::string(file))
                   .set("variant", Node::string(variant)));
  }
  node.set("outline", std::move(wanted)).set("undecided", Node::list(job.undecided));
  if (job.share) {
    Node owners = Node::map();
    for (const auto& [file, shard] : job.share->owners) owners.set(file, Node::number(shard));
    Node share = Node::map();
    share.set("index", Node::number(job.share->shard.index));
    share.set("count", Node::number(job.share->shard.count));
    node.set("share", std::move(share.set("owners", std::move(owners))));
  }
  files::write_atomically(path::join(folder, kJobFile), formats::write_json(node));
}

void write_answer(const UnitJob& job, const std::string& folder) {
  Node node = Node::map();
  node.set("reused", Node::list(job.reused)).set("reused_files", Node::list(job.reused_files));
  node.set("intact", Node::list(job.intact));
  files::write_atomically(path::join(folder, kAnswerFile), formats::write_json(node));
}

UnitJob read_job(const std::string& folder) {
  const std::string file = path::join(folder, kJobFile);
  const Node node = formats::read_json(files::read(file).value_or(""), file);
  UnitJob job{node["root"].text(), node["unit"].text() == "test" ? Unit::Test : Unit::File,
              node["reused"].strings(), node["reused_files"].strings(), node["only"].strings()};
  for (const auto& each : node["attachments"].items()) job.attachments[each.key()] = each.text();
  job.reused_keys = node["reused_keys"].strings();
  job.intact = node["intact"].strings();
  job.members = node["members"].strings();
  job.records_code = node["code"].is_true();
  job.memory = node["memory"].text();
  for (const auto& each : node["outline"].items()) {
    const bool is_built = each.has("built");
    job.wanted_outlines.push_back(
        {each[is_built ? "built" : "file"].text(), is_built, each["variant"].text()});
  }
  job.undecided = node["undecided"].strings();
  if (const std::string answer = path::join(folder, kAnswerFile); files::is_file(answer)) {
    const Node more = formats::read_json(files::read(answer).value_or(""), answer);
    job.reused = more["reused"].strings();
    job.reused_files = more["reused_files"].strings();
    job.intact = more["intact"].strings();
  }
  if (const Node& share = node["share"]; !share.is_null()) {
    job.share = UnitShare{{whole_number(share["index"]), whole_number(share["count"])}};
    if (job.share->shard.count == 0)
      throw Error(file + ": it counts no shards; run the test again");
    for (const auto& owner : share["owners"].items())
      job.share->owners[owner.key()] = whole_number(owner);
  }
  return job;
}

}  // namespace testwake::tools
