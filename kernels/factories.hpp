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
void lattice_serial(Complex* sites, Lattice lattice, Stamp* stamps);
void lattice_parallel(Complex* sites, Lattice lattice, Stamp* stamps);
void lattice_ptx(Complex* sites, Lattice lattice, Stamp* stamps);
void norm_squares(const double* matrix, std::size_t count, double* partial_sums, Stamp* stamps);
void norm_root(const double* partial_sums, std::size_t count, double* norm, Stamp* stamps);
void burst_member(const float* in, float* out, Stamp* stamps);
}  // namespace device

using WorkloadFactory = Workload(const Sizing& sizing);
WorkloadFactory make_empty, make_fill_direct, make_fill_closure, make_scale, make_attention,
    make_lattice_serial, make_lattice_parallel, make_norm, make_burst;
/// A small lattice fill that has no native code, so that its first launch compiles it.
WorkloadFactory make_ptx_only;

[[nodiscard]] Workload make_spin(Nanoseconds duration);
/// y = 2x that reads and writes `bytes` in all, rounded down to whole vectors.
[[nodiscard]] Workload make_scale_of(std::size_t bytes, const Sizing& sizing);

}  // namespace gputime
