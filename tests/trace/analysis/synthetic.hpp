#pragma once

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "trace/analysis/findings/findings.hpp"
#include "trace/analysis/reader.hpp"

namespace gputime::test {

/// Writes the trace of an imagined program, call by call. Times are in microseconds.
class SyntheticProgram {
 public:
  static constexpr const char* wide = "128 1 1 256 1 1";
  static constexpr const char* one_thread = "1 1 1 1 1 1";

  explicit SyntheticProgram(bool from_start = true) {
    if (from_start) {
      resume();
    }
  }

  void line(const std::string& text) { lines_ += text + '\n'; }
  void resume() { line(fmt::format("resume {}", ns(now))); }
  void pause() { line(fmt::format("pause {}", ns(now))); }

  /// Returns the call's correlation id.
  int call(const std::string& function, double length, int result = 0) {
    line(fmt::format("call {} {} {} {} {} {}", number(function), ++correlation_, ns(now),
                     ns(now + length), thread, result));
    now += length + 0.1;
    return correlation_;
  }

  void kernel(const std::string& name, int correlation, double start, double length,
              const char* shape = wide) {
    line(fmt::format("kernel {} {} {} {} {} {} {} 32", number(name), correlation, ns(start),
                     ns(start + length), device, stream, shape));
    busy_until_[stream] = start + length;
  }

  /// The kernel starts when the launch has returned and its stream is free.
  void launch(const std::string& name, double length, double launch = 8, const char* shape = wide) {
    const int correlation = call("cudaLaunchKernel_v7000", launch);
    kernel(name, correlation, std::max(now, busy_until_[stream]) + 1, length, shape);
  }

  /// A call that returns when the stream is idle.
  int wait(const std::string& function = "cudaStreamSynchronize_v3020") {
    return call(function, std::max(busy_until_[stream] - now, 0.0) + 3);
  }

  void transfer(const std::string& direction, int correlation, double start, double length,
                std::uint64_t bytes = 1200, trace::CopyMemory memory = {}) {
    line(fmt::format("transfer {} {} {} {} 0 {} {} {}", number("[memcpy " + direction + "]"),
                     correlation, ns(start), ns(start + length), stream, bytes,
                     static_cast<int>(memory)));
    busy_until_[stream] = std::max(busy_until_[stream], start + length);
  }

  /// As PyTorch's .item() does: an asynchronous copy behind the queued work, and a sync.
  void item() {
    const int correlation = call("cudaMemcpyAsync_v3020", 6);
    transfer("DtoH", correlation, std::max(now, busy_until_[stream]) + 1, 2, 4,
             trace::CopyMemory::pinned);
    wait();
  }

  void copy(const std::string& direction) {
    const int correlation = wait("cudaMemcpy_v3020");
    transfer(direction, correlation, now - 2, 1);
  }

  /// Adds an overhead that begins `after` microseconds into the next call.
  void cost(const char* kind, double after, double length) {
    line(fmt::format("cost {} {} {} {}", kind, thread, ns(now + after), ns(now + after + length)));
  }

  void context_call(const char* event, const std::string& function, double length) {
    line(fmt::format("{} {} {} 1", event, ns(now + length / 2), thread));
    call(function, length);
  }
  void start_up() { context_call("created", "cudaSetDevice_v3020", 135'000); }

  template <typename Body>
  void range(const std::string& label, const Body& body) {
    const int id = ++ranges_;
    line(fmt::format("open {} {} {} {}", id, ns(now), thread, label));
    body();
    line(fmt::format("close {} {}", id, ns(now)));
  }

  [[nodiscard]] std::string text(bool complete = true) const {
    return fmt::format(
        "gputime.trace 2\ncommand synthetic\nprocess 7 0 synthetic\ncuda\n{}{}"
        "ended exited with status 0\n",
        lines_, complete ? "end\n" : "");
  }

  double now = 1;
  int thread = 7;
  int device = 0;
  int stream = 1;

 private:
  static long long ns(double microseconds) { return std::llround(microseconds * 1e3); }

  std::size_t number(const std::string& name) {
    const auto [known, is_new] = names_.emplace(name, names_.size());
    if (is_new) {
      line(fmt::format("name {} {}", known->second, name));
    }
    return known->second;
  }

  std::string lines_;
  std::map<std::string, std::size_t> names_;
  std::map<int, double> busy_until_;
  int correlation_ = 0;
  int ranges_ = 0;
};

/// A trace of one process, read and explained.
struct Analysis {
  explicit Analysis(const std::string& text) : traced(trace::parse_trace(text)) {}
  explicit Analysis(const SyntheticProgram& program) : Analysis(program.text()) {}
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis() = default;

  trace::Trace traced;
  trace::Profile profile{traced.processes.at(0)};
  trace::TraceFindings findings = trace::explain(traced, {&profile, 1});
};

[[nodiscard]] inline std::vector<std::string> ids(const std::vector<trace::Finding>& findings) {
  std::vector<std::string> all;
  all.reserve(findings.size());
  for (const trace::Finding& finding : findings) {
    all.emplace_back(finding.id);
  }
  return all;
}

void repeat(int times, const auto& body) {
  for (int time = 0; time < times; ++time) {
    body();
  }
}

/// The first finding with that id. Throws if there is none.
[[nodiscard]] inline trace::Finding with_id(const std::vector<trace::Finding>& findings,
                                            std::string_view id) {
  return findings.at(std::ranges::find(findings, id, &trace::Finding::id) - findings.begin());
}

[[nodiscard]] inline double us(trace::TraceTime time) { return time.count() / 1e3; }

}  // namespace gputime::test
