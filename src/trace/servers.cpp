#include "servers.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "callers.hpp"
#include "places.hpp"
#include "testwake/trace/probe.hpp"

namespace testwake::trace {
namespace {

constexpr unsigned kNameServerPort = 53;

struct Endpoint {
  std::string host;
  unsigned port = 0;
};

sockaddr_storage as_address(const std::string& bytes) {
  sockaddr_storage address{};
  std::memcpy(&address, bytes.data(), std::min(bytes.size(), sizeof address));
  return address;
}

// Nothing unless it is an internet address.
std::optional<Endpoint> endpoint_of(const sockaddr* address) {
  if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
    return std::nullopt;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  std::string_view name = host.data();
  if (name.starts_with("::ffff:")) name.remove_prefix(std::strlen("::ffff:"));
  return Endpoint{std::string(name), static_cast<unsigned>(std::strtoul(port.data(), nullptr, 10))};
}

bool is_this_machine(const std::string& host) {
  if (host.starts_with("127.") || text::is_one_of(host, {"::1", "::", "0.0.0.0"})) return true;
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return false;
  bool found = false;
  for (const ifaddrs* each = all; each != nullptr; each = each->ifa_next)
    found |= endpoint_of(each->ifa_addr).value_or(Endpoint()).host == host;
  freeifaddrs(all);
  return found;
}

// An absolute path, or `@` and an abstract name. Empty for another family.
std::string unix_name(const std::string& address, const std::string& folder) {
  constexpr size_t kStart = offsetof(sockaddr_un, sun_path);
  if (as_address(address).ss_family != AF_UNIX || address.size() <= kStart) return "";
  const bool is_abstract = address[kStart] == '\0';
  const std::string name(address.c_str() + kStart + (is_abstract ? 1 : 0));
  if (is_abstract) return '@' + name;
  const std::string file = path::join(folder, name);
  const std::string above(path::parent(file));
  return path::join(files::real_path(above).value_or(above), path::name(file));
}

std::string link_of(pid_t thread, int socket) {
  return fmt::format("/proc/{}/fd/{}", thread, socket);
}

bool is_datagram(pid_t thread, int socket) {
  std::array<char, 32> protocol{};
  getxattr(link_of(thread, socket).c_str(), "system.sockprotoname", protocol.data(),
           protocol.size() - 1);
  return std::string_view(protocol.data()).starts_with("UDP");
}

std::string as_inode(std::string_view number) { return fmt::format("socket:[{}]", number); }

// The sockets that would answer on a port. Nothing if the kernel does not tell.
std::optional<Strings> inodes_on(pid_t thread, const std::string& protocol, unsigned port) {
  constexpr size_t kLocal = 1;
  constexpr size_t kState = 3;
  constexpr size_t kInode = 9;
  const std::string ending = fmt::format(":{:04X}", port);
  std::optional<Strings> found;
  for (const auto* version : {"", "6"}) {
    const auto table = files::read(fmt::format("/proc/{}/net/{}{}", thread, protocol, version));
    if (!table) continue;
    if (!found) found.emplace();
    for (const auto line : text::lines(*table)) {
      const auto fields = text::words(line);
      if (fields.size() > kInode && fields[kLocal].ends_with(ending) &&
          (protocol == "udp" || fields[kState] == "0A"))
        found->push_back(as_inode(fields[kInode]));
    }
  }
  return found;
}

std::string inode_of_unix_socket(pid_t thread, const std::string& name) {
  constexpr size_t kFlags = 3;
  constexpr size_t kInode = 6;
  const std::string table = files::read(fmt::format("/proc/{}/net/unix", thread)).value_or("");
  std::string found;
  for (const auto line : text::lines(table)) {
    const auto fields = text::words(line);
    // A server may have bound a relative name, and libuv pads an abstract one.
    const bool is_it = fields.size() > kInode + 1 &&
                       (name.starts_with('@') ? fields[kInode + 1].starts_with(name)
                                              : path::name(fields[kInode + 1]) == path::name(name));
    if (is_it && (found.empty() || fields[kFlags] == "00010000")) found = as_inode(fields[kInode]);
  }
  return found;
}

Strings paths_of_holder(const std::string& inode) {
  for (const auto& name : inode.empty() ? Strings() : files::names_in("/proc")) {
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::string process = "/proc/" + name;
    const auto is_it = [&](const std::string& number) {
      return files::link_target(fmt::format("{}/fd/{}", process, number)) == inode;
    };
    if (!std::ranges::any_of(files::names_in(process + "/fd"), is_it)) continue;
    const std::string folder = files::link_target(process + "/cwd").value_or("/");
    Strings paths{folder, files::link_target(process + "/exe").value_or("/")};
    const std::string words = files::read(process + "/cmdline").value_or("");
    for (const auto word : text::split(words, '\0')) {
      const auto value = word.starts_with('-') ? word.substr(word.find('=') + 1) : word;
      if (auto real = files::real_path(path::join(folder, value)))
        paths.push_back(std::move(*real));
    }
    return paths;
  }
  return {};
}

}  // namespace

void Servers::note_bind(pid_t thread, int socket, const std::string& address,
                        const std::string& folder) {
  if (auto name = unix_name(address, folder); !name.empty()) own_addresses_.insert(std::move(name));
  if (auto inode = files::link_target(link_of(thread, socket)))
    own_inodes_.insert(std::move(*inode));
}

// The port only spares a look at the kernel's tables, which takes milliseconds.
std::string Servers::note_listen(pid_t thread, int socket, bool is_a_units) {
  note_bind(thread, socket, "", "");
  const Descriptor process(
      static_cast<int>(syscall(SYS_pidfd_open, lineage_of(thread).process, 0)));
  const Descriptor copy(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), socket, 0)));
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (!copy || getsockname(copy.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    return "";
  const auto endpoint = endpoint_of(reinterpret_cast<const sockaddr*>(&address));
  if (!endpoint) return "";
  units_ports_.try_emplace(endpoint->port, true).first->second &= is_a_units;
  return *own_addresses_.insert(fmt::format("tcp port {}", endpoint->port)).first;
}

std::string Servers::name_of(const std::string& address, const std::string& folder) {
  const sockaddr_storage storage = as_address(address);
  const auto endpoint = endpoint_of(reinterpret_cast<const sockaddr*>(&storage));
  return endpoint ? fmt::format("tcp port {}", endpoint->port) : unix_name(address, folder);
}

bool Servers::may_be_a_builds(pid_t thread, int socket, const std::string& address,
                              const std::string& folder) const {
  if (const std::string name = unix_name(address, folder); !name.empty())
    return !is_system_state(name);
  const sockaddr_storage storage = as_address(address);
  const auto endpoint = endpoint_of(reinterpret_cast<const sockaddr*>(&storage));
  if (!endpoint || endpoint->port == 0 || endpoint->port == kNameServerPort) return false;
  const auto port = units_ports_.find(endpoint->port);
  return port == units_ports_.end() || !port->second || is_datagram(thread, socket);
}

std::optional<Servers::Found> Servers::other_server(pid_t thread, int socket,
                                                    const std::string& address,
                                                    const std::string& folder) {
  if (const std::string name = unix_name(address, folder); !name.empty()) {
    const bool is_abstract = name.starts_with('@');
    if (own_addresses_.contains(name) || is_system_state(name)) return std::nullopt;
    if (!is_abstract && !files::stamp(name)) {
      refused_.insert(name);
      return std::nullopt;
    }
    if (other_addresses_.contains(name)) return Found{name};
    const std::string inode = inode_of_unix_socket(thread, name);
    // A socket's file may lead out of this container, whose tables then do not show it.
    if (own_inodes_.contains(inode) || (is_abstract && inode.empty())) return std::nullopt;
    return found_at(name, inode);
  }
  const sockaddr_storage storage = as_address(address);
  const auto endpoint = endpoint_of(reinterpret_cast<const sockaddr*>(&storage));
  // A look-up of a name is followed by a connection, if anything comes of it.
  if (!endpoint || endpoint->port == 0 || endpoint->port == kNameServerPort) return std::nullopt;
  if (!is_this_machine(endpoint->host))
    return Found{fmt::format("{} port {}", endpoint->host, endpoint->port)};
  return local_server(thread, is_datagram(thread, socket) ? "udp" : "tcp", endpoint->port);
}

std::optional<Servers::Found> Servers::local_server(pid_t thread, const std::string& protocol,
                                                    unsigned port) {
  std::string name = fmt::format("{} port {}", protocol, port);
  if (other_addresses_.contains(name)) return Found{name};
  if (own_addresses_.contains(name)) return std::nullopt;
  const auto inodes = inodes_on(thread, protocol, port);
  if (!inodes) return Found{name};
  for (const auto& inode : *inodes) {
    if (!own_inodes_.contains(inode)) return found_at(std::move(name), inode);
  }
  // The C library connects a datagram socket only to learn a route.
  if (inodes->empty() && protocol == "udp") return std::nullopt;
  (inodes->empty() ? refused_ : own_addresses_).insert(std::move(name));
  return std::nullopt;
}

std::set<std::string> Servers::refused() const {
  std::set<std::string> addresses = refused_;
  for (const auto& own : own_addresses_) addresses.erase(own);
  return addresses;
}

bool is_served(const std::string& address) {
  if (address.starts_with('/')) return files::stamp(address).has_value();
  const auto port = std::strtoul(address.c_str() + address.rfind(' ') + 1, nullptr, 10);
  const auto inodes = inodes_on(getpid(), "tcp", static_cast<unsigned>(port));
  return !inodes || !inodes->empty();
}

Servers::Found Servers::found_at(std::string address, const std::string& inode) {
  other_addresses_.insert(address);
  return {std::move(address), paths_of_holder(inode)};
}

}  // namespace testwake::trace
