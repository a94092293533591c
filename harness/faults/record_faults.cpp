#include <algorithm>
#include <map>
#include <utility>

#include "harness/faults/cupti_hooks.hpp"
#include "harness/faults/injectors.hpp"

namespace gputime::fault_library {

namespace {

/// Chooses the 50th record of each thousand, so that a short trace is affected too.
bool is_chosen(const RecordFields& record) { return record.number % 1000 == 50; }

void alter_one_record_in_a_thousand(void (*alter)(RecordFields&)) {
  alter_records(RecordKind::gpu_work, [alter](RecordFields& record) {
    if (is_chosen(record)) {
      alter(record);
    }
  });
}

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

void halve_ranges() {
  static auto* const starts = new std::map<std::uint32_t, std::uint64_t>;
  alter_records(RecordKind::range_start,
                [](RecordFields& record) { (*starts)[record.correlation] = record.start_ns; });
  alter_records(RecordKind::range_end, [](RecordFields& record) {
    if (const auto start = starts->extract(record.correlation)) {
      record.start_ns -= (record.start_ns - start.mapped()) / 2;
    }
  });
}

}  // namespace

Injectors record_faults() {
  return {
      {"padded_records"_fault,
       [] {
         alter_records(RecordKind::gpu_work, [](RecordFields& record) {
           record.end_ns += 30'000 + (record.end_ns - record.start_ns) / 500;
         });
       }},
      {"short_records"_fault,
       [] {
         alter_records(RecordKind::gpu_work, [](RecordFields& record) {
           record.end_ns -= std::min<std::uint64_t>(5000, record.end_ns - record.start_ns);
         });
       }},
      {"halved_work"_fault, [] { alter_records(RecordKind::gpu_work, halve); }},
      {"halved_calls"_fault, [] { alter_records(RecordKind::call, halve); }},
      {"halved_ranges"_fault, halve_ranges},
      {"zero_record"_fault,
       [] {
         alter_one_record_in_a_thousand(
             [](RecordFields& record) { record.start_ns = record.end_ns = 0; });
       }},
      {"reversed_record"_fault,
       [] {
         alter_one_record_in_a_thousand(
             [](RecordFields& record) { std::swap(record.start_ns, record.end_ns); });
       }},
      {"doubled_record"_fault,
       [] { alter_one_record_in_a_thousand([](RecordFields& record) { record.deliveries = 2; }); }},
      {"lost_record"_fault,
       [] { alter_one_record_in_a_thousand([](RecordFields& record) { record.deliveries = 0; }); }},
      {"misattributed_record"_fault, [] { alter_records(RecordKind::gpu_work, misattribute); }},
      {"corrupt_after_million"_fault,
       [] {
         alter_records(RecordKind::gpu_work, [](RecordFields& record) {
           if (record.number > 1'000'000) {
             record.start_ns = record.end_ns = 0;
           }
         });
       }},
      {"shifted_ranges"_fault,
       [] {
         for (const RecordKind kind : {RecordKind::range_start, RecordKind::range_end}) {
           alter_records(kind, [](RecordFields& record) { record.start_ns += 2000; });
         }
       }},
      {"unclosed_range"_fault,
       [] {
         alter_records(RecordKind::range_end, [](RecordFields& record) {
           record.deliveries = record.number % 100 == 0 ? 0 : 1;
         });
       }},
  };
}

}  // namespace gputime::fault_library
