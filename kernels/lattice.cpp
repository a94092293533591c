#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/factories.hpp"

namespace gputime {

Workload make_lattice(device::LatticeKernel* kernel, std::size_t side, const Sizing& sizing) {
  const Shape shape = kernel == device::lattice_serial ? Shape{} : sizing.whole_gpu();
  const auto wave = [&](std::size_t axis) {
    return static_cast<unsigned>(100 * device::seeded_value(sizing.seed, axis));
  };
  const unsigned site_bits =
      std::countr_zero(sizing.fit(side * side * side, sizeof(device::Complex)));
  const device::Lattice lattice{site_bits / 3, wave(0), wave(1), wave(2)};
  const auto sites = shared_array<device::Complex>(lattice.sites());
  const auto launch = [=](cudaStream_t stream, device::Stamp* stamps) {
    launch_kernel(kernel, shape, stream, sites->data(), lattice, stamps);
  };
  const auto compare = [=](std::size_t site, device::Complex actual) {
    // sincospif is within 1 ulp, which is 1.2e-7 at most here.
    constexpr double tolerance = 1e-6;
    const double angle = std::numbers::pi * lattice.phase(site);
    expect_close(actual.real, std::cos(angle), tolerance, site);
    expect_close(actual.imaginary, std::sin(angle), tolerance, site);
  };
  return {launch, poisoning(sites), comparing_windows(sites, compare), shape.blocks};
}

}  // namespace gputime
