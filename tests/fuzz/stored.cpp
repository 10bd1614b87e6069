// What testwake stores. An input lacks the checksum, which is added here to get it past that check.
#include <fmt/format.h>

#include <thread>

#include "cache/case_list.hpp"
#include "cache/envelope.hpp"
#include "cache/records.hpp"
#include "cache/shared_records.hpp"
#include "cache/unit_codec.hpp"
#include "engine/loading/workspace_codec.hpp"
#include "engine/loading/workspace_memory.hpp"
#include "engine/recording/trace_packing.hpp"
#include "targets.hpp"
#include "testwake/base/codec.hpp"
#include "testwake/cache/entry.hpp"
#include "testwake/cache/output_store.hpp"
#include "testwake/git/work_tree.hpp"

namespace testwake::fuzz {
namespace {

Strings unsealed(Strings records) {
  for (auto& record : records) record.resize(record.size() - sizeof(std::uint64_t));
  return records;
}

std::string gathered(const ChunkSource& source) {
  std::string bytes;
  source([&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

const FileTree& small_tree() {
  static const auto tree = FileTree::in_memory({
      {"a/package.json", R"({"name": "a", "scripts": {"test": "jest"}})"},
      {"a/a.test.js", "import b from 'b'; read('../b/b.js')"},
      {"b/package.json", R"({"name": "b"})"},
      {"b/b.js", ""},
  });
  return tree;
}

Result small_result() {
  return {.status = Status::Passed,
          .log = {[](const ChunkSink& sink) { sink("log"); }},
          .cases = {{"group", "name"}},
          .units = {{"name", "file"}}};
}

void read_records(std::string_view input) {
  const std::string record = sealed(input);
  cache::decode_last_run(record);
  cache::decode_known_reads(record);
  cache::decode_seen_reads(record);
  cache::differences_from(record, small_tree());
  cache::decode_counters(record);
  cache::decode_passes(record);
  cache::decode_trigger_reads(record);
  cache::decode_log(record);
  cache::project_of_unit_records(record);
  if (auto units = cache::decode_unit_records(record)) {
    units->add_older(UnitRecords(*units));
    units->compact();
    expect(cache::decode_unit_records(cache::encode(*units, "")).has_value(), "units read back");
  }
  const std::string packed = cache::packed(record);
  cache::pack_cases(cache::unpack_cases(packed));
  cache::pack_units(cache::unpack_units(packed));
}

Strings some_records() {
  const Digest id = Digest::of("");
  const ReadSet reads{{"a/b"}, {"c", Read::Kind::Names}};
  const std::vector<SeenRead> seen{{reads[0], id}};
  const Result result = small_result();
  return unsealed({
      cache::encode(cache::LastRun{1, {{"a", id}}, {{"b", id}}, id, seen}),
      cache::encode(cache::KnownReads{{{{reads}, {reads}, {reads}}}}),
      cache::encode(seen),
      cache::encode_file_list(small_tree()),
      cache::encode(cache::Counters{}),
      cache::encode_passes({{id, reads, reads}}),
      cache::encode_trigger_reads({{id, seen}}),
      cache::encode_log({"log", result.cases}),
      cache::encode(UnitRecords{seen, {{"", {0}}, {"g", {}, {0}}}, {{"u", "f", id, 1}}, {"v"}}, ""),
      cache::unpacked(cache::pack_cases(result.cases)).value(),
      cache::unpacked(cache::pack_units(result.units)).value(),
  });
}

Outputs small_outputs() {
  const Digest id = Digest::of("b");
  return {.files = {{"a/dist/b", OutputFile::Kind::File, 0644, 1, id},
                    {"a/dist/c", OutputFile::Kind::Symlink, 0, 0, id, "b"},
                    {"a/dist/d", OutputFile::Kind::EmptyFolder}},
          .state = {{"a/target/e", id}},
          .removed = {"a/old"},
          .folders = {"a/dist"},
          .unrelated_files = {"a/dist/notes"}};
}

void expect_below_root(const std::string& file) {
  for (const auto step : {"//", "/./", "/../", "/.git/"})
    expect(!text::has('/' + file + '/', step), "an output lies below the root, and not in .git");
}

void read_outputs(std::string_view input) {
  const auto outputs = cache::decode_outputs(sealed(input));
  if (!outputs) return;
  for (const auto& file : outputs->files) expect_below_root(file.path);
  for (const auto& folder : outputs->folders) expect_below_root(folder);
  expect(cache::decode_outputs(cache::encode(*outputs)).has_value(), "outputs read back");
}

Strings some_outputs() { return unsealed({cache::encode(small_outputs())}); }

const Project kBuilt{.name = "a", .path = "a"};

std::string ledger_file() {
  return storage::FolderStore(scratch("store")).path_of(cache::name_of(ActionId(kBuilt)), "made");
}

void read_ledger(std::string_view input) {
  write_file(ledger_file(), sealed(input));
  cache::OutputStore store(scratch("store"), 0);
  const auto ledger = store.ledger(kBuilt);
  ledger->has_output_within("a/dist");
  // A restore may remove these.
  for (const auto& file : ledger->files()) {
    if (file.kind == cache::MadeFile::Kind::Output) expect_below_root(file.path);
  }
  const auto made = cache::made_files(small_outputs());
  store.note_made(kBuilt, made);
  expect(store.ledger(kBuilt)->has(made.front()), "a ledger takes new files");
}

Strings some_ledgers() {
  write_file(ledger_file(), "");
  cache::OutputStore(scratch("store"), 0).note_made(kBuilt, cache::made_files(small_outputs()));
  return unsealed({files::read(ledger_file()).value()});
}

const engine::Session& tracing_session() {
  static const engine::Session session = [] {
    write_file(scratch("traced/registry.toml"), "packages.a.path = 'a'");
    write_file(scratch("traced/a/b"), "");
    return engine::Session({.working_folder = scratch("traced"), .no_cache = true}, Environment());
  }();
  return session;
}

void read_trace(std::string_view input) {
  const engine::Session& session = tracing_session();
  const Trace trace = engine::unpack_trace(session, cache::packed(sealed(input)));
  for (const auto& [file, traced] : trace.paths)
    expect(!file.starts_with('/') && !path::leaves_root(file), "a traced path is in the checkout");
  engine::pack_trace(session, trace);
}

Strings some_traces() {
  Trace trace;
  trace.programs.insert("cc");
  trace.paths["a"].uses.insert({Use::Way::List});
  trace.paths["a/b"].uses.insert({Use::Way::Read});
  trace.paths["a/dist/b"].written = true;
  return unsealed({cache::unpacked(engine::pack_trace(tracing_session(), trace)).value()});
}

std::string small_entry() {
  return gathered(cache::encode({.key = Digest::of(""),
                                 .project = "a",
                                 .result = small_result(),
                                 .outputs = std::make_shared<const Outputs>(small_outputs())}));
}

// As a whole file, and as the header after a sound log.
void read_entry(std::string_view input) {
  static const std::string log = small_entry().substr(0, small_entry().find("testwake result"));
  const std::string header = sealed(input);
  for (const auto& bytes :
       {std::string(input), fmt::format("{}{}{:08}", log, header, header.size())}) {
    write_file(scratch("entry"), bytes);
    if (const auto entry = cache::decode(files::open_to_read(scratch("entry"))))
      gathered(entry->result.log.content);
  }
}

Strings some_entries() {
  const std::string whole = small_entry();
  const size_t start = whole.find("testwake result");
  return {whole, unsealed({whole.substr(start, whole.size() - start - 8)}).front()};
}

// As the blob, and as the letter in a sound blob.
void read_envelope(std::string_view input) {
  const cache::Envelope envelope({}, std::nullopt);
  const std::string around =
      std::move(Encoder("testwake shared 1").text(sealed(input)).text("")).seal();
  for (const auto& blob : {sealed(input), around})
    envelope.unwrap(Digest::of(""), blob, cache::Envelope::From::AnyTrusted);
}

Strings some_envelopes() {
  const auto blob = cache::Envelope({}, std::nullopt).wrap(Digest::of(""), "record").value();
  return unsealed({blob, std::string(Decoder::open("testwake shared 1", blob).value().text())});
}

const git::Checkout& small_checkout() {
  static const git::Checkout checkout = [] {
    const std::string top = scratch("checkout");
    for (const auto* file :
         {".git/objects/keep", ".git/refs/keep", "a/b/c", "a/d", "e", ".gitignore"})
      write_file(path::join(top, file), "d\n");
    write_file(top + "/.git/HEAD", "ref: refs/heads/main\n");
    return git::Checkout{
        top, "", std::make_shared<git::Repository>(git::Location::at(top).value(), Environment())};
  }();
  return checkout;
}

void read_snapshot(std::string_view input) {
  small_checkout().repository->state().save("snapshot", sealed(input));
  const git::WorkTree work(small_checkout());
  for (const auto& file : work.tree().files()) {
    expect(path::join("", file.path) == file.path && !path::leaves_root(file.path) &&
               files::is_file(path::join(small_checkout().top, file.path)),
           "a listed file is in the checkout");
    file.id.hex();
  }
}

Strings some_snapshots() {
  const StateFolder& state = small_checkout().repository->state();
  // Only the record of a folder that has been still for a clock tick is used as it lies.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  state.save("snapshot", "");
  git::WorkTree(small_checkout()).tree();
  return unsealed({std::string(*state.load("snapshot"))});
}

git::Listing remembered_listing() {
  return git::Listing::remembered(StateFolder(scratch("state")), "listing", "1", [] {
    git::ListingBuilder builder;
    for (const auto& file : small_tree().files()) builder.add(file);
    return std::move(builder).finish();
  });
}

void read_listing(std::string_view input) {
  StateFolder(scratch("state")).save("listing", sealed(input));
  const git::Listing listing = remembered_listing();
  listing.has_folder("a");
  const git::Listing modified = git::seen_from(listing, "a");
  for (const auto& file : modified.entries()) {
    listing.find(file.path);
    file.id.hex();
  }
}

Strings some_listings() {
  write_file(scratch("state/listing"), "");
  remembered_listing();
  return unsealed({files::read(scratch("state/listing")).value()});
}

Workspace remembered(const StateFolder& state) {
  sources::ScanCache scans(state);
  return engine::remembered_workspace(state, "workspace", small_tree(), {}, scans);
}

void check_edges(const Workspace& workspace) {
  for (const auto& project : workspace.projects) {
    for (const auto& edge : project.edges)
      expect(edge.project < workspace.projects.size(), "a remembered edge leads to a project");
  }
}

// As the workspace's own bytes, as the memory around them, and as the scans of sources.
void read_workspace(std::string_view input) {
  if (const auto workspace = engine::decode_workspace(sealed(input)))
    return check_edges(*workspace);
  if (input.starts_with("testwake workspace fields")) return;
  const StateFolder state(scratch("memory"));
  for (const auto* name : {"workspace", "sources-recent"}) state.save(name, sealed(input));
  check_edges(remembered(state));
}

Strings some_workspaces() {
  const StateFolder state(scratch("seed-memory"));
  return unsealed({engine::encode(remembered(state)), std::string(*state.load("workspace")),
                   std::string(*state.load("sources-recent"))});
}

}  // namespace

std::string sealed(std::string_view input) {
  const std::uint64_t sum = quick_hash(input);
  return std::string(input).append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

std::vector<Target> stored_targets() {
  return {
      {"cache-records", read_records, some_records},
      {"cache-entry", read_entry, some_entries},
      {"cache-envelope", read_envelope, some_envelopes},
      {"cache-outputs", read_outputs, some_outputs},
      {"cache-ledger", read_ledger, some_ledgers},
      {"cache-trace", read_trace, some_traces},
      {"snapshot", read_snapshot, some_snapshots},
      {"listing", read_listing, some_listings},
      {"workspace", read_workspace, some_workspaces},
  };
}

}  // namespace testwake::fuzz
