#pragma once

#include "kernels/workload.hpp"

namespace gputime {

namespace device {
void empty(Stamp* stamps);
void spin(std::uint64_t duration_ns, std::uint64_t* waited_ns, Stamp* stamps);
void fill_direct(float* array, float value, std::size_t count, Stamp* stamps);
void fill_closure(FillClosure closure, std::size_t count, Stamp* stamps);
void scale(const float* x, float* y, std::size_t count, Stamp* stamps);
void attention(Attention problem, Stamp* stamps);
using LatticeKernel = void(Complex* sites, Lattice lattice, Stamp* stamps);
/// `lattice_ptx` has no native code, so that its first launch compiles it.
LatticeKernel lattice_serial, lattice_parallel, lattice_ptx;
void norm_squares(const double* matrix, std::size_t count, double* partial_sums, Stamp* stamps);
void norm_root(const double* partial_sums, std::size_t count, double* norm, Stamp* stamps);
void burst_member(const float* in, float* out, Stamp* stamps);
}  // namespace device

using WorkloadFactory = Workload(const Sizing& sizing);
WorkloadFactory make_empty, make_scale, make_attention, make_norm, make_burst;

[[nodiscard]] Workload make_fill(bool by_closure, const Sizing& sizing);
[[nodiscard]] Workload make_lattice(device::LatticeKernel* kernel, std::size_t side,
                                    const Sizing& sizing);
[[nodiscard]] Workload make_spin(Nanoseconds duration);
/// y = 2x that reads and writes `bytes` in all, rounded down to whole vectors.
[[nodiscard]] Workload make_scale_of(std::size_t bytes, const Sizing& sizing);

}  // namespace gputime
