// Go's last line on each package, as text or as an event.
#pragma once

#include <map>
#include <set>
#include <string>

namespace testwake::tools::go {

class Summaries {
 public:
  void read_line(const std::string& line);

  bool passes(const std::string& package) const { return passed_.contains(package); }
  bool fails(const std::string& package) const { return failed_.contains(package); }
  // As in "coverage: 80.0% of statements". Empty if go said none.
  std::string coverage_of(const std::string& package) const;

 private:
  std::set<std::string> passed_;
  std::set<std::string> failed_;
  std::map<std::string, std::string> coverage_;
};

// What go prints for a package whose result it takes from its own cache.
std::string summary_of_pass(const std::string& package, const std::string& coverage,
                            bool as_events);

}  // namespace testwake::tools::go
