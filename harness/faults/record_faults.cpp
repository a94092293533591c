#include <algorithm>
#include <map>
#include <utility>

#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {

namespace {

/// Chooses the 50th record of each thousand, so that a short trace is affected too.
bool is_chosen(const RecordFields& record) { return record.number % 1000 == 50; }

Injector on_records(void (*hook)(RecordFields&), RecordKind kind = RecordKind::gpu_work) {
  return [=] { alter_records(kind, hook); };
}

void pad(RecordFields& record) {
  record.end_ns += 30'000 + (record.end_ns - record.start_ns) / 500;
}

void shorten(RecordFields& record) {
  record.end_ns -= std::min<std::uint64_t>(5000, record.end_ns - record.start_ns);
}

void drop_times(RecordFields& record) { record.start_ns = record.end_ns = 0; }

void misattribute(RecordFields& record) {
  // The records of one graph launch share an id, so the earlier id is the last one that differs.
  static std::uint32_t earlier = 0;
  static std::uint32_t latest = 0;
  if (record.correlation != latest) {
    earlier = std::exchange(latest, record.correlation);
  }
  if (is_chosen(record)) {
    record.correlation = earlier;
  }
}

void halve(RecordFields& record) { record.end_ns -= (record.end_ns - record.start_ns) / 2; }

void halve_range(RecordFields& record) {
  static auto* const starts = new std::map<std::uint32_t, std::uint64_t>;
  if (!record.ends_range) {
    (*starts)[record.correlation] = record.start_ns;
  } else if (const auto start = starts->extract(record.correlation)) {
    record.start_ns -= (record.start_ns - start.mapped()) / 2;
  }
}

void lose_one_end_in_a_hundred(RecordFields& record) {
  static int ends = 0;
  ends = record.number == 1 ? 0 : ends;
  record.deliveries = record.ends_range && ++ends % 100 == 0 ? 0 : 1;
}

Injector on_chosen(void (*alter)(RecordFields&), bool (*chosen)(const RecordFields&) = is_chosen) {
  return std::bind_front(alter_records, RecordKind::gpu_work, [=](RecordFields& record) {
    if (chosen(record)) {
      alter(record);
    }
  });
}

}  // namespace

Injectors record_faults() {
  return {
      {"padded_records"_fault, on_records(pad)},
      {"short_records"_fault, on_records(shorten)},
      {"halved_work"_fault, on_records(halve)},
      {"halved_calls"_fault, on_records(halve, RecordKind::call)},
      {"halved_ranges"_fault, on_records(halve_range, RecordKind::range)},
      {"zero_record"_fault, on_chosen(drop_times)},
      {"reversed_record"_fault,
       on_chosen([](auto& record) { std::swap(record.start_ns, record.end_ns); })},
      {"doubled_record"_fault, on_chosen([](auto& record) { record.deliveries = 2; })},
      {"lost_record"_fault, on_chosen([](auto& record) { record.deliveries = 0; })},
      {"misattributed_record"_fault, on_records(misattribute)},
      {"corrupt_after_million"_fault,
       on_chosen(drop_times, [](const auto& record) { return record.number > 1'000'000; })},
      {"shifted_ranges"_fault,
       on_records([](auto& record) { record.start_ns += 2000; }, RecordKind::range)},
      {"unclosed_range"_fault, on_records(lose_one_end_in_a_hundred, RecordKind::range)},
  };
}

}  // namespace gputime::fault_library
