#include "attribution.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "callers.hpp"
#include "testwake/base/path.hpp"
#include "testwake/model/intact_contexts.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::trace {
namespace {

// Each process that is known holds a descriptor, so those that have ended are dropped this often.
constexpr size_t kProcessesBetweenSweeps = 32;

// False where the kernel does not tell.
bool has_started(pid_t process, pid_t thread, pid_t child) {
  const auto children = files::read(fmt::format("/proc/{}/task/{}/children", process, thread));
  return text::has(' ' + children.value_or(""), fmt::format(" {} ", child));
}

// Whoever finds a file there has also read the source that it was made from.
bool is_compile_cache(std::string_view file) {
  for (const auto part : tools::read_rules().compile_caches) {
    if (text::has(file, part)) return true;
  }
  return file.starts_with("/dev/") && !file.starts_with("/dev/shm/");
}

}  // namespace

Attribution::Attribution(const Scope& scope, Trace& trace)
    : trace_(trace),
      built_(scope),
      products_(scope),
      left_([this](Context child) { add_need(kSharedContext, child); }) {
  for (const auto& name : trace.contexts) by_name_.emplace(name, by_name_.size());
}

Context Attribution::named(std::string_view name) {
  const auto [known, is_new] = by_name_.try_emplace(std::string(name), trace_.contexts.size());
  if (is_new) trace_.contexts.emplace_back(name);
  return known->second;
}

void Attribution::add_need(Context context, Context needed) {
  if (context != needed && needed >= kFirstNamedContext) trace_.needs.emplace(context, needed);
}

void Attribution::follow(pid_t thread, std::string_view verb, std::string_view rest) {
  searching_.erase(thread);
  const size_t split = std::min(rest.find('\n'), rest.size());
  const auto context = rest.substr(0, split);
  const auto other = rest.substr(std::min(split + 1, rest.size()));
  if (verb == "in" || verb == "runtime") processes_[process_of(thread)].has_adapter = true;
  if (verb == "in") {
    begin(thread, named(rest));
  } else if (verb == "out") {
    processes_[process_of(thread)].marks.erase(thread);
  } else if (verb == "done") {
    end_threads_of(named(rest));
    end(named(rest), process_of(thread));
  } else if (verb == "need") {
    add_need(named(context), named(other));
  } else if (verb == "start") {
    commands_[std::string(other)] = named(context);
  } else if (verb == "thread") {
    const pid_t process = process_of(thread);
    announced_.try_emplace(process, process, contexts_of(process).front())
        .first->second.expect(named(context), other);
  } else if (verb == "made") {
    adapter_ = process_of(thread);
    built_.add(named(context), std::string(other));
  } else if (verb == "builds") {
    products_.start(process_of(thread), named(rest));
  } else if (verb == "output") {
    products_.add(named(context), std::string(other));
  } else if (verb == "use") {
    for (const Context user : contexts_of(thread)) add_need(user, named(rest));
  } else if (verb == "runtime") {
    std::optional<bool>& is_runtime = processes_[process_of(thread)].is_runtime;
    is_runtime = is_runtime.value_or(true) && rest != "off";
  } else if (verb == "search") {
    searching_[thread] = false;
  }
}

bool Attribution::is_runtime(pid_t thread, const std::optional<tools::Runtime>& known,
                             std::string_view file) {
  using Kind = tools::Runtime::Kind;
  if (file.empty() || (known && (known->covers == nullptr || !known->covers(file)))) return false;
  const Process& process = processes_[process_of(thread)];
  if (!known || known->kind == Kind::Claims) return process.is_runtime.value_or(known.has_value());
  const auto parent = processes_.find(process.parent);
  return parent != processes_.end() && parent->second.is_runtime.value_or(false);
}

void Attribution::note_new_program(pid_t thread) {
  Process& process = processes_[process_of(thread)];
  process.is_runtime.reset();
  process.has_adapter = false;
}

