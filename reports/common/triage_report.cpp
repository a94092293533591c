#include "reports/common/triage_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "reports/common/phrases.hpp"
#include "reports/document/escape.hpp"

namespace gputime {
namespace {

/// With these, the answer fits one screen, and the page of a large fleet stays small.
constexpr std::size_t most_groups = 16;
constexpr std::size_t most_hosts_linked = 16;
constexpr std::size_t longest_host_list = 36;

std::vector<std::string> linked_hosts(const HostGroup& group) {
  return {group.hosts.begin(),
          std::next(group.hosts.begin(),
                    static_cast<std::ptrdiff_t>(std::min(group.hosts.size(), most_hosts_linked)))};
}

/// Made of numbers, as a host's name may be any text.
std::string anchor_of(std::size_t group, std::size_t host) {
  return fmt::format("host-{}-{}", group, host);
}

Text hosts_cell(const HostGroup& group, std::size_t place) {
  const std::vector<std::string> linked = linked_hosts(group);
  std::string links;
  for (std::size_t index = 0; index < linked.size(); ++index) {
    links += fmt::format(R"(<a href="#{}">{}</a> )", anchor_of(place, index),
                         escape_markup(linked[index]));
  }
  if (linked.size() < group.hosts.size()) {
    links += "<span>" + and_more(group.hosts.size() - linked.size()).text + "</span>";
  }
  const std::string all = name_hosts(group.hosts);
  return {all.size() <= longest_host_list ? all
                                          : first_few({group.hosts.begin(), group.hosts.end()}, 1),
          Tone::plain,
          {R"(<span class="hosts">)" + links + "</span>"}};
}

std::string_view advice(const HostGroup& group) {
  constexpr std::array<std::string_view, actions.size()> words{"drain", "rerun", "rerun OLD",
                                                               "nothing"};
  constexpr std::array remedies{"", "unset the variable and rerun", "install the driver and rerun",
                                "remove the earlier record"};
  return group.remedy == Remedy::none ? words.at(static_cast<std::size_t>(group.action))
                                      : remedies.at(static_cast<std::size_t>(group.remedy));
}

std::string reason_of(const HostGroup& group) {
  std::string details = first_few(by_family({group.subjects.begin(), group.subjects.end()}), 1);
  if (group.largest_rise > 0) {
    details += fmt::format(", {}{}", group.hosts.size() + group.subjects.size() > 2 ? "up to " : "",
                           format_change(group.largest_rise));
  }
  // The checks say nothing about a machine that was busy, or a run that was cut short.
  return details.empty() || (group.action != Action::drain && group.largest_rise == 0)
             ? group.reason
             : fmt::format("{} ({})", group.reason, details);
}

/// The groups must all have the same advice.
void add_hosts(const std::vector<HostGroup>& groups, Section& section) {
  const HostGroup& like = groups.front();
  const Hosts hosts = hosts_that_need(like.action, groups);
  const bool drains = like.action == Action::drain && like.remedy == Remedy::none;
  if (const std::string list = hostlist(hosts); !list.empty()) {
    const char* const how = like.action == Action::record_old_again ? ", under the old driver" : "";
    section.blocks.insert(section.blocks.end(),
                          {Text{fmt::format("To {}{}:", advice(like), how), Tone::faint},
                           Verbatim{drains ? drain_command(list) : list}});
  }
  for (const std::string& host : hosts) {
    if (!is_plain_name(host)) {
      section.blocks.emplace_back(Text{
          fmt::format("Also {} \"{}\", whose name is not safe in a command.", advice(like), host),
          Tone::bad});
    }
  }
}

}  // namespace

Section section::triage(const std::vector<HostGroup>& groups) {
  Table table{"lrlll", {"verdict", "hosts", "which", "to do", "why"}};
  for (const HostGroup& group : leading(groups, most_groups)) {
    table.rows.push_back({{status_word(group.code), tone_of(group.code)},
                          std::to_string(group.hosts.size()),
                          hosts_cell(group, table.rows.size()),
                          std::string{advice(group)},
                          reason_of(group)});
  }
  if (table.rows.empty()) {
    return {};
  }
  Section section{"What to do", {table}};
  note_left_out(section, groups.size(), most_groups, "JSON");
  std::map<std::pair<Action, Remedy>, std::vector<HostGroup>> by_advice;
  for (const HostGroup& group : groups) {
    if (group.action != Action::none) {
      by_advice[{group.action, group.remedy}].push_back(group);
    }
  }
  if (!by_advice.empty()) {
    section.blocks.emplace_back(Text{});
  }
  for (const auto& [key, alike] : by_advice) {
    add_hosts(alike, section);
  }
  return section;
}

std::vector<Section> section::by_host(
    const std::vector<HostGroup>& groups,
    const std::function<std::vector<Block>(const std::string& host)>& evidence) {
  std::vector<Section> sections{
      {.title = "Evidence by host",
       .blocks = {Text{"The hosts that the first table names, in its order.", Tone::faint}},
       .in_text = false}};
  for (std::size_t place = 0; const HostGroup& group : leading(groups, most_groups)) {
    for (std::size_t index = 0; const std::string& host : linked_hosts(group)) {
      std::vector<Block> blocks = evidence(host);
      if (blocks.empty()) {
        blocks.emplace_back(Text{group.reason, tone_of(group.code)});
      }
      sections.push_back({.title = fmt::format("{}: {}", host, status_word(group.code)),
                          .blocks = std::move(blocks),
                          .folded = group.code == ExitCode::pass,
                          .in_text = false,
                          .anchor = anchor_of(place, index++)});
    }
    ++place;
  }
  return groups.empty() ? std::vector<Section>{} : sections;
}

Json triage_json(const std::vector<HostGroup>& groups) {
  Json all = Json::array();
  for (const HostGroup& group : groups) {
    all.push_back({{"status", status_word(group.code)},
                   {"action", name(group.action)},
                   {"reason", group.reason},
                   {"ids", group.subjects},
                   {"hosts", group.hosts}});
  }
  return {{"drain_hostlist", hostlist(hosts_that_need(Action::drain, groups))},
          {"rerun_hostlist", hostlist(hosts_that_need(Action::rerun, groups))},
          {"groups", all}};
}

Metric host_metric(std::string_view metric_name, const std::vector<HostGroup>& groups) {
  Metric metric{metric_name,
                "The exit code of a host, with what to do about it. Missing hosts are included."};
  for (const HostGroup& group : groups) {
    for (const std::string& host : group.hosts) {
      metric.values[{{"host", host}, {"action", std::string{name(group.action)}}}] =
          static_cast<double>(group.code);
    }
  }
  return metric;
}

Labels gpu_labels(const Record& record) {
  return {{"host", record.host.name},
          {"gpu", std::to_string(record.gpu.index)},
          {"uuid", record.gpu.uuid}};
}

}  // namespace gputime
