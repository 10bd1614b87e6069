#include "test_binary.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "../common/units/marking.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/units.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/foreground.hpp"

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

// plugins/probes.go has the other side. Nothing happens to a binary without the recorder.
void connect_probes(const std::string& binary, const std::string& probes, std::uint64_t size,
                    const std::string& context) {
  constexpr std::string_view kPlaceholder = "testwake: the place of the probes -";
  constexpr size_t kRoom = 1024;
  const std::string place =
      fmt::format("{}{}{}unknown/{}\nprobes that one of its processes could not reach{}", probes,
                  '\0', marks::kMarkFolder, context, '\0');
  if (place.size() > kRoom) return;
  files::write_atomically(probes, std::string(size, '\0'));
  const auto bytes = files::mapped(binary);
  const Descriptor out(open(binary.c_str(), O_WRONLY | O_CLOEXEC));
  for (size_t at = bytes->find(kPlaceholder); at != std::string_view::npos;
       at = bytes->find(kPlaceholder, at + kRoom)) {
    if (pwrite(out.get(), place.data(), place.size(), static_cast<off_t>(at)) != std::ssize(place))
      mark::unknown(context, "probes that could not be connected");
  }
}

// Whoever reads what a test wrote depends on that test, so go gets a copy of the profile.
int run_and_note(const ShimContext& shim, const std::string& file, const Node& order,
                 const std::string& context, Strings command) {
  constexpr std::string_view kFlag = "-test.coverprofile=";
  const std::string profile = file + ".profile";
  std::string wanted;
  for (auto& word : command) {
    if (word.starts_with(kFlag))
      wanted = std::exchange(word, std::string(kFlag) + profile).substr(kFlag.size());
  }
  if (const Strings tests = order["tests"].strings(); !tests.empty())
    command.insert(command.begin() + 1, fmt::format("-test.run=^({})$", text::join(tests, "|")));
  if (const auto size = order["probes"].as_count(); size > 0) {
    mark::work_for(context);
    connect_probes(command.front(), probes_file_of(file), size, context);
    mark::work_for(marks::kSearch);
  }
  const double started = units::steady_seconds();
  const int code = shim.run_for(context, command);
  Node outcome = Node::map();
  outcome.set("seconds", Node::number(units::steady_seconds() - started));
  if (const auto written = files::read(profile)) files::write_atomically(wanted, *written);
  outcome.set("context", Node::string(context));
  write_outcome(file, outcome.set("passed", Node::boolean(code == 0)));
  return code;
}

std::string sign_to_skip(const std::string& run_folder, const std::string& test_main) {
  return path::join(run_folder, Digest::of(test_main).hex() + ".unlinked");
}

}  // namespace

void Order::write(const std::string& file) const {
  Node node = Node::map();
  node.set("unit", Node::string(unit)).set("sources", Node::string(sources));
  node.set("start", Node::string(start)).set("intact", Node::list(intact));
  node.set("context", Node::string(context)).set("probes", Node::count(probes));
  node.set("tests", Node::list(tests));
  node.set("left_out", Node::boolean(is_left_out)).set("output", Node::string(output));
  files::write_atomically(file, formats::write_json(node));
}

Outcome Outcome::read(const std::string& order_file) {
  const std::string file = order_file + ".outcome";
  const Node node = formats::read_json(files::read(file).value_or("{}"), file);
  return {node["passed"].is_true(),    node["passed"].is_false(),
          node["seconds"].as_number(), node["context"].text(),
          node["intact"].is_true(),    files::read(order_file + ".profile").value_or("")};
}

std::string probes_file_of(const std::string& order_file) { return order_file + ".probes"; }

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
  if (order["left_out"].is_true())
    return files::write_all(STDOUT_FILENO, order["output"].text()) ? 0 : 1;
  if (!order["context"].text().empty())
    return run_and_note(shim, file, order, order["context"].text(), command);
  const auto binary = files::mapped(command.front());
  const std::string context = mark::keyed(
      order["unit"].text(),
      Hasher().field(order["start"].text()).field(digest_of_binary(*binary).raw()).finish());
  mark::need(order["sources"].text(), context);
  if (binary->empty() || !contains(order["intact"].strings(), context))
    return run_and_note(shim, file, order, context, command);
  Node outcome = Node::map();
  outcome.set("context", Node::string(context)).set("intact", Node::boolean(true));
  write_outcome(file, outcome.set("passed", Node::boolean(true)));
  return 0;
}

void skip_link(const std::string& run_folder, const std::string& import_path) {
  files::write_atomically(sign_to_skip(run_folder, import_path + ".test"), "");
}

// go does not keep a test binary in its cache, and knows its tools by what they say of themselves.
int run_tool(const ShimContext& shim, const std::string& run_folder, const Strings& command) {
  const auto flag = std::ranges::find(command, "-o");
  if (path::name(command.front()) == "link" && std::distance(flag, command.end()) > 1 &&
      files::is_file(sign_to_skip(run_folder, shim.environment().get("TOOLEXEC_IMPORTPATH")))) {
    files::write_atomically(*std::next(flag), "");
    return 0;
  }
  // go names the C compiler as CC does.
  return process::become(
      text::has(command.front(), "/") ? command : shim.with_real_program(command),
      shim.environment());
}

}  // namespace testwake::tools::go
