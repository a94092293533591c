#include "trace/output/report_sections.hpp"
#include "trace/output/trace_report.hpp"

namespace gputime::trace {
namespace {

/// GPU tracks are numbered from here, which is above any Linux thread id.
constexpr std::uint32_t first_gpu_track = 1U << 23U;

std::string json_string(const std::string& text) { return dump(Json(text)); }

class TimelineWriter {
 public:
  explicit TimelineWriter(std::ostream& out) : out_(&out) {}

  void write(const Profile& profile, TraceTime shift, std::span<const Finding> missing) {
    process_ = profile.process;
    shift_ = shift;
    names_ = mapped(profile.names, json_string);
    event('M', json_string("process_name"), 0, {}, arguments("name", process_->program));
    flag(missing);
    write_ranges();
    for (const Call& call : process_->calls) {
      slice(call.name, call.thread, call.time, "");
    }
    write_work();
  }

  /// Writes a marker for each finding about the current process. Before the first process, it
  /// writes those about the whole trace.
  void flag(std::span<const Finding> missing) {
    for (const Finding& gap : missing) {
      if (gap.process == process_) {
        event('i', json_string(gap.headline), 0, {},
              R"(,"s":"p")" + arguments("evidence", gap.evidence));
      }
    }
  }

 private:
  static std::string arguments(std::string_view key, const std::string& text) {
    return fmt::format(R"(,"args":{{"{}":{}}})", key, json_string(text));
  }

  void event(char phase, std::string_view name, std::uint32_t track, TraceTime moment,
             std::string_view more) {
    *out_ << fmt::format(R"({}{{"ph":"{}","name":{},"pid":{},"tid":{},"ts":{:.3f}{}}})",
                         std::exchange(separator_, ",\n"), phase, name,
                         process_ == nullptr ? 0 : process_->pid, track,
                         (moment + shift_).count() / 1e3, more);
  }

  void slice(NameId name, std::uint32_t track, TimeInterval time, std::string_view more) {
    event('X', names_[name], track, time.start,
          fmt::format(R"(,"dur":{:.3f}{})", time.length().count() / 1e3, more));
  }

  /// A range of the process, or one that does not nest within its thread's other ranges, is written
  /// as an async event, which a viewer shows on a separate track.
  void write_ranges() {
    std::map<std::uint32_t, std::vector<TraceTime>> open_until;
    for (const Range& range : process_->ranges) {
      auto& ends = open_until[range.thread];
      while (!ends.empty() && ends.back() <= range.time.start) {
        ends.pop_back();
      }
      const bool of_process = range.thread == Range::whole_process;
      if (!of_process && (ends.empty() || range.time.end <= ends.back())) {
        ends.push_back(range.time.end);
        slice(range.name, range.thread, range.time, R"(,"cat":"range")");
      } else {
        const std::string link = fmt::format(R"(,"cat":"range","id":{})", ++links_);
        const std::uint32_t thread = of_process ? process_->pid : range.thread;
        event('b', names_[range.name], thread, range.time.start, link);
        event('e', names_[range.name], thread, range.time.end, link);
      }
    }
  }

  /// Gives a stream as many tracks as it needs. Kernels of one stream can overlap, and a viewer
  /// drops slices that overlap on one track.
  void write_work() {
    // The tracks of each device and stream, sorted by the time at which they become free.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::set<std::pair<TraceTime, std::uint32_t>>>
        streams;
    std::uint32_t next = first_gpu_track;
    for (const GpuWork* work : work_by(*process_, &TimeInterval::start)) {
      auto& lanes = streams[{work->device, work->stream}];
      const bool is_new = lanes.empty() || lanes.begin()->first > work->time.start;
      const std::uint32_t track = is_new ? next++ : lanes.extract(lanes.begin()).value().second;
      lanes.emplace(work->time.end, track);
      if (is_new) {
        event('M', json_string("thread_name"), track, {},
              arguments("name", fmt::format("GPU {} stream {}", work->device, work->stream)));
      }
      const KernelShape& shape = work->shape;
      slice(work->name, track, work->time,
            work->is_kernel
                ? fmt::format(
                      R"(,"cat":"kernel","args":{{"grid":[{}],"block":[{}],"registers":{}}})",
                      fmt::join(shape.grid, ","), fmt::join(shape.block, ","), shape.registers)
                : fmt::format(R"(,"cat":"transfer","args":{{"bytes":{}}})", work->bytes));
      if (const Call* const call = process_->call_of(*work)) {
        const std::string link = fmt::format(R"(,"cat":"launch","id":{})", ++links_);
        event('s', R"("launch")", call->thread, call->time.start, link);
        event('f', R"("launch")", track, work->time.start, link + R"(,"bp":"e")");
      }
    }
  }

  std::ostream* out_;
  const char* separator_ = "";
  std::uint64_t links_ = 0;
  const Process* process_ = nullptr;
  TraceTime shift_{};
  std::vector<std::string> names_;
};

}  // namespace

void write_timeline(const Trace& trace, std::ostream& out) {
  // A viewer drops events with negative times, and a call may have begun before tracing did. So all
  // times are shifted by the earliest start.
  TraceTime first{};
  std::uint64_t origin = std::numeric_limits<std::uint64_t>::max();
  for (const Process& process : trace.processes) {
    origin = process.origin_ns == 0 ? origin : std::min(origin, process.origin_ns);
    first = std::min({first, process.used_periods().front().start,
                      process.from_pytorch ? process.windows.front().start : first});
  }
  out << R"({"displayTimeUnit":"ns","traceEvents":[)" << '\n';
  TimelineWriter writer(out);
  const std::vector<Profile> profiles(trace.processes.begin(), trace.processes.end());
  const std::vector<Finding> missing = find_missing(trace, profiles).missing;
  writer.flag(missing);
  for (const Profile& profile : profiles) {
    const Process& process = *profile.process;
    const TraceTime shift{static_cast<double>(std::max(process.origin_ns, origin) - origin)};
    writer.write(profile, shift - first, missing);
  }
  out << "\n]}\n";
}

}  // namespace gputime::trace
