// Reads the Chrome trace that Kineto writes for PyTorch's profiler.

#include <cmath>

#include "core/json_stream.hpp"
#include "trace/analysis/process_builder.hpp"

namespace gputime::trace {
namespace {

/// The keys that are read. The first six are an event's own, and the rest are in its "args".
// clang-format off
constexpr auto event_keys = std::to_array<std::string_view>({
    "cat", "name", "pid", "tid", "ts", "dur",
    "correlation", "device", "stream", "bytes", "registers per thread", "grid", "block", "Input Dims"});
enum class EventKey : std::uint8_t {
    cat, name, pid, tid, ts, dur,
    correlation, device, stream, bytes, registers, grid, block, shapes, other };
// clang-format on

constexpr auto overhead_names =
    std::to_array<Named<OverheadKind>>({{OverheadKind::jit, "Driver Compiler"},
                                        {OverheadKind::loading, "Lazy Function Loading"},
                                        {OverheadKind::loading, "Runtime Triggered Module Loading"},
                                        {OverheadKind::profiler, "Activity Buffer Request"}});

/// Ids that do not fit, such as a pthread's, only have to stay apart.
template <typename Whole = std::uint32_t>
Whole to_whole(long double value) {
  return static_cast<Whole>(static_cast<std::uint64_t>(std::min(std::abs(value), 1e19L)));
}

/// Whether a frame such as "train.py(12): step" is in the program, and not in PyTorch or in C.
bool is_programs_frame(std::string_view name) {
  return name.find("): ") != std::string_view::npos && !name.starts_with("torch/") &&
         name.find("-packages/torch/") == std::string_view::npos;
}

class PytorchReader final : public JsonEvents, ProcessBuilder {
 public:
  void key(std::size_t depth, std::string_view name) override {
    if (depth == 1) {
      in_events_ = name == "traceEvents";
      has_events_ = has_events_ || in_events_;
    }
    const auto* const found = std::ranges::find(event_keys, name);
    key_ = static_cast<EventKey>(found - event_keys.begin());
    key_ = in_events_ && depth == (key_ <= EventKey::dur ? 3 : 4) ? key_ : EventKey::other;
    items_ = 0;
  }

  void text(std::size_t /*depth*/, const std::string& value) override {
    if (key_ == EventKey::cat || key_ == EventKey::name) {
      (key_ == EventKey::cat ? category_ : name_) = value;
      std::ranges::replace(name_, '\n', ' ');
    } else if (key_ == EventKey::tid) {
      // Early releases of PyTorch quote a thread's id.
      number(0, std::strtoll(value.c_str(), nullptr, 10));
    }
  }

  void number(std::size_t /*depth*/, long double value) override {
    if (key_ == EventKey::shapes) {
      add_to_shapes((value < 0 ? "-" : "") + std::to_string(to_whole<std::uint64_t>(value)));
    } else if ((key_ == EventKey::grid || key_ == EventKey::block) && items_ < 3) {
      (key_ == EventKey::grid ? shape_.grid : shape_.block).at(items_++) = to_whole(value);
    } else {
      numbers_.at(static_cast<std::size_t>(key_)) = value;
    }
  }

  void nest(std::size_t depth, bool begins) override {
    if (key_ == EventKey::shapes && depth >= 4) {
      add_to_shapes(begins ? "[" : "]");
    } else if (depth == 2 && in_events_ && !begins) {
      take_event();
      numbers_ = {};
      shape_ = {};
      category_ = name_ = shapes_ = "";
      key_ = EventKey::other;
    }
  }

  [[nodiscard]] Trace finish() && {
    require_that(has_events_,
                 "is not a trace or a profile from PyTorch: it has no \"traceEvents\"");
    require_that(
        process.has_records(),
        "has no CUDA call or GPU work from PyTorch's profiler; record with ProfilerActivity.CUDA, "
        "and look for a warning about CUPTI in the program's output");
    process.from_pytorch = process.started_cuda = process.complete = true;
    process.program = "PyTorch";
    process.windows = {extent};
    assign_labels();
    process.link(invalid_work);
    Trace trace;
    trace.processes.push_back(std::move(process));
    return trace;
  }

 private:
  [[nodiscard]] std::optional<long double> number_at(EventKey key) const {
    return numbers_.at(static_cast<std::size_t>(key));
  }
  [[nodiscard]] std::uint32_t id(EventKey key) const {
    return to_whole(number_at(key).value_or(0));
  }

