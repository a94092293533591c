#include <fmt/format.h>

#include <algorithm>

#include "reports/common/phrases.hpp"
#include "reports/document/charts/charts.hpp"
#include "reports/run/run_sections.hpp"

namespace gputime::section {
namespace {

Text host_tiles(const Fleet& fleet) {
  std::vector<Text> items;
  for (const auto& [host, code] : fleet.hosts()) {
    items.emplace_back(host + ": " + status_word(code), tone_of(code));
  }
  return {counted(items.size(), "host"),
          Tone::plain,
          {R"(<div class="card"><p class="faint">A square for each host</p>)" +
           tiles(items).markup + "</div>"}};
}

}  // namespace

Section gpus(const Fleet& fleet) {
  std::map<std::vector<std::string>, std::vector<const JudgedRecord*>> set_ups;
  for (const JudgedRecord& judged : fleet.records) {
    const Record& record = judged.record;
    set_ups[{record.gpu.name, record.software.driver, record.software.runtime,
             record.software.cupti, std::string{name(record.level)}}]
        .push_back(&judged);
  }
  Table table{"lllllrr", {"GPU", "driver", "CUDA", "CUPTI", "level", "GPUs", "did not pass"}};
  for (auto& [set_up, records] : set_ups) {
    auto& row = table.rows.emplace_back(set_up.begin(), set_up.end());
    row.emplace_back(std::to_string(count_gpus(records)));
    std::erase_if(records,
                  [](const JudgedRecord* judged) { return judged->code == ExitCode::pass; });
    row.emplace_back(std::to_string(count_gpus(records)), records.empty() ? Tone::good : Tone::bad);
  }
  if (fleet.hosts().size() == 1) {
    return {"Set-up", {table}};
  }
  return {"The fleet", {host_tiles(fleet), table}};
}

Section spread(const Fleet& fleet) {
  // With fewer records, a histogram adds nothing to each record's own charts.
  constexpr std::size_t fewest_records = 8;
  constexpr std::size_t most_drawn = 6;
  Charts group;
  for (std::size_t index = 0; index < peer_metrics().size() && group.charts.size() < most_drawn;
       ++index) {
    std::map<std::string, Samples> kinds;
    std::size_t count = 0;
    for (const JudgedRecord& judged : fleet.records) {
      if (const auto& value = judged.metrics.at(index)) {
        kinds[kind_of(judged.record)].push_back(*value);
        ++count;
      }
    }
    std::vector<Distribution> distributions;
    for (auto& [kind, samples] : kinds) {
      const int colour = 3 + static_cast<int>(distributions.size());
      distributions.push_back({{kinds.size() > 1 ? kind : "", colour}, std::move(samples)});
    }
    if (count >= fewest_records) {
      group.charts.push_back({peer_metrics()[index].name, "One value for each record",
                              histogram(distributions, Unit::nanoseconds, Tails::shown)});
    }
  }
  return group.charts.empty() ? Section{} : Section{"Spread across the fleet", {group}};
}

Section records(const Fleet& fleet) {
  constexpr std::size_t most_passing = 32;
  constexpr std::size_t most_rows = 200;
  std::vector<const JudgedRecord*> shown;
  for (const JudgedRecord& judged : fleet.records) {
    if (judged.code != ExitCode::pass || fleet.records.size() <= most_passing) {
      shown.push_back(&judged);
    }
  }
  std::ranges::sort(shown, {},
                    [](const JudgedRecord* each) { return std::pair{rank(each->code), each}; });
  shown.resize(std::min(shown.size(), most_rows));
  Table table{"llll", {"verdict", "GPU", "checks", "file"}};
  for (const JudgedRecord* judged : shown) {
    Tally tally;
    for (const CheckResult& result : judged->results) {
      ++tally[result.verdict];
    }
    table.rows.push_back({{status_word(judged->code), tone_of(judged->code)},
                          place_of(judged->record),
                          describe(tally),
                          {judged->path, Tone::code}});
  }
  if (shown.empty()) {
    return {};
  }
  return {shown.size() == fleet.records.size()
              ? "Records"
              : fmt::format("The worst {} of {} records", shown.size(), fleet.records.size()),
          {table},
          true};
}

Section set_up(const JudgedRecord& judged) {
  const Record& record = judged.record;
  const Gpu& gpu = record.gpu;
  return {"Set-up",
          {Facts{{{"GPU", fmt::format("{}, compute capability {}, {} SMs, {} MiB", gpu.name,
                                      gpu.compute_capability, gpu.multiprocessors,
                                      gpu.memory_bytes >> 20)},
                  {"UUID", {gpu.uuid, Tone::code}},
                  {"host", fmt::format("{}, Linux {}, clock source {}", record.host.cpu,
                                       record.host.kernel, record.host.clock_source)},
                  {"CUPTI", {record.software.cupti_path, Tone::code}},
                  {"record", {judged.path, Tone::code}},
                  {"made by", fmt::format("gputime {}, catalogue {}, seed {}", record.tool_version,
                                          record.catalogue_version, record.seed)}}}},
          true,
          false};
}

}  // namespace gputime::section
