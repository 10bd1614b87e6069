// Tells a server that the run has started from one that was there already.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <set>
#include <string>

#include "testwake/base/text.hpp"

namespace testwake::trace {

class Servers {
 public:
  // `address` is the bytes of a sockaddr, and `folder` the thread's working folder.
  void note_bind(pid_t thread, int socket, const std::string& address, const std::string& folder);
  // Gives the port as name_of() would; empty if it has none.
  std::string note_listen(pid_t thread, int socket, bool is_a_units);
  // The same for a server and its clients, whichever host they name. Empty for another family.
  static std::string name_of(const std::string& address, const std::string& folder);
  // False for a service of the system, and for a port on which only units have listened.
  bool may_be_a_builds(pid_t thread, int socket, const std::string& address,
                       const std::string& folder) const;

  struct Found {
    // For a person to read.
    std::string address;
    // The working folder, the program and the files on the command line of its process, if that
    // is on this machine and can be looked at. Only the first time.
    Strings paths;
  };
  // Nothing if the server is the run's own, or if nothing would answer.
  std::optional<Found> other_server(pid_t thread, int socket, const std::string& address,
                                    const std::string& folder);

  // Where it tried to connect while nothing listened, and started no server itself.
  std::set<std::string> refused() const;

 private:
  std::optional<Found> local_server(pid_t thread, const std::string& protocol, unsigned port);
  Found found_at(std::string address, const std::string& inode);

  // As /proc names them.
  std::set<std::string> own_inodes_;
  std::set<std::string> own_addresses_;
  std::set<std::string> other_addresses_;
  std::set<std::string> refused_;
  // By TCP port, whether only units have listened on it.
  std::map<unsigned, bool> units_ports_;
};

}  // namespace testwake::trace
