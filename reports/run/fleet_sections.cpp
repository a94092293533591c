#include <fmt/format.h>

#include <algorithm>

#include "reports/common/phrases.hpp"
#include "reports/document/charts/charts.hpp"
#include "reports/run/run_report.hpp"
#include "reports/run/sections.hpp"

namespace gputime::section {
namespace {

Html host_tiles(const Fleet& fleet) {
  std::vector<Text> items;
  for (const auto& [host, code] : fleet.hosts()) {
    items.emplace_back(host + ": " + status_word(code), tone_of(code));
  }
  return {R"(<div class="card"><p class="faint">A square for each host</p>)" + tiles(items).markup +
          "</div>"};
}

}  // namespace

Section gpus(const Fleet& fleet) {
  std::map<std::vector<std::string>, std::vector<const Member*>> set_ups;
  for (const Member& member : fleet.members) {
    const Record& record = member.record;
    set_ups[{record.gpu.name, record.software.driver, record.software.runtime,
             record.software.cupti, std::string{name(record.level)}}]
        .push_back(&member);
  }
  Table table{"lllllrr", {"GPU", "driver", "CUDA", "CUPTI", "level", "GPUs", "did not pass"}};
  for (auto& [set_up, members] : set_ups) {
    auto& row = table.rows.emplace_back(set_up.begin(), set_up.end());
    row.emplace_back(std::to_string(count_gpus(members)));
    std::erase_if(members, [](const Member* member) { return member->code == ExitCode::pass; });
    row.emplace_back(std::to_string(count_gpus(members)), members.empty() ? Tone::good : Tone::bad);
  }
  if (fleet.hosts().size() == 1) {
    return {"Set-up", {table}};
  }
  return {"The fleet", {host_tiles(fleet), table}};
}

Section spread(const Fleet& fleet) {
  // A histogram of fewer shows nothing that their own charts do not.
  constexpr std::size_t fewest_records = 8;
  constexpr std::size_t most_drawn = 6;
  Charts group;
  for (std::size_t index = 0; index < vitals().size() && group.charts.size() < most_drawn;
       ++index) {
    std::map<std::string, Samples> kinds;
    std::size_t count = 0;
    for (const Member& member : fleet.members) {
      if (const auto& value = member.vitals.at(index)) {
        kinds[kind_of(member.record)].push_back(*value);
        ++count;
      }
    }
    std::vector<Distribution> distributions;
    for (auto& [kind, samples] : kinds) {
      const int colour = 3 + static_cast<int>(distributions.size());
      distributions.push_back({{kinds.size() > 1 ? kind : "", colour}, std::move(samples)});
    }
    if (count >= fewest_records) {
      group.charts.push_back({vitals()[index].name, "One value for each record",
                              histogram(distributions, Unit::nanoseconds, Tails::shown)});
    }
  }
  return group.charts.empty() ? Section{} : Section{"Spread across the fleet", {group}};
}

Section records(const Fleet& fleet) {
  constexpr std::size_t most_passing = 32;
  constexpr std::size_t most_rows = 200;
  std::vector<const Member*> shown;
  for (const Member& member : fleet.members) {
    if (member.code != ExitCode::pass || fleet.members.size() <= most_passing) {
      shown.push_back(&member);
    }
  }
  std::ranges::sort(shown, [](const Member* left, const Member* right) {
    return left->code == right->code ? left < right : worse(left->code, right->code) == left->code;
  });
  shown.resize(std::min(shown.size(), most_rows));
  Table table{"llll", {"verdict", "GPU", "checks", "file"}};
  for (const Member* member : shown) {
    Tally tally;
    for (const Result& result : member->results) {
      ++tally[result.verdict];
    }
    table.rows.push_back({{status_word(member->code), tone_of(member->code)},
                          place_of(member->record),
                          describe(tally),
                          {member->path, Tone::code}});
  }
  if (shown.empty()) {
    return {};
  }
  return {shown.size() == fleet.members.size()
              ? "Records"
              : fmt::format("The worst {} of {} records", shown.size(), fleet.members.size()),
          {table},
          true};
}

Section set_up(const Member& member) {
  const Record& record = member.record;
  const Gpu& gpu = record.gpu;
  return {"Set-up",
          {Facts{{{"GPU", fmt::format("{}, compute capability {}, {} SMs, {} MiB", gpu.name,
                                      gpu.compute_capability, gpu.multiprocessors,
                                      gpu.memory_bytes >> 20)},
                  {"UUID", {gpu.uuid, Tone::code}},
                  {"host", fmt::format("{}, Linux {}, clock source {}", record.host.cpu,
                                       record.host.kernel, record.host.clock_source)},
                  {"CUPTI", {record.software.cupti_path, Tone::code}},
                  {"record", {member.path, Tone::code}},
                  {"made by", fmt::format("gputime {}, catalogue {}, seed {}", record.tool_version,
                                          record.catalogue_version, record.seed)}}}},
          true};
}

}  // namespace gputime::section
