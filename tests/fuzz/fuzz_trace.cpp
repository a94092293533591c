#include <nlohmann/json.hpp>

#include <cstdint>

#include "core/errors.hpp"
#include "tests/fuzz/render.hpp"
#include "trace/analysis/reader.hpp"
#include "trace/output/trace_report.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gputime;
  trace::Trace traced;
  try {
    traced = trace::parse_trace({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  fuzz::write(trace::trace_report(traced), size);
  std::ostringstream timeline;
  trace::write_timeline(traced, timeline);
  if (!nlohmann::json::accept(timeline.view())) {
    std::abort();
  }
  return 0;
}
