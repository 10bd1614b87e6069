// The features that testing some members turns on, as far as the repository's manifests tell.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "crate_graph.hpp"

namespace testwake::tools::cargo {

struct Request {
  size_t crate = 0;
  // Empty for the mere use of an outside crate, which has requests of its own.
  std::string feature;
  // Since resolver 2, what build scripts and macros use has features of its own.
  bool for_host = false;
  // Platforms are not evaluated, so that no target or `--cfg` flag can make this wrong.
  std::set<std::string> conditions;

  bool operator<(const Request& other) const {
    return std::tie(crate, feature, for_host, conditions) <
           std::tie(other.crate, other.feature, other.for_host, other.conditions);
  }
};

// Weak features are not followed, so the requests of several members are the union of each one's.
class Requests {
 public:
  explicit Requests(const CrateGraph& graph) : graph_(graph) {}

  // `features` has "default" where that is on.
  void add_member(size_t member, const Strings& features);
  // Whether one of these holds wherever `request` does.
  bool cover(const Request& request) const;
  const std::set<Request>& all() const { return made_; }
  // False if a request had too many combinations of platforms to follow.
  bool is_complete() const { return is_complete_; }

 private:
  void ask(const Request& from, size_t crate, std::string feature);
  void use(Request from, const Need& need, const Strings& more_features);
  void follow(const Request& request);
  void follow_implied(const Request& request, const std::string& implied);

  const CrateGraph& graph_;
  std::set<Request> made_;
  std::vector<Request> pending_;
  // By a request without its conditions.
  std::map<Request, size_t> variants_;
  bool is_complete_ = true;
};

}  // namespace testwake::tools::cargo
