// Follows adapters' marks, to tell which contexts a thread works for. See model/marks.hpp.
#pragma once

#include <sys/types.h>

#include <map>
#include <unordered_map>

#include "announced_threads.hpp"
#include "built_files.hpp"
#include "left_processes.hpp"
#include "products.hpp"
#include "testwake/model/trace.hpp"
#include "testwake/tools/reads.hpp"

namespace testwake::trace {

class Attribution {
 public:
  using Contexts = std::vector<Context>;

  Attribution(const Scope& scope, Trace& trace);

  Context named(std::string_view name);
  // The marks that name no path.
  void follow(pid_t thread, std::string_view verb, std::string_view rest);
  // The thread is about to make a call on a path.
  void note_call(pid_t thread, bool is_listing);
  Contexts contexts_of(pid_t thread);
  Contexts named_contexts_of(pid_t thread);
  // Whether its use of a path, as it has written it, is its runtime's own. See the mark `runtime`.
  bool is_runtime(pid_t thread, const std::optional<tools::Runtime>& known, std::string_view file);
  // Whether its process has said for whom it works, since it became the program that it is.
  bool has_adapter(pid_t thread) { return processes_[process_of(thread)].has_adapter; }
  void note_new_program(pid_t thread);

  // Whether the command that this thread is about to become may be one that a mark has announced.
  bool awaits_command_from(pid_t thread);
  void note_command(pid_t thread, const Digest& command);
  bool awaits_threads() const { return !announced_.empty(); }
  void note_thread_name(pid_t thread, std::string_view name);

  // What one context has written may be another's input, whether or not the repository holds it.
  void note_write(pid_t thread, const std::string& file, bool keeps_content);
  void note_read(pid_t thread, const std::string& file);
  // True if the use counts by the context of a build's output, and not by itself.
  bool note_product(pid_t thread, const std::string& file, Use::Way way);
  void note_new_folder(pid_t thread, const std::string& folder);
  void note_socket(pid_t thread, bool binds);
  // Whoever connects to another unit's child depends on it, and on that unit.
  void note_server(pid_t thread, const std::string& address);
  void note_client(pid_t thread, const std::string& address);
  // To what may be a server of the build's.
  void note_connection(pid_t thread);

 private:
  struct Process {
    // Tells when it has ended, and so when its id may be another's.
    Descriptor handle;
    Contexts inherited;
    // The units and modules that it was started for.
    Contexts started_for;
    std::map<pid_t, Context> marks;
    pid_t parent = 0;
    // The process that worked for those when it started this one, or one above it.
    pid_t starter = 0;
    // Nothing until it has said.
    std::optional<bool> is_runtime;
    bool has_adapter = false;
  };

  struct Server {
    Contexts started_for;
    Contexts processes;
  };

  pid_t process_of(pid_t thread);
  void meet(pid_t process, pid_t parent);
  void forget_ended();
  bool is_under_another_worker(pid_t process, pid_t worker) const;
  void begin(pid_t thread, Context context);
  void end(Context unit, pid_t worker = 0);
  void end_threads_of(Context owner);
  bool is_runner(pid_t thread);
  void need_whole_units(pid_t thread);
  void add_need(Context context, Context needed);

  Trace& trace_;
  std::unordered_map<std::string, Context> by_name_;
  std::unordered_map<pid_t, Process> processes_;
  std::unordered_map<pid_t, pid_t> by_thread_;
  size_t next_sweep_ = 0;
  // The threads whose listing is for the search, and whether it has begun.
  std::unordered_map<pid_t, bool> searching_;
  std::unordered_map<std::string, Contexts> writers_;
  // By address.
  std::unordered_map<std::string, Server> servers_;
  // The contexts of all the processes that units have started.
  Contexts children_;
  BuiltFiles built_;
  Products products_;
  LeftProcesses left_;
  // Since the build began, something that works for no unit has become a server.
  bool build_serves_ = false;
  // The process that has said what the build made.
  pid_t adapter_ = 0;
  // By digest, in hex.
  std::unordered_map<std::string, Context> commands_;
  // The processes that have become those, until they are seen to have ended.
  std::multimap<Context, pid_t> started_;
  // By process, until the context of its main thread is done.
  std::map<pid_t, AnnouncedThreads> announced_;
};

}  // namespace testwake::trace
