#include "daemon/web/local_user.h"

#include <grp.h>
#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <optional>
#include <sstream>
#include <vector>

namespace eit::web {
namespace {

constexpr std::size_t kEntryBytes = 1 << 20;
constexpr int kMostGroups = 1 << 16;
/// The kernel can pass over a row while others come and go.
constexpr int kReadings = 3;

/// One end of the socket, as proc_net(5) writes it in the table for IPv6 or for IPv4.
std::string written_end(int socket, decltype(getsockname)* get_end, bool ipv6_table) {
  sockaddr_in6 end{};
  socklen_t size = sizeof end;
  if (get_end(socket, reinterpret_cast<sockaddr*>(&end), &size) != 0) return "none";
  std::string address;
  if (end.sin6_family == AF_INET6) {
    for (const std::uint32_t word : end.sin6_addr.s6_addr32) address += std::format("{:08X}", word);
  } else {
    if (ipv6_table) address = std::format("{:024X}", htonl(0xFFFF));
    address += std::format("{:08X}", reinterpret_cast<const sockaddr_in&>(end).sin_addr.s_addr);
  }
  return std::format("{}:{:04X}", address, ntohs(end.sin6_port));
}

std::optional<uid_t> find_owner(int socket, bool ipv6_table) {
  const std::string ends = std::format(": {} {} ", written_end(socket, getpeername, ipv6_table),
                                       written_end(socket, getsockname, ipv6_table));
  std::ifstream table(ipv6_table ? "/proc/self/net/tcp6" : "/proc/self/net/tcp");
  for (std::string row; std::getline(table, row);) {
    const std::size_t at = row.find(ends);
    if (at == std::string::npos) continue;
    std::istringstream fields(row.substr(at + ends.size()));
    std::string other;
    uid_t user = 0;
    ino_t inode = 0;
    fields >> other >> other >> other >> other >> user >> other >> inode;
    // A socket that its program has closed has no inode, and is listed as root's.
    if (inode != 0) return user;
  }
  return {};
}

bool is_in_our_group(uid_t user) {
  std::vector<char> texts(kEntryBytes);
  passwd entry{}, *found = nullptr;
  getpwuid_r(user, &entry, texts.data(), texts.size(), &found);
  int count = kMostGroups;
  std::vector<gid_t> groups(count);
  if (found == nullptr || getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) < 0) return false;
  groups.resize(count);
  return std::ranges::contains(groups, getegid());
}

std::string our_group() {
  std::vector<char> texts(kEntryBytes);
  group entry{}, *found = nullptr;
  getgrgid_r(getegid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? entry.gr_name : std::to_string(getegid());
}

}  // namespace

std::string why_stranger(int socket) {
  for (int reading = 0; reading < 2 * kReadings; ++reading) {
    const std::optional<uid_t> user = find_owner(socket, reading % 2 == 1);
    if (!user) continue;
    if (*user == 0 || *user == geteuid() || is_in_our_group(*user)) return "";
    return std::format("To command the daemon, your user must be in its group, {}. Or set web.token_file.",
                       our_group());
  }
  return "The daemon cannot tell whose connection this is. To command it, set web.token_file.";
}

}  // namespace eit::web