void Attribution::note_call(pid_t thread, bool is_listing) {
  const auto found = searching_.find(thread);
  if (found == searching_.end()) return;
  if (is_listing) {
    found->second = true;
  } else if (found->second) {
    searching_.erase(found);
  }
}

Attribution::Contexts Attribution::contexts_of(pid_t thread) {
  if (searching_.contains(thread)) return {kSearchContext};
  const Process& process = processes_[process_of(thread)];
  if (const auto own = process.marks.find(thread); own != process.marks.end()) return {own->second};
  if (process.marks.empty())
    return process.inherited.empty() ? Contexts{kSharedContext} : process.inherited;
  Contexts all;
  for (const auto& [marked, context] : process.marks) all.push_back(context);
  sort_unique(all);
  return all;
}

pid_t Attribution::process_of(pid_t thread) {
  if (const auto known = by_thread_.find(thread); known != by_thread_.end()) return known->second;
  if (processes_.size() >= next_sweep_) forget_ended();
  const Lineage lineage = lineage_of(thread);
  if (!processes_.contains(lineage.process)) meet(lineage.process, lineage.parent);
  return by_thread_[thread] = lineage.process;
}

// A unit's process gets a context of its own, in case it outlives the unit. An orphan is shared.
void Attribution::meet(pid_t process, pid_t parent) {
  Process made{Descriptor(static_cast<int>(syscall(SYS_pidfd_open, process, 0)))};
  made.parent = parent;
  if (parent > 1 && parent != getpid() && parent != products_.builder()) {
    const Process& above = processes_[process_of(parent)];
    if (above.marks.empty()) {
      made.inherited = above.inherited;
      made.started_for = above.started_for;
    }
    made.starter = above.marks.empty() ? above.starter : parent;
    auto marks = above.marks;
    const auto starter = std::find_if(marks.begin(), marks.end(), [&](const auto& mark) {
      return marks.size() > 1 && has_started(parent, mark.first, process);
    });
    if (starter != marks.end()) marks = {*starter};
    for (const auto& [thread, context] : marks)
      (context < kFirstNamedContext ? made.inherited : made.started_for).push_back(context);
    if (!above.marks.empty() && !made.started_for.empty()) {
      made.inherited.push_back(named(fmt::format("a child process #{}", trace_.contexts.size())));
      children_.push_back(made.inherited.back());
      for (const Context context : made.started_for) add_need(context, made.inherited.back());
    }
  }
  processes_[process] = std::move(made);
}

void Attribution::forget_ended() {
  std::vector<pollfd> handles;
  handles.reserve(processes_.size());
  for (const auto& [id, process] : processes_) handles.push_back({process.handle.get(), POLLIN, 0});
  poll(handles.data(), handles.size(), 0);
  auto handle = handles.begin();
  for (auto each = processes_.begin(); each != processes_.end(); ++handle) {
    const bool has_ended = handle->fd < 0 ? kill(each->first, 0) != 0 : handle->revents != 0;
    each = has_ended ? processes_.erase(each) : std::next(each);
  }
  by_thread_.clear();
  for (const auto& [id, process] : processes_) by_thread_[id] = id;
  next_sweep_ = processes_.size() + kProcessesBetweenSweeps;
}

// Workers may share the tests of one file, and each says when its own part has ended.
bool Attribution::is_under_another_worker(pid_t process, pid_t worker) const {
  const auto own = processes_.find(worker);
  if (own == processes_.end()) return false;
  auto each = processes_.find(process);
  // An id that has been given out again could close a loop.
  for (size_t left = processes_.size(); left > 0 && each != processes_.end() && each != own;
       --left) {
    if (each->second.parent == own->second.parent) return !each->second.marks.empty();
    each = processes_.find(each->second.parent);
  }
  return false;
}

