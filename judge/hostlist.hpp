#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gputime {

using Hosts = std::set<std::string>;

inline constexpr std::size_t max_listed_hosts = 100'000;

/// Expands a Slurm host list, such as "gpu[01-03,07],login". Throws InputError.
[[nodiscard]] std::vector<std::string> parse_hosts(std::string_view text);

/// The name up to the first dot, which is how Slurm names a node. An IP address stays whole.
[[nodiscard]] std::string short_name(std::string_view host);

/// Whether the name can go into a shell command as it is.
[[nodiscard]] bool is_plain_name(std::string_view host);

/// Writes a Slurm host list: "gpu[01-03,07],login". Names that are not plain are left out.
[[nodiscard]] std::string hostlist(const Hosts& hosts);

/// For people: the host list, then the names that it leaves out, in quotes.
[[nodiscard]] std::string name_hosts(const Hosts& hosts);

/// The scontrol command that drains a `hostlist`.
[[nodiscard]] std::string drain_command(const std::string& list);

}  // namespace gputime
