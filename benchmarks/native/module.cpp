// The module that `run.py timers` loads. The module uses libgputime as any program would, with a
// CUDA runtime of its own.

#include <nlohmann/json.hpp>

#include <chrono>
#include <map>

#include "benchmarks/native/bare.hpp"
#include "core/kernel.hpp"
#include "core/record_json.hpp"
#include "gputime/gputime.hpp"
#include "harness/experiments/bench.hpp"
#include "harness/machine/inventory.hpp"
#include "kernels/factories.hpp"

namespace gputime::benchmark {
namespace {

struct State {
  Bench bench{Level::quick, 1};
  std::map<std::string, Subject> subjects;
};

/// The state is never destroyed, because the CUDA runtime may shut down first at exit.
State& state() {
  static auto* const made = new State;
  return *made;
}

Subject* chosen = nullptr;

Subject& subject() {
  if (chosen == nullptr) {
    throw std::logic_error("no kernel has been chosen");
  }
  return *chosen;
}

Method method_named(const std::string& name) {
  if (const auto method = value_named(methods, name)) {
    return *method;
  }
  throw std::invalid_argument("no method is named " + name);
}

double to_ns(Microseconds duration) { return duration.count() * 1e3; }

Json single_kernels(const Json& /*request*/) {
  Json names = Json::array();
  for (const Kernel& kernel : canonical_kernels) {
    if (!kernel.several_launches) {
      names.push_back(kernel.name);
    }
  }
  return names;
}

Json describe_device(const Json& /*request*/) {
  const Inventory inventory = take_inventory();
  if (inventory.devices.empty()) {
    throw std::runtime_error("no usable GPU: " + inventory.cuda_problem);
  }
  const Gpu& gpu = inventory.devices.front().gpu;
  return {{"name", gpu.name},
          {"compute_capability", gpu.compute_capability},
          {"software", inventory.software}};
}

const Kernel& canonical_kernel(const std::string& name) {
  const auto* const found = std::ranges::find(canonical_kernels, name, &Kernel::name);
  if (found == canonical_kernels.end()) {
    throw std::invalid_argument("no kernel is named " + name);
  }
  return *found;
}

Json choose(const Json& request) {
  chosen = nullptr;
  const std::string name = request.at("kernel");
  const Nanoseconds spin{request.at("spin_ns").get<std::int64_t>()};
  auto& [bench, subjects] = state();
  if (!subjects.contains(name)) {
    subjects.try_emplace(
        name,
        spin.count() > 0 ? make_spin(spin) : make_workload(canonical_kernel(name), bench.sizing()),
        bench.stream());
  }
  chosen = &subjects.at(name);
  chosen->restart();
  return nullptr;
}

Json bare(const Json& request) {
  const Method method = method_named(request.at("method"));
  Subject& work = subject();
  return bare_loop(method, work, state().bench.stream(), request.at("samples"));
}

Json describe(const Timing& timing) {
  Json json{{"problem", timing.problem}, {"readings_ns", Json::array()}, {"calibrated", nullptr}};
  for (const Microseconds sample : timing.samples) {
    json["readings_ns"].push_back(to_ns(sample));
  }
  if (timing.calibrated) {
    json["calibrated"] = {{"time_ns", to_ns(timing.calibrated->time)},
                          {"uncertainty_ns", to_ns(timing.calibrated->uncertainty)},
                          {"offset_ns", to_ns(timing.calibrated->offset)},
                          {"resolved", timing.calibrated->resolved()}};
  }
  return json;
}

/// How often the library called the work for a method: each batch has one call that is not timed.
std::ptrdiff_t calls_for(const Timing& timing, const Options& options) {
  const std::ptrdiff_t samples = std::ssize(timing.samples);
  std::ptrdiff_t calls = samples;
  for (std::ptrdiff_t taken = 0; taken < samples; ++calls) {
    taken = std::max<std::ptrdiff_t>(2 * taken, options.min_samples);
  }
  return calls;
}

/// A kernel's time moves with the clocks, so each method is held to the launches that it timed.
void add_witnesses(Json& described, const Timings& timings, const Options& options) {
  constexpr int opening_calls = 5;
  constexpr int inspecting_calls = 2;
  const std::vector<std::int64_t> all = subject().witnesses();
  const bool traced = std::ranges::any_of(
      timings.methods, [](const Timing& each) { return clock_of(each.method) == Clock::cupti; });
  const int inspection = options.inspect || traced ? inspecting_calls : 0;
  std::ptrdiff_t used = opening_calls;
  for (const Timing& timing : timings.methods) {
    const std::ptrdiff_t first = used + (clock_of(timing.method) == Clock::cupti ? inspection : 0);
    const std::ptrdiff_t calls = calls_for(timing, options);
    used += calls;
    if (first + calls <= std::ssize(all)) {
      described[std::string{name(timing.method)}]["witnesses_ns"] =
          std::vector(all.begin() + first, all.begin() + first + calls);
    }
  }
  const bool all_measured = std::ranges::all_of(timings.methods, &Timing::measured);
  if (all_measured && used + inspection != std::ssize(all)) {
    throw std::logic_error("the launches cannot be matched to the methods");
  }
}

Json by_library(const Json& request) {
  Subject& work = subject();
  // The bare loop's stream, since offsets differ between streams.
  Options options{.cache = request.at("flushed") ? Cache::flushed : Cache::warm,
                  .inspect = request.at("inspect"),
                  .stream = state().bench.stream(),
                  .loop = false};
  for (const Json& name : request.at("methods")) {
    options.methods.push_back(method_named(name));
  }
  if (const int samples = request.at("samples"); samples > 0) {
    options.min_samples = options.max_samples = samples;
  }
  work.restart();

  const auto start = std::chrono::steady_clock::now();
  const Timings timings = measure([&](cudaStream_t stream) { work.launch(stream); }, options);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;

  Json json{{"wall_s", wall.count()},
            {"best", timings.best ? name(*timings.best) : ""},
            {"methods", Json::object()},
            {"notices", Json::array()}};
  for (const Timing& timing : timings.methods) {
    json["methods"][std::string{name(timing.method)}] = describe(timing);
  }
  add_witnesses(json["methods"], timings, options);
  for (const Notice& notice : timings.notices) {
    json["notices"].push_back(notice.message);
  }
  return json;
}

Json answer(const Json& request) {
  static const std::map<std::string, Json (*)(const Json&)> actions{{"kernels", single_kernels},
                                                                    {"device", describe_device},
                                                                    {"choose", choose},
                                                                    {"bare", bare},
                                                                    {"measure", by_library}};
  const std::string action = request.at("action");
  if (!actions.contains(action)) {
    throw std::invalid_argument("no action is named " + action);
  }
  return actions.at(action)(request);
}

/// The returned text is valid until the next call.
const char* lend(std::string text) {
  static std::string kept;
  kept = std::move(text);
  return kept.c_str();
}

}  // namespace
}  // namespace gputime::benchmark

/// Takes a JSON object with an "action", and returns one with a "result" or an "error".
extern "C" const char* timers_request(const char* request) {
  using gputime::Json;
  Json reply;
  try {
    reply["result"] = gputime::benchmark::answer(Json::parse(request));
  } catch (const std::exception& error) {
    reply = {{"error", error.what()}};
  }
  return gputime::benchmark::lend(gputime::dump(reply));
}