void Attribution::begin(pid_t thread, Context context) {
  if (!left_.empty()) {
    forget_ended();
    left_.note_work(process_of(thread), context, [&](pid_t id) { return processes_.contains(id); });
  }
  processes_[process_of(thread)].marks[thread] = context;
}

// Later units may use a process that is left, as they do a server that the first one starts.
void Attribution::end(Context unit, pid_t worker) {
  forget_ended();
  left_.note_end(unit, [&](Context child) {
    return std::ranges::any_of(
        processes_, [&](const auto& each) { return contains(each.second.inherited, child); });
  });
  const auto own = processes_.find(worker);
  const bool is_idle =
      own != processes_.end() &&
      std::ranges::all_of(own->second.marks, [&](const auto& mark) { return mark.second == unit; });
  for (auto& [id, process] : processes_) {
    if (is_under_another_worker(id, worker)) continue;
    std::erase_if(process.marks, [&](const auto& mark) { return mark.second == unit; });
    if (!contains(process.started_for, unit)) continue;
    if (is_idle && process.starter == worker) {
      left_.add(process.inherited.back(), unit, worker);
    } else {
      add_need(kSharedContext, process.inherited.back());
    }
  }
}

bool Attribution::awaits_command_from(pid_t thread) {
  return !commands_.empty() && contexts_of(thread) == Contexts{kSharedContext};
}

// Only a later unit could use what an earlier one has left running, so ends are noted here.
void Attribution::note_command(pid_t thread, const Digest& command) {
  const auto announced = commands_.find(command.hex());
  if (announced == commands_.end()) return;
  forget_ended();
  for (auto each = started_.begin(); each != started_.end();) {
    const auto [unit, process] = *each;
    each = processes_.contains(process) ? std::next(each) : started_.erase(each);
    if (!started_.contains(unit)) end(unit);
  }
  const pid_t process = process_of(thread);
  processes_[process].marks[thread] = announced->second;
  started_.emplace(announced->second, process);
}

void Attribution::note_thread_name(pid_t thread, std::string_view name) {
  const auto threads = announced_.find(process_of(thread));
  if (threads == announced_.end()) return;
  for (const Context ended : threads->second.take_ended()) end(ended);
  if (const auto context = threads->second.context_of(thread, name)) begin(thread, *context);
}

void Attribution::end_threads_of(Context owner) {
  const auto threads = std::ranges::find_if(
      announced_, [&](const auto& each) { return each.second.owner() == owner; });
  if (threads == announced_.end()) return;
  for (const Context ended : threads->second.take_ended()) end(ended);
  for (const Context doubted : threads->second.doubted()) add_need(owner, doubted);
  announced_.erase(threads);
}

// The adapter, or the runner that it has started. They read the build's lists of tests.
bool Attribution::is_runner(pid_t thread) {
  const pid_t process = process_of(thread);
  return process == adapter_ || processes_[process].parent == adapter_;
}

Attribution::Contexts Attribution::named_contexts_of(pid_t thread) {
  Contexts contexts = contexts_of(thread);
  std::erase_if(contexts, [](Context context) { return context < kFirstNamedContext; });
  return contexts;
}

bool Attribution::note_product(pid_t thread, const std::string& file, Use::Way way) {
  const Contexts users = products_.builder() == 0 ? Contexts() : named_contexts_of(thread);
  if (users.empty()) return false;
  const auto stamp = files::stamp(file);
  if (!stamp) return products_.is_counted_by_context(path::join("", file));
  const std::string real = files::real_path(file).value_or(file);
  const auto output = products_.context_of(real);
  auto places = path::ancestors(real);
  places.emplace_back(real);
  const auto is_from_tests = [&](std::string_view place) {
    return writers_.contains(std::string(place));
  };
  if (output ? !S_ISDIR(stamp->mode) || way == Use::Way::List
             : products_.may_be_one(real, *stamp, way) &&
                   std::ranges::none_of(places, is_from_tests)) {
    for (const Context user : users) add_need(user, output.value_or(products_.others()));
  }
  return products_.is_counted_by_context(real);
}

