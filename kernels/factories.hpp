#pragma once

#include "kernels/workload.hpp"

namespace gputime {

using WorkloadFactory = Workload(const Sizing& sizing);
WorkloadFactory make_empty, make_fill_direct, make_fill_closure, make_scale, make_attention,
    make_lattice_serial, make_lattice_parallel, make_norm, make_burst;
/// A small lattice fill that has no native code, so that its first launch compiles it.
WorkloadFactory make_ptx_only;

[[nodiscard]] Workload make_spin(Nanoseconds duration);
/// y = 2x that reads and writes `bytes` in all, rounded down to whole vectors.
[[nodiscard]] Workload make_scale_of(std::size_t bytes, const Sizing& sizing);

struct FillRegisters {
  int direct;
  int closure;
};

[[nodiscard]] FillRegisters fill_registers();

}  // namespace gputime
