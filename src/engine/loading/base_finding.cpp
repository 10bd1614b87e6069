#include "base_finding.hpp"

#include <fmt/format.h>

#include "testwake/base/error.hpp"
#include "testwake/base/log.hpp"
#include "testwake/ci/systems.hpp"
#include "testwake/git/fetch.hpp"

namespace testwake::engine {
namespace {

// Empty for the default branch.
std::string wanted_base(const Request& request, const Environment& environment,
                        const Registry& registry, const ci::Event& event) {
  // An empty --base is a script's unset variable, not a wish for the default.
  if (request.base == "") throw Error("the base is empty. Pass a branch or a commit");
  for (const auto& name :
       {request.base.value_or(""), environment.get("TESTWAKE_BASE"), event.target, registry.base}) {
    if (!name.empty()) return name;
  }
  return event.default_branch;
}

// A runner that keeps its clone may still have `origin/main` at the push before, and a shallow
// clone may not have it at all. So this goes by name.
bool builds_the_base(const git::Repository& repository, const ci::Event& event,
                     const std::string& base) {
  if (event.branch.empty()) return false;
  return base == event.branch ||
         std::ranges::any_of(git::base_remotes(repository), [&](const std::string& remote) {
           return base == remote + '/' + event.branch || event.branch == remote + '/' + base;
         });
}

void require_the_pull_request(const git::Repository& repository, const std::string& proposed) {
  const auto head = repository.commit_of("HEAD");
  const auto commit = proposed.empty() ? std::nullopt : repository.commit_of(proposed);
  if (head && commit && repository.merge_base(*commit, *head) == commit) return;
  throw Error(
      "HEAD is not known to hold the pull request, which `pull_request_target` does not check "
      "out. Its code may go untested: run on `pull_request` instead");
}

git::FoundBase base_of(const Session& session) {
  const auto& repository = session.place.checkout.repository;
  if (!repository) throw Error(session.place.no_git);
  const ci::Event event = ci::event_of(session.environment);
  if (event.proposed_commit) require_the_pull_request(*repository, *event.proposed_commit);
  const std::string wanted =
      wanted_base(session.request, session.environment, session.place.registry, event);
  if (session.request.commit) return git::find_base(*repository, wanted, session.request.commit);
  const auto head = repository->commit_of("HEAD");
  if (head && builds_the_base(*repository, event, wanted)) return {wanted, *head, true};
  if (head && wanted.empty() && text::is_one_of(event.branch, {"main", "master", "trunk"})) {
    return {event.branch, *head, true};
  }
  git::FoundBase base = git::find_base(*repository, wanted);
  // A remote's HEAD stands for the branch that it points to.
  constexpr std::string_view kRemotes = "refs/remotes/";
  const auto target = !event.branch.empty() && base.ref.ends_with("/HEAD")
                          ? repository->symbolic_target(std::string(kRemotes) + base.ref)
                          : std::nullopt;
  const std::string branch =
      target && target->starts_with(kRemotes) ? target->substr(kRemotes.size()) : base.ref;
  if (head && builds_the_base(*repository, event, branch)) return {base.ref, *head, true};
  return base;
}

bool compares_with_base(const Request& request) {
  return !request.all && !request.names_projects() && !request.plan;
}

}  // namespace

std::shared_future<git::FoundBase> seek_base(const Session& session) {
  const bool is_needed = session.purpose != Purpose::Inspect && compares_with_base(session.request);
  return std::async(is_needed ? std::launch::async : std::launch::deferred, [&session, is_needed] {
    git::FoundBase base = base_of(session);
    if (is_needed) session.place.checkout.repository->files_of_base(base.commit);
    return base;
  });
}

std::string wanted_base(const Place& place, const Request& request,
                        const Environment& environment) {
  return wanted_base(request, environment, place.registry, ci::event_of(environment));
}

void fetch_missing_history(const git::Location& location, const Request& request,
                           const Environment& environment, const Registry& registry) {
  if (!compares_with_base(request)) return;
  try {
    const ci::Event event = ci::event_of(environment);
    const std::string wanted = wanted_base(request, environment, registry, event);
    if (!builds_the_base(git::Repository(location, environment), event, wanted))
      git::fetch_base(location, environment, wanted);
  } catch (const Error& error) {
    log::warn(fmt::format("--fetch failed: {}", error.what()));
  }
}

}  // namespace testwake::engine
