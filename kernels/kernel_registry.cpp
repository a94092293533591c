#include <array>
#include <functional>
#include <string>

#include "kernels/factories.hpp"

namespace gputime {

Workload make_workload(const Kernel& kernel, const Sizing& sizing) {
  const auto spin = [](Nanoseconds time) { return [=](const Sizing&) { return make_spin(time); }; };
  const auto factories = std::to_array<std::pair<Kernel, std::function<WorkloadFactory>>>({
      {kernel_named("empty"), make_empty},
      {kernel_named("spin_1us"), spin(1us)},
      {kernel_named("spin_10us"), spin(10us)},
      {kernel_named("spin_100us"), spin(100us)},
      {kernel_named("spin_1ms"), spin(1ms)},
      {kernel_named("fill_direct"), std::bind_front(make_fill, false)},
      {kernel_named("fill_closure"), std::bind_front(make_fill, true)},
      {kernel_named("scale"), make_scale},
      {kernel_named("attention"), make_attention},
      {kernel_named("lattice_serial"), std::bind_front(make_lattice, device::lattice_serial, 64)},
      {kernel_named("lattice_parallel"),
       std::bind_front(make_lattice, device::lattice_parallel, 512)},
      {kernel_named("norm"), make_norm},
      {kernel_named("burst"), make_burst},
      {ptx_only_kernel, std::bind_front(make_lattice, device::lattice_ptx, 64)},
  });
  static_assert(factories.size() == canonical_kernels.size() + 1,
                "each kernel of core/kernel.hpp needs a line here");
  for (const auto& [known, make] : factories) {
    if (known == kernel) {
      return make(sizing);
    }
  }
  throw std::invalid_argument("no kernel is named " + std::string{kernel.name});
}

}  // namespace gputime
