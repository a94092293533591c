#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/factories.hpp"

namespace gputime {

namespace device {
void lattice_serial(Complex* sites, Lattice lattice, Stamp* stamps);
void lattice_parallel(Complex* sites, Lattice lattice, Stamp* stamps);
void lattice_ptx(Complex* sites, Lattice lattice, Stamp* stamps);
}  // namespace device

namespace {

device::Lattice seeded_lattice(const Sizing& sizing, std::size_t side) {
  const std::size_t sites = sizing.fit(side * side * side, sizeof(device::Complex));
  const auto wave = [&](std::size_t axis) {
    return static_cast<unsigned>(100 * device::seeded_value(sizing.seed, axis));
  };
  return {static_cast<unsigned>(std::countr_zero(sites)) / 3, wave(0), wave(1), wave(2)};
}

class LatticeFill final : public Workload {
 public:
  using Function = decltype(&device::lattice_serial);

  LatticeFill(Function kernel, Shape shape, device::Lattice lattice)
      : kernel_(kernel), shape_(shape), lattice_(lattice), sites_(lattice.sites()) {}

  void launch(cudaStream_t stream, device::Stamp* stamps) override {
    launch_kernel(kernel_, shape_, stream, sites_.data(), lattice_, stamps);
  }
  void poison(cudaStream_t stream) override { sites_.fill_bytes(poison_byte, stream); }
  void verify(cudaStream_t stream) const override {
    // sincospif is within 1 ulp, which is 1.2e-7 at most here.
    constexpr double tolerance = 1e-6;
    compare_windows(sites_, stream, [&](std::size_t site, device::Complex actual) {
      const double angle = std::numbers::pi * lattice_.phase(site);
      expect_close(actual.real, std::cos(angle), tolerance, site);
      expect_close(actual.imaginary, std::sin(angle), tolerance, site);
    });
  }
  [[nodiscard]] unsigned stamp_count() const override { return shape_.blocks; }

 private:
  Function kernel_;
  Shape shape_;
  device::Lattice lattice_;
  DeviceArray<device::Complex> sites_;
};

}  // namespace

std::unique_ptr<Workload> make_lattice_serial(const Sizing& sizing) {
  return std::make_unique<LatticeFill>(device::lattice_serial, Shape{}, seeded_lattice(sizing, 64));
}

std::unique_ptr<Workload> make_lattice_parallel(const Sizing& sizing) {
  return std::make_unique<LatticeFill>(device::lattice_parallel, sizing.whole_gpu(),
                                       seeded_lattice(sizing, 512));
}

std::unique_ptr<Workload> make_ptx_only(const Sizing& sizing) {
  return std::make_unique<LatticeFill>(device::lattice_ptx, sizing.whole_gpu(),
                                       seeded_lattice(sizing, 64));
}

}  // namespace gputime
