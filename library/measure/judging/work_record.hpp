#pragma once

#include <string>

#include "core/evidence.hpp"
#include "library/measure/judging/calibration.hpp"
#include "library/measure/own_kernel.hpp"

namespace gputime::own {

/// A view of the record of one kernel, which must outlive it. Every member throws
/// std::domain_error if the record lacks what it needs.
class WorkRecord {
 public:
  explicit WorkRecord(const Record& record);

  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] double first_calls(Count FirstCalls::* count) const {
    return count_of(*call_, FirstCalls{name_}.*count);
  }
  /// For the counts that older records lack.
  [[nodiscard]] double first_calls_or_zero(Count FirstCalls::* count) const;

  /// Null if there was no attempt.
  [[nodiscard]] const Measurement* inspection() const { return find(Inspection{name_}); }
  /// Zero if the work was not inspected.
  [[nodiscard]] double inspected(Count Inspection::* count) const;

  /// Null if there was no attempt.
  [[nodiscard]] const Measurement* attempt(Method method) const {
    return find(MethodReadings{method, name_});
  }
  [[nodiscard]] bool has(Method method) const;
  [[nodiscard]] Samples samples(Method method, Series MethodReadings::* series) const {
    return samples_of(measured(method), MethodReadings{method, name_}.*series);
  }
  [[nodiscard]] Samples samples_or_none(Method method, Series MethodReadings::* series) const;
  [[nodiscard]] double count(Method method, Count MethodReadings::* count) const {
    return count_of(measured(method), MethodReadings{method, name_}.*count);
  }
  [[nodiscard]] double count_or_zero(Method method, Count MethodReadings::* count) const;

  /// The method's readings. In CUPTI's, the GPU's own gaps replace those that the host caused.
  [[nodiscard]] Samples gpu_readings(Method method) const;
  /// Those of a method that leaves the host out. Empty if there are none.
  [[nodiscard]] Samples gpu_times() const;
  /// Null if the work was not timed in a loop.
  [[nodiscard]] const Measurement* loop() const;
  [[nodiscard]] const Gpu& gpu() const { return record_->gpu; }
  [[nodiscard]] WorkTraits traits(Method method) const;
  [[nodiscard]] References references(Method method) const {
    return {samples(method, &MethodReadings::narrow), samples(method, &MethodReadings::wide),
            count_or_zero(method, &MethodReadings::reference_khz)};
  }

 private:
  [[nodiscard]] const Measurement* find(const Experiment& experiment) const;
  [[nodiscard]] const Measurement& measured(Method method) const;
  /// What CUPTI's records of two queued kernels would lie apart, if tracing cost nothing.
  [[nodiscard]] double queued_gap(Method method) const;

  const Record* record_;
  const Measurement* call_ = nullptr;
  std::string name_;
};

/// The names of the kernels that the record has, in its order.
[[nodiscard]] std::vector<std::string> kernels_in(const Record& record);

/// The record that one of those kernels would have by itself.
[[nodiscard]] Record part_of(const Record& record, const std::string& kernel);

}  // namespace gputime::own
