#include "test_binary.hpp"

#include <unistd.h>

#include <cstring>

#include "../common/units/marking.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"

namespace testwake::tools::go {
namespace {

using formats::Node;

// The header of an ELF note, with an owner's name of four bytes.
struct ElfNote {
  std::uint32_t name_size;
  std::uint32_t size;
  std::uint32_t type;
  std::array<char, 4> name;

  bool is_build_id() const {
    constexpr std::uint32_t kLongestId = 256;
    const std::string_view owner(name.data(), name.size());
    return name_size == name.size() && size <= kLongestId &&
           ((type == 4 && owner == std::string_view("Go\0\0", 4)) ||
            (type == 3 && owner == std::string_view("GNU\0", 4)));
  }
};

void write_outcome(const std::string& order_file, const Node& outcome) {
  files::write_atomically(order_file + ".outcome", formats::write_json(outcome));
}

// Whoever reads what a test wrote depends on that test, so go gets a copy of the profile.
int run_and_note(const ShimContext& shim, const std::string& file, const std::string& context,
                 Strings command) {
  constexpr std::string_view kFlag = "-test.coverprofile=";
  const std::string profile = file + ".profile";
  std::string wanted;
  for (auto& word : command) {
    if (word.starts_with(kFlag))
      wanted = std::exchange(word, std::string(kFlag) + profile).substr(kFlag.size());
  }
  const double started = units::steady_seconds();
  const int code = shim.run_for(context, command);
  Node outcome = Node::map();
  outcome.set("seconds", Node::number(units::steady_seconds() - started));
  if (const auto written = files::read(profile)) files::write_atomically(wanted, *written);
  write_outcome(file, outcome.set("passed", Node::boolean(code == 0)));
  return code;
}

}  // namespace

void Order::write(const std::string& file) const {
  Node node = Node::map();
  node.set("unit", Node::string(unit)).set("sources", Node::string(sources));
  node.set("start", Node::string(start)).set("intact", Node::list(intact));
  node.set("coverage", Node::boolean(has_coverage)).set("output", Node::string(reused_output));
  files::write_atomically(file, formats::write_json(node));
}

Outcome Outcome::read(const std::string& order_file) {
  const std::string file = order_file + ".outcome";
  const Node node = formats::read_json(files::read(file).value_or("{}"), file);
  return {node["passed"].is_true(), node["passed"].is_false(), node["seconds"].as_number(),
          node["intact"].text(), files::read(order_file + ".profile").value_or("")};
}

std::string order_file_of(const std::string& run_folder, const std::string& package_folder) {
  return path::join(run_folder, Digest::of(files::real_path(package_folder).value_or("")).hex());
}

Digest digest_of_binary(std::string_view bytes) {
  // Linkers put the notes in the first page, before any code. One that lies elsewhere counts.
  constexpr size_t kPage = 4096;
  std::string page(bytes.substr(0, kPage));
  for (size_t at = 0; at + sizeof(ElfNote) <= page.size(); at += alignof(ElfNote)) {
    ElfNote note{};
    std::memcpy(&note, page.data() + at, sizeof note);
    if (note.is_build_id() && at + sizeof note + note.size <= page.size())
      page.replace(at + sizeof note, note.size, note.size, '\0');
  }
  return Hasher().bytes(page).bytes(bytes.substr(page.size())).finish();
}

int run_test_binary(const ShimContext& shim, const std::string& run_folder,
                    const Strings& command) {
  mark::work_for(marks::kSearch);
  const std::string file = order_file_of(run_folder, ".");
  const auto written = files::read(file);
  if (!written) throw Error("go test ran a package that go list did not name. Use --no-cache");
  const Node order = formats::read_json(*written, file);
  if (const std::string& output = order["output"].text(); !output.empty())
    return files::write_all(STDOUT_FILENO, output) ? 0 : 1;
  if (order["coverage"].is_true())
    return run_and_note(shim, file, order["sources"].text(), command);
  const auto binary = files::mapped(command.front());
  const std::string context = mark::keyed(
      order["unit"].text(),
      Hasher().field(order["start"].text()).field(digest_of_binary(*binary).raw()).finish());
  mark::need(order["sources"].text(), context);
  if (binary->empty() || !contains(order["intact"].strings(), context))
    return run_and_note(shim, file, context, command);
  write_outcome(
      file, Node::map().set("intact", Node::string(context)).set("passed", Node::boolean(true)));
  return 0;
}

}  // namespace testwake::tools::go
