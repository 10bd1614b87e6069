#include "outside_states.hpp"

#include <fmt/format.h>

#include <atomic>

#include "testwake/process/capture.hpp"
#include "testwake/tools/environments.hpp"
#include "testwake/tools/reads.hpp"
#include "testwake/trace/tool_state.hpp"

namespace testwake::engine {
namespace {

// Installers write the checkout's place into scripts and pointers, which are all small.
constexpr std::uint64_t kLargestWithPlace = 256U << 10U;

Strings names_without_caches(const std::string& folder) {
  Strings names = files::names_in(folder);
  std::erase_if(names, trace::is_cache_among_packages);
  return names;
}

// Scripts name the environment that they were installed in.
std::string without_environment(std::string text, const std::string& file) {
  for (const auto folder : path::ancestors(file)) {
    if (folder.size() > 1 && text::has(text, folder) && tools::is_environment(std::string(folder)))
      return text::replace_all(text, folder, "\x02");
  }
  return text;
}

}  // namespace

Digest unrepeatable_state() {
  static std::atomic<unsigned> serial = 0;
  return Digest::of(fmt::format("{} {}", wall_clock_ns(), serial++));
}

OutsideStates::OutsideStates(const Session& session)
    : session_(session),
      top_(session.place.checkout.top),
      home_(files::real_path(session.environment.get("HOME")).value_or("")),
      environment_(tools::active_environment(session.environment, top_)),
      digests_(session.state(), "outside-digests") {}

std::string OutsideStates::portable(const std::string& real) const {
  if (path::within(real, top_)) return path::relative(real, top_);
  if (!environment_.empty() && path::within(real, environment_))
    return '@' + real.substr(environment_.size());
  const bool is_at_home = home_.size() > 1 && path::within(real, home_);
  return is_at_home ? '~' + real.substr(home_.size()) : real;
}

std::string OutsideStates::on_disk(const std::string& portable) const {
  if (path::within(portable, "~")) return home_ + portable.substr(1);
  if (path::within(portable, "@"))
    return (environment_.empty() ? "/no environment" : environment_) + portable.substr(1);
  return portable.starts_with('/') ? portable : top_ + '/' + portable;
}

std::string OutsideStates::without_top(const std::string& text) const {
  return text::replace_all(text, top_, "\x01");
}

Digest OutsideStates::of(const std::string& file, Read::Kind kind) {
  const auto stamp = files::link_stamp(file);
  if (!stamp) return {};
  if (S_ISLNK(stamp->mode)) return Digest::of(without_top(files::link_target(file).value_or("")));
  if (kind == Read::Kind::Meaning) {
    const tools::Meaning* meaning = tools::meaning_of(file);
    return meaning == nullptr ? unrepeatable_state() : meaning->of(file, top_);
  }
  if (kind == Read::Kind::Names) return Digest::of(text::join(names_without_caches(file), "/"));
  // A runner makes such a folder just to keep its cache in.
  if (S_ISDIR(stamp->mode) && tools::read_rules().installed.has(path::name(file)) &&
      names_without_caches(file).empty())
    return {};
  const std::uint32_t type = stamp->mode & (S_IFMT | S_IXUSR);
  std::string state{static_cast<char>(type >> 8U), static_cast<char>(type)};
  if (kind == Read::Kind::Presence || !S_ISREG(stamp->mode)) return Digest::from_raw(state);
  fingerprint::DiskDigests::Filter filter;
  if (stamp->size <= kLargestWithPlace)
    filter = [&](const std::string& text) {
      const std::string portable = without_environment(without_top(text), file);
      const bool may_name_home = text.starts_with("#!") && home_.size() > 1;
      return may_name_home ? text::replace_all(portable, home_, "~") : portable;
    };
  return Digest::of(state.append(digests_.of_stamped(file, *stamp, filter).raw()));
}

std::string OutsideStates::folder_of_program(const std::string& name) const {
  const auto file = process::find_program(name, session_.environment.get("PATH"), top_);
  return file ? files::real_path(std::string(path::parent(*file))).value_or("") : "";
}

}  // namespace testwake::engine
