#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <map>
#include <set>

#include "reports/document/formats.hpp"

namespace gputime {
namespace {

/// What tells the records of one report apart: the slot, the card and the driver.
using Origin = std::array<std::string, 3>;

Origin origin_of(const Record* record) {
  return record == nullptr ? Origin{}
                           : Origin{fmt::format("/{}/gpu{}", record->host.name, record->gpu.index),
                                    '/' + record->gpu.uuid, '/' + record->software.whole_driver()};
}

/// Dashboards follow a benchmark by its name, and a CI job's host is often a new one each time. So
/// a name has only those parts of the origin that are needed to keep unlike records apart.
void find_suffixes(std::map<Origin, std::string>& suffixes) {
  std::size_t distinct = 1;
  for (std::size_t part = 0; part < Origin{}.size(); ++part) {
    std::set<std::string> longer;
    for (const auto& [origin, suffix] : suffixes) {
      longer.insert(suffix + origin.at(part));
    }
    for (auto& [origin, suffix] : suffixes) {
      suffix += longer.size() > distinct ? origin.at(part) : "";
    }
    distinct = std::max(distinct, longer.size());
  }
}

}  // namespace

void write_google_benchmark(const Report& report, const Style& /*style*/, std::ostream& out) {
  std::map<std::pair<std::string, Origin>, Samples> times;
  std::map<Origin, std::string> suffixes;
  std::set<std::string> drivers;
  report.durations([&](const Item& item) {
    if (item.unit != Unit::nanoseconds || !item.figure || item.kind == "check") {
      return;
    }
    const Subject& subject = item.subject;
    std::string name =
        subject.name + (subject.name.empty() || item.id.empty() ? "" : "/") + item.id;
    if (const Record* const record = subject.record) {
      drivers.insert(record->software.whole_driver());
      name += record->fault.empty() ? "" : "/injected " + record->fault;
    }
    suffixes.try_emplace(origin_of(subject.record));
    times[{name, origin_of(subject.record)}].push_back(item.figure->value);
  });
  find_suffixes(suffixes);
  JsonLines json(out);
  json.add({{"context",
             {{"executable", "gputime"},
              {"caches", Json::array()},
              {"gputime_version", tool_version()},
              {"gputime_status", status_word(report.exit_code())},
              {"gputime_summary", report.summary()},
              {"drivers", drivers}}}});
  json.list("benchmarks", times, [&](const auto& each) {
    const auto& [key, samples] = each;
    const std::string name = key.first + suffixes.at(key.second);
    return Json{{"name", name},
                {"run_name", name},
                {"run_type", "iteration"},
                {"threads", 1},
                {"iterations", samples.size()},
                {"real_time", median(samples)},
                {"cpu_time", median(samples)},
                {"time_unit", "ns"}};
  });
  json.finish();
}

}  // namespace gputime
