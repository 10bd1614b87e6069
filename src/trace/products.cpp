#include "products.hpp"

namespace testwake::trace {

void Products::start(pid_t builder, Context others) {
  builder_ = builder;
  others_ = others;
  started_ns_ = wall_clock_ns();
}

void Products::add(Context context, const std::string& place) {
  outputs_[files::real_path(place).value_or(place)] = context;
}

std::optional<Context> Products::context_of(const std::string& path) const {
  for (std::string_view place = path; place.size() > 1; place = path::parent(place)) {
    if (const auto found = outputs_.find(std::string(place)); found != outputs_.end())
      return found->second;
  }
  return std::nullopt;
}

bool Products::may_be_one(const std::string& real, const FileStamp& stamp, Use::Way way) const {
  const bool is_file = S_ISREG(stamp.mode);
  const bool is_new = is_file && stamp.changed_ns >= started_ns_;
  if (!path::within(real, scope_.top))
    return is_new && !real.starts_with("/proc/") && !real.starts_with("/sys/");
  const RepoPath file = path::relative(real, path::join(scope_.top, scope_.prefix));
  // An incremental build leaves an old file as it is, and may yet make it anew in the next run.
  const bool is_used = way == (is_file ? Use::Way::Read : Use::Way::List);
  return (is_new || is_used) && real != scope_.top && !text::has(real, "/.git/") &&
         !scope_.tree.has_file(file) && !scope_.tree.has_folder(file);
}

}  // namespace testwake::trace
