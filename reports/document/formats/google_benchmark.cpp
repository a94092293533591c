#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "reports/document/formats.hpp"

namespace gputime {

// Dashboards follow a benchmark by its name. So the name holds the GPU only if there are several: a
// CI job's host is often a new one each time.
void write_google_benchmark(const Report& report, const Style& /*style*/, std::ostream& out) {
  std::map<std::pair<std::string, std::string>, Samples> times;
  std::set<std::string> places;
  std::set<std::string> drivers;
  report.durations([&](const Item& item) {
    if (item.unit != Unit::nanoseconds || !item.figure || item.kind == "check") {
      return;
    }
    const Subject& subject = item.subject;
    std::string place;
    if (subject.record != nullptr) {
      place = fmt::format("/{}/gpu{}", subject.record->host.name, subject.record->gpu.index);
      drivers.insert(subject.record->software.whole_driver());
    }
    places.insert(place);
    const char* const between = subject.name.empty() || item.id.empty() ? "" : "/";
    times[{subject.name + between + item.id, place}].push_back(item.figure->value);
  });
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
    const std::string name = key.first + (places.size() > 1 ? key.second : "");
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