  void add_to_shapes(const std::string& piece) {
    shapes_ += (shapes_.empty() || shapes_.back() == '[' || piece == "]" ? "" : ", ") + piece;
  }

  /// The file has microseconds. An event whose times are missing or both 0 gets impossible ones.
  TimeInterval event_time() {
    const auto start = number_at(EventKey::ts);
    const auto length = number_at(EventKey::dur);
    if (!start || !length || (*start == 0 && *length == 0)) {
      return {-forever, -forever};
    }
    origin_ = origin_.value_or(*start);
    const auto in_ns = [](long double time) {
      return TraceTime{std::rint(static_cast<double>(std::clamp(time * 1000, -1e30L, 1e30L)))};
    };
    return {in_ns(*start - *origin_), in_ns(*start - *origin_) + in_ns(*length)};
  }

  /// The categories with a capital letter are those of early releases.
  void take_event() {
    const auto is = [&](auto... names) { return ((category_ == std::string_view{names}) || ...); };
    const std::uint32_t thread = id(EventKey::tid);
    if (is("cpu_op", "user_annotation", "Operator")) {
      // An operator is named as emit_nvtx names it, so that both give the same tables.
      const bool is_operator = !is("user_annotation") && name_.find('#') == std::string::npos;
      name_ += is_operator && !shapes_.empty() ? ", sizes = " + shapes_ : "";
      keep(process.ranges, {event_time(), intern(name_), thread, 0, 0, is_operator});
    } else if (is("python_function") && is_programs_frame(name_)) {
      // The profiler's own start and end lie in such frames, so they must not widen the extent.
      const NameId name = intern(name_);
      process.frames.push_back({event_time(), name, thread, name, name});
    } else if (is("cuda_driver", "Runtime") || category_.ends_with("_runtime")) {
      require_that(!name_.starts_with("hip") && is("cuda_runtime", "cuda_driver", "Runtime"),
                   "is not a profile of CUDA: it has a call of {:.40}", name_);
      require_that(std::exchange(process.pid, id(EventKey::pid)) == id(EventKey::pid) ||
                       process.calls.empty(),
                   "joins the profiles of several processes; read each one's own file");
      name_.resize(function_name(name_).size());
      keep(process.calls, {event_time(), intern(name_), id(EventKey::correlation), thread});
    } else if (is("kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset") &&
               number_at(EventKey::stream)) {
      // Other tools have kernels in their Chrome traces too, but without a stream.
      take_work(is("kernel", "Kernel"));
    } else if (const auto kind = value_named(overhead_names, is("overhead") ? name_ : "")) {
      keep(process.overheads, {event_time(), *kind});
    }
  }

  void take_work(bool is_kernel) {
    GpuWork work{event_time(), 0, id(EventKey::correlation), id(EventKey::device),
                 id(EventKey::stream)};
    work.is_kernel = is_kernel;
    work.shape = {shape_.grid, shape_.block, id(EventKey::registers)};
    work.bytes = to_whole<std::uint64_t>(number_at(EventKey::bytes).value_or(0));
    if (!is_kernel) {
      // The name is such as "Memcpy HtoD (Pageable -> Device)".
      const auto has = [&](const char* word) { return name_.find(word) != std::string::npos; };
      work.host_memory = has("Pinned") ? CopyMemory::pinned : CopyMemory::none_or_unknown;
      work.host_memory = has("Pageable") ? CopyMemory::pageable : work.host_memory;
      name_ = name_.starts_with("Memcpy ") ? "[memcpy " + name_.substr(7, 4) + "]" : "[memset]";
    }
    work.name = intern(name_);
    keep(process.work, work);
  }

  bool has_events_ = false;
  bool in_events_ = false;
  EventKey key_ = EventKey::other;
  /// How many numbers the array of the current key has had.
  std::size_t items_ = 0;
  /// The time stamp of the first event.
  std::optional<long double> origin_;
  // The current event.
  std::string category_;
  std::string name_;
  std::string shapes_;
  KernelShape shape_;
  std::array<std::optional<long double>, event_keys.size() + 1> numbers_;
};

}  // namespace

Trace read_pytorch_profile(std::istream& stream) {
  PytorchReader reader;
  stream_json(stream, max_trace_bytes, reader);
  return std::move(reader).finish();
}

}  // namespace gputime::trace
