#include "call_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <sys/socket.h>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "testwake/base/platform.hpp"
#include "testwake/base/shebang.hpp"

namespace testwake::trace {
namespace {

using Kind = Call::Kind;
using Way = Use::Way;

bool gains_privileges(const std::string& program) {
  struct stat status {};
  if (stat(program.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != geteuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getegid()) ||
         (geteuid() != 0 && getxattr(program.c_str(), "security.capability", nullptr, 0) > 0);
}

// The kernel opens a script's interpreter without a call that could be trapped.
std::string interpreter_of(const std::string& script) {
  const std::string line = shebang::line_of(script).value_or("");
  const auto words = text::words(line);
  return words.empty() ? "" : std::string(words.front());
}

}  // namespace

void CallReader::mark_incomplete(std::string cause) {
  if (trace_.incomplete.empty()) trace_.incomplete = std::move(cause);
}

// Container profiles from before 2021 deny the quick way.
bool CallReader::read_memory(std::uint64_t address, char* into, size_t size) const {
  const iovec local{into, size};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process.
  const iovec remote{reinterpret_cast<void*>(address), size};
  if (process_vm_readv(thread_, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size))
    return true;
  if (errno != EPERM && errno != ENOSYS) return false;
  const Descriptor memory = files::open_to_read(fmt::format("/proc/{}/mem", thread_));
  return memory &&
         pread(memory.get(), into, size, static_cast<off_t>(address)) == static_cast<ssize_t>(size);
}

// In short pieces, each within a page: most paths are short, and the next page may be unmapped.
std::optional<std::string> CallReader::memory_at(std::uint64_t address, size_t most, bool as_text) {
  constexpr size_t kPage = 4096;
  std::array<char, 512> piece;
  std::string bytes;
  while (bytes.size() < most) {
    const size_t size = std::min({piece.size(), kPage - address % kPage, most - bytes.size()});
    if (!read_memory(address, piece.data(), size)) {
      // With a bad address or a dead caller, the call does nothing either.
      if (errno != EFAULT && errno != ESRCH && errno != EIO && errno != ENOENT)
        mark_incomplete("a process's memory could not be read");
      return std::nullopt;
    }
    const size_t length = as_text ? strnlen(piece.data(), size) : size;
    bytes.append(piece.data(), length);
    if (length < size) break;
    address += size;
  }
  return bytes;
}

std::optional<std::string> CallReader::folder_of(int position) {
  const int descriptor = position < 0 ? AT_FDCWD : static_cast<int>(trapped_->data.args[position]);
  auto folder = files::link_target(descriptor == AT_FDCWD
                                       ? fmt::format("/proc/{}/cwd", thread_)
                                       : fmt::format("/proc/{}/fd/{}", thread_, descriptor));
  if (!folder && (errno == EACCES || errno == EPERM || errno == ENAMETOOLONG)) {
    mark_incomplete("a process's folder could not be read");
  }
  return folder && folder->starts_with('/') ? folder : std::nullopt;
}

std::optional<std::string> CallReader::path_of(int folder, int position) {
  if (position < 0) return folder_of(folder);
  auto written = memory_at(trapped_->data.args[position], PATH_MAX, true);
  if (!written || (written->empty() && folder < 0)) return std::nullopt;
  if (attribution_ && written->starts_with(marks::kMarkFolder)) {
    follow_mark(std::string_view(*written).substr(marks::kMarkFolder.size()));
    return std::nullopt;
  }
  if (written->starts_with("/dev/fd/")) written->replace(0, std::strlen("/dev"), "/proc/self");
  for (const std::string_view self : {"/proc/self/", "/proc/thread-self/"}) {
    if (written->starts_with(self))
      written->replace(0, self.size(), fmt::format("/proc/{}/", thread_));
  }
  while (written->size() > 1 && written->back() == '/') written->pop_back();
  if (written->starts_with('/')) return written;
  auto start = folder_of(folder);
  if (start && !written->empty()) start->append(*start == "/" ? "" : "/").append(*written);
  return start;
}

void CallReader::follow_mark(std::string_view mark) {
  if (!attribution_) return;
  const auto verb = mark.substr(0, mark.find('/'));
  const auto rest = mark.substr(std::min(verb.size() + 1, mark.size()));
  if (verb == "judge" && judge_) judge_();
  if (verb == "finds") trace_.search_patterns.emplace(rest);
  if (const size_t end = rest.find('\n'); verb == "unknown" && end != std::string_view::npos) {
    trace_.servers[std::string(rest.substr(end))].uses.insert(
        {.way = Way::Read, .context = attribution_->named(rest.substr(0, end))});
  }
  const size_t split = rest.find("\n/");
  if (!text::is_one_of(verb, {"read", "probe", "list", "take"}) || split == std::string_view::npos)
    return attribution_->follow(thread_, verb, rest);
  const Context context = attribution_->named(rest.substr(0, split));
  const std::string file = path::join("", rest.substr(split + 1));
  Way way = verb == "read" ? Way::Read : verb == "list" ? Way::List : Way::Probe;
  if (verb == "take") {
    const auto is_served = [&](Way asked) {
      const auto traced = trace_.paths.find(path::relative(file, top_));
      return traced != trace_.paths.end() &&
             std::any_of(traced->second.uses.begin(), traced->second.uses.end(),
                         [&](const Use& use) {
                           return use.context == kServingContext && use.way == asked;
                         });
    };
    way = files::is_folder(file) ? Way::List : Way::Read;
    const bool is_built = trace_.derived.contains(files::real_path(file).value_or(file));
    if (!is_built &&
        (way == Way::List ? !is_served(way) : !is_served(Way::Probe) || is_served(way)))
      return;
  }
  paths_.use(file, way, true, [&](Way settled) {
    return std::vector<Use>{{.way = settled, .context = context, .claimed = true}};
  });
}

std::vector<Use> CallReader::describe(Way way, std::string_view file) {
  Use use = callers_.describe(thread_, way);
  // A tool may say for whom a process works that has sent no mark, and has inherited none.
  const Context unmarked = std::exchange(use.context, kSharedContext);
  if (!attribution_ || callers_.hosts_tests(thread_)) return {use};
  use.by_meaning |= attribution_->is_runtime(thread_, callers_.runtime_of(thread_), file);
  std::vector<Use> uses;
  for (Context context : attribution_->contexts_of(thread_)) {
    if (context == kSharedContext && !attribution_->has_adapter(thread_)) context = unmarked;
    // Whatever a unit starts is part of its test.
    uses.push_back(
        context < kFirstNamedContext
            ? use
            : Use{.way = way, .incremental = use.incremental, .by_meaning = use.by_meaning});
    uses.back().context = context;
    uses.back().in_runner = way == Way::Probe && attribution_->has_adapter(thread_);
    uses.back().by_meaning |= context == kSearchContext;
    // What an adapter looks at for itself, such as a lockfile, is no input of the tests.
    if (context == kSearchContext && program_of(thread_) == path::name(platform::own_program()))
      uses.back().by = Use::By::Crawl;
  }
  return uses;
}

void CallReader::note_write(const std::string& file, bool keeps_content) {
  if (attribution_) attribution_->note_write(thread_, file, keeps_content);
}

int CallReader::read(const seccomp_notif& trapped) {
  trapped_ = &trapped;
  thread_ = static_cast<pid_t>(trapped.pid);
  const Call* call = call_numbered(trapped.data.arch, trapped.data.nr);
  if (call == nullptr) {
    mark_incomplete("a 32-bit program ran");
    signals_.lose_track();
  } else if (call->kind == Kind::Handle) {
    handle(static_cast<int>(trapped.data.args[0]), trapped.data.args[call->flags]);
  } else if (call->kind == Kind::Signal) {
    signals_.sent(static_cast<int>(trapped.data.args[call->flags]));
  } else if (call->kind == Kind::Timer) {
    const std::string_view name = call->name;
    signals_.expected(SIGALRM);
    // Other timers send other signals.
    if (name != "alarm" && (name != "setitimer" || trapped.data.args[0] != ITIMER_REAL))
      signals_.lose_track();
  } else if (call->kind == Kind::Name) {
    if (!attribution_ || !attribution_->awaits_threads()) return 0;
    const auto name =
        memory_at(trapped.data.args[call->path], AnnouncedThreads::kLongestName, true);
    attribution_->note_thread_name(thread_, name.value_or(""));
  } else if (call->kind == Kind::Ring) {
    // Some programs fall back to plain calls. Another might skip its tests instead.
    if (tools::read_rules().work_without_io_uring.has(program_of(thread_))) return ENOSYS;
    mark_incomplete("a program used io_uring");
  } else if (call->kind == Kind::Connect || call->kind == Kind::Bind) {
    use_socket(*call);
  } else if (call->kind == Kind::Accept) {
    const std::string port =
        servers_.note_listen(thread_, static_cast<int>(trapped.data.args[0]),
                             attribution_ && !attribution_->named_contexts_of(thread_).empty());
    if (attribution_) attribution_->note_server(thread_, port);
  } else if (call->kind == Kind::Mount) {
    mark_incomplete("a program changed its root or its mounts");
  } else if (call->kind == Kind::Listen) {
    effect_.may_fail = "it wanted a seccomp listener of its own";
  } else if (const auto file = path_of(call->folder, call->path)) {
    if (const std::string source = callers_.observe(thread_, *file); !source.empty())
      use(source, Way::Read, true);
    if (!callers_.hidden_reads().empty()) mark_incomplete(std::string(callers_.hidden_reads()));
    if (attribution_) attribution_->note_call(thread_, call->kind == Kind::List);
    read_path_call(*call, *file, call->flags < 0 ? 0 : trapped.data.args[call->flags]);
  }
  return 0;
}

void CallReader::read_path_call(const Call& call, const std::string& file, std::uint64_t flags) {
  switch (call.kind) {
    case Kind::OpenHow:
      if (const auto how = memory_at(flags, sizeof flags, false)) {
        std::memcpy(&flags, how->data(), sizeof flags);
        open(file, flags);
      }
      return;
    case Kind::Open:
      return open(file, flags);
    case Kind::Probe:
      return use(file, Way::Probe, (flags & AT_SYMLINK_NOFOLLOW) == 0);
    case Kind::ProbeLink:
      return use(file, Way::Probe, false);
    case Kind::List:
      return use(file, Way::List, false);
    case Kind::Execute:
      note_command(trapped_->data.args[call.path + 1]);
      return execute(file);
    case Kind::Write:
      note_write(file, false);
      return paths_.write(file, false);
    case Kind::Touch:
      use(file, Way::Probe, true);
      return paths_.touch(file);
    case Kind::Remove:
      return paths_.write(file, true);
    case Kind::Make:
      if (attribution_) attribution_->note_new_folder(thread_, file);
      return paths_.make(file);
    case Kind::Rename:
    case Kind::Link:
      return rename_or_link(call, file);
    case Kind::Connect:
    case Kind::Bind:
    case Kind::Accept:
    case Kind::Ring:
    case Kind::Mount:
    case Kind::Listen:
    case Kind::Handle:
    case Kind::Signal:
    case Kind::Timer:
    case Kind::Name:
      return;
  }
}

void CallReader::rename_or_link(const Call& call, const std::string& target) {
  const auto source = call.folder < 0 ? path_of(-1, 0) : path_of(0, 1);
  const bool is_own_work = source && paths_.is_own_work(*source);
  // The source's content can now be read under another name.
  if (source) use_in_full(*source);
  note_write(target, false);
  if (call.kind == Kind::Link) return paths_.make(target);
  if (source) {
    for (const auto& below : paths_.listed_below(*source)) use_in_full(below);
    paths_.write(*source, true);
  }
  if (std::string_view(call.name) == "renameat2" && (trapped_->data.args[4] & RENAME_EXCHANGE) != 0)
    mark_incomplete("a program exchanged two paths");
  paths_.move_in(target, is_own_work);
}

// A package manager looks for updates, or downloads what its lockfile names by content.
void CallReader::use_socket(const Call& call) {
  const auto& arguments = trapped_->data.args;
  const int socket = static_cast<int>(arguments[0]);
  const auto address =
      memory_at(arguments[call.path],
                std::min<size_t>(arguments[call.path + 1], sizeof(sockaddr_storage)), false);
  if (!address) return;
  const std::string folder = folder_of(-1).value_or("/");
  if (attribution_) {
    attribution_->note_socket(thread_, call.kind == Kind::Bind);
    const std::string name = Servers::name_of(*address, folder);
    if (call.kind == Kind::Connect) {
      attribution_->note_client(thread_, name);
      if (servers_.may_be_a_builds(thread_, socket, *address, folder))
        attribution_->note_connection(thread_);
    } else if (name.starts_with('/') || name.starts_with('@')) {
      // A port is known only once the socket listens.
      attribution_->note_server(thread_, name);
    }
  }
  if (call.kind == Kind::Bind) return servers_.note_bind(thread_, socket, *address, folder);
  if (callers_.describe(thread_, Way::Read).by == Use::By::Toolchain) return;
  const auto server = servers_.other_server(thread_, socket, *address, folder);
  if (!server) return;
  trace_.uses_server = true;
  trace_.server_paths.insert(server->paths.begin(), server->paths.end());
  for (auto& use : describe(Way::Read)) trace_.servers[server->address].uses.insert(std::move(use));
}

void CallReader::open(const std::string& file, std::uint64_t flags) {
  const bool follow = (flags & O_NOFOLLOW) == 0;
  if ((flags & (O_PATH | O_DIRECTORY)) != 0) return use(file, Way::Probe, follow);
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) {
    note_write(file, true);
    return paths_.make(file);
  }
  if ((flags & O_TRUNC) != 0 || ((flags & O_CREAT) != 0 && !files::stamp(file))) {
    note_write(file, false);
    return paths_.write(file, false, (flags & O_APPEND) != 0);
  }
  if ((flags & O_ACCMODE) == O_WRONLY) {
    note_write(file, true);
    return paths_.add_to(file);
  }
  // A file opened for both may well be only read. If it is rewritten, its stamp will show that.
  use(file, Way::Read, follow);
}

void CallReader::note_command(std::uint64_t arguments) {
  constexpr size_t kLongestArgument = 128U << 10U;
  if (!attribution_ || !attribution_->awaits_command_from(thread_)) return;
  Hasher command;
  command.field(folder_of(-1).value_or(""));
  for (std::uintptr_t word = 0;; arguments += sizeof word) {
    const auto bytes = memory_at(arguments, sizeof word, false);
    if (!bytes) return;
    std::memcpy(&word, bytes->data(), sizeof word);
    if (word == 0) break;
    command.field(memory_at(word, kLongestArgument, true).value_or(""));
  }
  attribution_->note_command(thread_, command.finish());
}

void CallReader::execute(const std::string& file) {
  const auto by_caller = [&](Way way) { return describe(way); };
  if (attribution_) {
    // A process is its parent's as of now, and the parent may have moved on by its first read.
    attribution_->contexts_of(thread_);
    attribution_->note_read(thread_, file);
    attribution_->note_product(thread_, file, Way::Read);
  }
  paths_.execute(file, by_caller);
  if (const std::string interpreter = interpreter_of(file); !interpreter.empty()) {
    const std::string program = path::join(folder_of(-1).value_or("/"), interpreter);
    if (attribution_) attribution_->note_read(thread_, program);
    paths_.execute(program, by_caller);
  }
  callers_.forget(thread_);
  if (!files::is_file(file)) return;
  if (attribution_) attribution_->note_new_program(thread_);
  if (std::string hidden = hidden_work_of(path::name(file)); !hidden.empty())
    mark_incomplete(std::move(hidden));
  if (dropped_privileges_ && gains_privileges(file)) {
    effect_ = {fmt::format("{} needs its setuid rights", path::name(file)), true};
  }
}

void CallReader::handle(int signal, std::uint64_t action) {
  struct {
    std::uintptr_t handler;
    unsigned long flags;
  } start{};
  const auto bytes = memory_at(action, sizeof start, false);
  if (bytes) std::memcpy(&start, bytes->data(), sizeof start);
  const bool has_no_handler = start.handler <= reinterpret_cast<std::uintptr_t>(SIG_IGN);
  // A one-time handler, as some runtimes set, ends the process.
  if (bytes && (has_no_handler || (start.flags & (SA_RESTART | SA_RESETHAND)) != 0)) return;
  // Every pipeline would put dash's next stat at risk. It retries whatever else SIGCHLD
  // interrupts, so the flag changes nothing but that.
  if (bytes && signal == SIGCHLD && program_of(thread_) == "dash") {
    start.flags |= SA_RESTART;
    const iovec local{&start, sizeof start};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process.
    const iovec remote{reinterpret_cast<void*>(action), sizeof start};
    if (process_vm_writev(thread_, &local, 1, &remote, 1, 0) == sizeof start) return;
  }
  signals_.handled_without_restart(signal, thread_);
}

void CallReader::use_in_full(const std::string& file) {
  if (attribution_) attribution_->note_read(thread_, file);
  if (attribution_ && attribution_->note_product(thread_, file, Way::Read)) return;
  paths_.use(file, Way::Read, false, [&](Way settled) { return describe(settled); });
}

void CallReader::use(const std::string& file, Way way, bool follow) {
  if (attribution_ && way == Way::Read) attribution_->note_read(thread_, file);
  if (attribution_ && attribution_->note_product(thread_, file, way)) return;
  paths_.use(file, way, follow, [&](Way settled) { return describe(settled, file); });
}

}  // namespace testwake::trace
