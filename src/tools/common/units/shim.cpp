#include "shim.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "job_file.hpp"
#include "marking.hpp"
#include "testwake/base/error.hpp"
#include "testwake/base/platform.hpp"
#include "testwake/formats/documents.hpp"
#include "testwake/process/capture.hpp"
#include "testwake/process/foreground.hpp"

namespace testwake::tools {

std::string make_numbered_folder(const std::string& start) {
  for (unsigned number = 1;; ++number) {
    std::string folder = start + std::to_string(number);
    if (mkdir(folder.c_str(), S_IRWXU) == 0) return folder;
    if (errno != EEXIST)
      throw Error(fmt::format("cannot write {}. Make room there, or set TMPDIR", folder));
  }
}

ShimContext::ShimContext(Environment environment)
    : environment_(std::move(environment)), folder_(environment_.get(kJobVariable)) {}

const UnitJob& ShimContext::job() {
  if (!job_) job_ = read_job(folder_);
  return *job_;
}

void ShimContext::ask_to_judge() {
  if (job().wanted_outlines.empty()) return;
  mark::judge();
  job_ = read_job(folder_);
}

Environment ShimContext::clean_environment() const {
  Environment clean = environment_;
  clean.unset(std::string(kJobVariable));
  for (const auto& [name, separator] :
       {std::pair("PATH", ":"), std::pair("PYTHONPATH", ":"), std::pair("NODE_OPTIONS", " ")}) {
    if (!text::has(clean.get(name), folder_)) continue;
    Strings kept;
    for (const auto part : text::split(clean.get(name), *separator)) {
      if (!text::has(part, folder_)) kept.emplace_back(part);
    }
    kept.empty() ? clean.unset(name) : clean.set(name, text::join(kept, separator));
  }
  return clean;
}

Strings ShimContext::with_real_program(Strings arguments) const {
  const std::string name(path::name(arguments.front()));
  const std::string here = files::real_path(".").value_or("/");
  for (const auto folder : text::split(environment_.get("PATH"), ':')) {
    if (has_job() && path::within(folder, folder_)) continue;
    const auto found = process::find_program(name, folder, here);
    if (!found || files::real_path(*found) == platform::own_program()) continue;
    arguments.front() = *found;
    return arguments;
  }
  throw Error(fmt::format("{}: not found. Install it, or put it on PATH", name));
}

int ShimContext::exec_real(const Strings& arguments) const {
  return process::become(with_real_program(arguments), environment_);
}

bool ShimContext::claim(std::string_view runner) const {
  if (mkdir(path::join(folder_, kClaimFile).c_str(), S_IRWXU) != 0) return false;
  append(formats::Node::map().set("runner", formats::Node::string(runner)));
  return true;
}

std::string ShimContext::join_runs(std::string_view runner) const {
  const std::string runs = path::join(folder_, runner);
  if (claim(runner)) files::make_folders(runs);
  return files::is_folder(runs) ? make_numbered_folder(runs + '/') : "";
}

void ShimContext::stop_recording(std::string_view reason) const {
  append(formats::Node::map().set("declined", formats::Node::string(reason)));
}

int ShimContext::decline(std::string_view reason, const Strings& arguments) const {
  stop_recording(reason);
  return process::become(with_real_program(arguments), clean_environment());
}

int ShimContext::run_for(std::string_view context, const Strings& arguments) const {
  const int code = process::run_forked([&] {
    mark::work_for(context);
    return process::become(arguments, clean_environment());
  });
  mark::done(context);
  return code;
}

void ShimContext::report(const UnitReport& unit, std::string_view word, double seconds) const {
  using formats::Node;
  Node line = Node::map();
  line.set("unit", Node::string(unit.name)).set("file", Node::string(unit.file));
  if (!unit.part.empty()) line.set("case", Node::string(unit.part));
  if (word == "reused" && !unit.intact.empty()) line.set("intact", Node::string(unit.intact));
  append(line.set("is", Node::string(word)).set("seconds", Node::number(seconds)));
}

void ShimContext::attach(const std::string& unit, const std::string& file) const {
  using formats::Node;
  append(Node::map()
             .set("unit", Node::string(unit))
             .set("attachment", Node::string(path::relative(file, folder_))));
}

void ShimContext::end(bool explained, bool claims_build) const {
  using formats::Node;
  Node line = Node::map();
  line.set("end", Node::boolean(true)).set("explained", Node::boolean(explained));
  // Every runner that a shim stands in for starts a process for each unit.
  line.set("isolates", Node::boolean(true));
  append(line.set("claims_build", Node::boolean(claims_build)));
}

void ShimContext::append(const formats::Node& line) const {
  const std::string file = path::join(folder_, kJournalFile);
  const Descriptor journal(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!journal || !files::write_all(journal.get(), formats::write_json(line) + '\n'))
    throw Error(fmt::format("cannot write {}. Make room there, or set TMPDIR", file));
}

}  // namespace testwake::tools
