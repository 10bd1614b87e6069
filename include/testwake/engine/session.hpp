// The first stage: from a folder to its files, projects and input graph.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "testwake/cache/local_cache.hpp"
#include "testwake/cache/shared_cache.hpp"
#include "testwake/engine/request.hpp"
#include "testwake/git/base.hpp"
#include "testwake/git/work_tree.hpp"
#include "testwake/graph/input_graph.hpp"
#include "testwake/model/registry.hpp"
#include "testwake/model/task.hpp"
#include "testwake/sources/scan_cache.hpp"

namespace testwake::engine {

// What can be known without listing the files.
struct Place {
  std::string root;
  Registry registry;
  git::Checkout checkout;
  // Why there is no repository to ask, with the cure.
  std::string no_git;
  // There is a repository, but which ignored files it tracks cannot be learned.
  bool inputs_unknown = false;
};

// Throws Error for a mistake in the registry.
Place find_place(const Request& request, const Environment& variables);

class Session {
 public:
  // Found together, since a task may add a project.
  struct Loaded {
    std::shared_ptr<const Workspace> workspace;
    std::vector<Task> tasks;
  };

  // `known` is a work tree that is being followed, and takes the place of a scan.
  Session(Request wanted, const Environment& variables, Purpose aim = Purpose::Inspect,
          const git::WorkTree* known = nullptr);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const FileTree& tree() const { return work.tree(); }
  const StateFolder& state() const;
  // Throws Error with the nearest name.
  size_t project_named(const std::string& name) const;
  // Of the tasks that the request stands for, each once, with "test" first if it is among them.
  Strings goal_names() const;
  // Of all the tasks that could be asked for.
  Strings task_names() const;

  const Request request;
  const Purpose purpose;
  // Without the shared cache's variables, so that no child process can be given them.
  const Environment environment;
  const Environment withheld;
  const Place place;
  // Null if there is none. Under --no-cache it still tells which reads select a project.
  const std::unique_ptr<cache::SharedCache> shared;
  // Sought while the work tree is scanned. get() throws Error with the cause and the cure.
  const std::shared_future<git::FoundBase> base;
  // Shared by today's workspace and any commit's.
  mutable sources::ScanCache scans;
  const bool is_followed;
  const git::WorkTree work;
  const Loaded loaded;
  const std::shared_ptr<const Workspace> workspace;
  // The requested tasks, and all that they come after. For tests alone, Workspace::steps.
  const std::vector<Task>& tasks;
  const graph::InputGraph graph;
  // Nothing under --no-cache.
  std::optional<cache::LocalCache> cache;
  // Null without a cache.
  std::unique_ptr<cache::OutputStore> outputs;
};

}  // namespace testwake::engine
