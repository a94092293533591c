#include "library/measure/guest_cupti.hpp"

#include <iostream>

#include "core/cupti_defects.hpp"
#include "harness/cupti/loader.hpp"
#include "harness/cupti/tracer.hpp"
#include "harness/methods/clock_reads.hpp"

namespace gputime::own {
namespace {

/// CUPTI slows every launch while it stays attached, and 13.0 leaks GPU memory each time that it
/// detaches. So after this many, it is only attached where a time needs it.
constexpr int spare_detachments = 64;
/// After this many it stays attached, which ends the leak.
constexpr int most_detachments = 512;
/// Guarded by the measuring lock.
int detachments = 0;

/// PyTorch's profiler makes CUPTI count the processor's cycles instead, for good.
bool counts_nanoseconds() {
  constexpr std::chrono::microseconds wait{50};
  // The first read may start CUPTI.
  static_cast<void>(cupti::now());
  Nanoseconds counted{};
  const Nanoseconds outer = host_time([&] {
    const Nanoseconds start = cupti::now();
    busy_wait(wait);
    counted = cupti::now() - start;
  });
  // A time daemon slews the system's clock by less than a tenth.
  return counted > wait * 0.9 && counted < outer * 1.1;
}

}  // namespace

void require_safe_cupti(const Record& record) {
  // Only tracing would show whether the work has such a launch.
  if (cupti_defect::can_hang_on_cooperative_launch(record.sharing, record.gpu.compute_capability)) {
    throw Unsupported("under MPS before Hopper, CUPTI can hang on a cooperative launch");
  }
  if (cupti_defect::can_deadlock_on_disable(record.software.cupti)) {
    throw Unsupported(std::string{cupti_defect::deadlock_warning});
  }
  if (!counts_nanoseconds()) {
    throw Unsupported(
        "another profiler has given CUPTI a clock of its own, as torch.profiler does for the rest "
        "of the process; measure before it, or in another process");
  }
}

bool can_spare_an_attachment() { return cupti::is_attached() || detachments < spare_detachments; }

Detachment::~Detachment() {
  try {
    // The caller may have graphs.
    if (cupti::is_attached() && detachments < most_detachments &&
        !cupti_defect::can_crash_on_finalize_with_graphs(cupti::version())) {
      ++detachments;
      cupti::finalize_among_threads();
    }
  } catch (const std::exception& error) {
    std::cerr << "gputime: CUPTI could not be detached: " << error.what() << '\n';
  }
}

}  // namespace gputime::own