void Attribution::note_new_folder(pid_t thread, const std::string& folder) {
  if (products_.builder() != 0 && !files::link_stamp(folder)) note_write(thread, folder, false);
  if (left_.empty()) return;
  for (const Context writer : named_contexts_of(thread)) left_.note_write(writer);
}

void Attribution::note_socket(pid_t thread, bool binds) {
  const Contexts users = named_contexts_of(thread);
  for (const Context user : users) left_.note_socket(user);
  if (products_.builder() == 0) return;
  build_serves_ |= binds && users.empty();
}

void Attribution::note_connection(pid_t thread) {
  if (!build_serves_) return;
  for (const Context user : named_contexts_of(thread)) add_need(user, products_.others());
}

// A daemon reads its settings and then forks. Nothing shows whose child the orphan was.
void Attribution::note_server(pid_t thread, const std::string& address) {
  if (address.empty()) return;
  const Process& process = processes_[process_of(thread)];
  Server& server = servers_[address] = {};
  if (!process.marks.empty()) return;
  server = {process.started_for, process.started_for.empty() ? children_ : process.inherited};
}

void Attribution::note_client(pid_t thread, const std::string& address) {
  const auto found = servers_.find(address);
  if (found == servers_.end()) return;
  const Server& server = found->second;
  const Contexts clients = named_contexts_of(thread);
  const Contexts& starters = processes_[process_of(thread)].started_for;
  const auto is_its_own = [&](Context unit) {
    return contains(clients, unit) || contains(starters, unit);
  };
  if (std::ranges::any_of(server.started_for, is_its_own)) return;
  for (const Context client : clients) {
    for (const Context needed : server.started_for) add_need(client, needed);
    for (const Context needed : server.processes) add_need(client, needed);
  }
}

void Attribution::note_write(pid_t thread, const std::string& file, bool keeps_content) {
  if (is_compile_cache(file)) return;
  const Contexts writers = named_contexts_of(thread);
  if (writers.empty()) return;
  for (const Context writer : writers) left_.note_write(writer);
  Contexts& known = writers_[file];
  if (!keeps_content) known.clear();
  for (const Context writer : writers) {
    if (known.empty() || known.back() != writer) known.push_back(writer);
  }
}

void Attribution::note_read(pid_t thread, const std::string& file) {
  if (writers_.empty() && adapter_ == 0) return;
  bool is_from_tests = false;
  auto places = path::ancestors(file);
  places.emplace_back(file);
  for (const auto place : places) {
    const auto found = writers_.find(std::string(place));
    if (found == writers_.end()) continue;
    is_from_tests = true;
    for (const Context reader : contexts_of(thread)) {
      for (const Context writer : found->second) add_need(reader, writer);
    }
  }
  if (adapter_ == 0 || is_from_tests || is_compile_cache(file) || is_runner(thread)) return;
  for (const Context maker : built_.makers_of(file)) {
    for (const Context reader : contexts_of(thread)) add_need(reader, maker);
    if (maker == kSharedContext) need_whole_units(thread);
    // The first backtrace loads the program's debug information for all its threads.
    const auto threads = announced_.find(process_of(thread));
    if (threads != announced_.end() &&
        files::stamp(file) == files::stamp(fmt::format("/proc/{}/exe", thread)))
      add_need(threads->second.owner(), maker);
  }
}

// A key cannot answer for a file that the build may have made on the side, as a macro does.
void Attribution::need_whole_units(pid_t thread) {
  Contexts readers = contexts_of(thread);
  const Contexts& starters = processes_[process_of(thread)].started_for;
  readers.insert(readers.end(), starters.begin(), starters.end());
  for (const Context reader : readers) {
    const std::string unit(unit_of_keyed(trace_.contexts[reader]));
    if (!unit.empty()) add_need(reader, named(unit));
  }
}

}  // namespace testwake::trace
