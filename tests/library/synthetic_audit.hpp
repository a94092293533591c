#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "library/audit/judging/timer_audit.hpp"
#include "library/audit/timer_trials.hpp"
#include "tests/support/support.hpp"

namespace gputime::test {

/// What one call of synthetic work did, in nanoseconds, for a synthetic timer to pick from.
struct SyntheticCall {
  /// On the work's stream, and on the whole device.
  double stream_span = 0;
  double device_span = 0;
  double kernel_sum = 0;
  double first_kernel = 0;
  double transfer = 0;
  double host_delay = 0;
};

/// Witnesses as an ideal GPU would leave them, so that trials and verdicts can be tested.
class SyntheticWork final : public auditing::WorkSource {
 public:
  using Situation = auditing::Situation;

  void choose(Situation chosen, Measurement& result) override {
    situation = chosen;
    if (const auditing::TimerTrials declared{chosen}; chosen == Situation::l2_read) {
      result[declared.warm] = 200'000;
      result[declared.cold] = 450'000;
    }
  }
  void start_trial(int trial) override {
    phase_ = trial;
    call_ = 0;
    log_.clear();
    jitter_ = auditing::info_of(situation).is_plain() ? static_cast<double>(random_() % 97) : 0;
  }
  std::vector<device::LogEntry> finish_trial() override { return log_; }

  void launch(CUstream_st* /*stream*/) override {
    const double length = ns(auditing::info_of(situation).length) + jitter_;
    const double pause = ns(auditing::pause_length);
    const auto in_turn = [&](const auto& all) { return ns(all.at((call_ + phase_) % all.size())); };
    const std::map<Situation, Kernels> special{
        {Situation::gap, {{0, length}, {length + pause, length}}},
        {Situation::overlap, {{0, length}, {2e3, length}}},
        {Situation::dependent_launch, {{0, length}, {3e3, 2 * length - 3e3}}},
        {Situation::joined_fork, {{0, length / 10}, {2e3, length}}},
        {Situation::copy, {{0, 500}, {175e3, 500}}},
        {Situation::memset, {{0, 500}, {175e3, 500}}},
        {Situation::l2_read, {{0, flushes ? 450e3 : 200e3}}},
        {Situation::slow_first_call, {{0, call_ == 0 ? ns(auditing::first_call_length) : length}}},
        {Situation::occasional_work, {{0, in_turn(auditing::occasional_lengths)}}},
        {Situation::mixed_lengths, {{0, in_turn(auditing::mixed_lengths)}}},
        {Situation::drift, {{0, ns(auditing::drifted_length(call_))}}},
    };
    note(special.contains(situation) ? special.at(situation) : Kernels{{0, length}});
    last.stream_span = situation == Situation::unjoined_stream ? 0 : last.device_span;
    last.host_delay = situation == Situation::host_delay ? pause : 0;
    last.transfer = situation == Situation::copy || situation == Situation::memset ? 170e3 : 0;
    ++call_;
  }

  Situation situation{};
  /// A timer sets this to flush the cache before each call.
  bool flushes = false;
  SyntheticCall last;

 private:
  /// Each kernel's start and duration.
  using Kernels = std::vector<std::pair<double, double>>;

  static double ns(Nanoseconds duration) { return static_cast<double>(duration.count()); }

  void note(const Kernels& kernels) {
    last = {.first_kernel = kernels.front().second};
    for (std::uint32_t part = 0; const auto& [start, duration] : kernels) {
      const std::uint64_t origin = std::uint64_t{call_} * 100'000'000;
      log_.push_back({{0, call_, part++},
                      origin + std::llround(start),
                      origin + std::llround(start + duration)});
      last.kernel_sum += duration;
      last.device_span = std::max(last.device_span, start + duration);
    }
  }

  std::minstd_rand random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): tests must repeat.
  std::vector<device::LogEntry> log_;
  std::uint32_t call_ = 0;
  std::uint32_t phase_ = 0;
  double jitter_ = 0;
};

/// A timer that reads a number from each call, and answers with a statistic in milliseconds.
struct SyntheticTimer {
  std::function<double(const SyntheticCall&)> read = &SyntheticCall::device_span;
  double SampleSummary::* statistic = &SampleSummary::mean;
  double offset_ns = 3010.7;
  double factor = 1;
  int warm_ups = 1;
  int calls = 24;
  bool flushes = false;
  /// May change the answer or throw.
  std::function<double(auditing::Situation, double answer)> alter;

  double operator()(const Work& work, SyntheticWork& source) const {
    source.flushes = flushes;
    Samples readings;
    for (int call = -warm_ups; call < calls; ++call) {
      work(nullptr);
      readings.resize(std::max(call, 0));
      readings.push_back(factor * (read(source.last) + offset_ns) / 1e6);
    }
    const double answer = summarise(readings).*statistic;
    return alter ? alter(source.situation, answer) : answer;
  }
};

using SourcedTimer = std::function<double(const Work&, SyntheticWork&)>;

inline Record synthetic_audit(const SourcedTimer& timer, AuditSubject subject = {}) {
  subject.name = subject.name.empty() ? "synthetic" : subject.name;
  subject.unit = subject.unit.empty() ? "ms" : subject.unit;
  Record record{.tool_version = std::string{tool_version()},
                .started = "2026-01-01T00:00:00Z",
                .host = {.name = "synthetic"},
                .gpu = {.name = "synthetic GPU", .compute_capability = "9.0"},
                .software = {.driver = "0.0", .runtime = "0.0"}};
  record = auditing::run_audit(subject, {}, [&](const auto&, const auto&) { return record; });
  SyntheticWork source;
  for (int round = 0; round < round_count; ++round) {
    for (const auditing::SituationInfo& situation : auditing::situations) {
      record.measurements.push_back(auditing::take_trials(
          situation.value, source, [&](const Work& work) { return timer(work, source); }, [] {}));
      record.measurements.back().round = round;
    }
  }
  return record;
}

}  // namespace gputime::test
