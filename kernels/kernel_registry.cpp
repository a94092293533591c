#include <array>
#include <string>

#include "kernels/factories.hpp"

namespace gputime {
namespace {

template <int microseconds>
Workload make_spin_of(const Sizing& /*sizing*/) {
  return make_spin(std::chrono::microseconds{microseconds});
}

constexpr auto factories = std::to_array<std::pair<Kernel, WorkloadFactory*>>({
    {kernel_named("empty"), make_empty},
    {kernel_named("spin_1us"), make_spin_of<1>},
    {kernel_named("spin_10us"), make_spin_of<10>},
    {kernel_named("spin_100us"), make_spin_of<100>},
    {kernel_named("spin_1ms"), make_spin_of<1000>},
    {kernel_named("fill_direct"), make_fill_direct},
    {kernel_named("fill_closure"), make_fill_closure},
    {kernel_named("scale"), make_scale},
    {kernel_named("attention"), make_attention},
    {kernel_named("lattice_serial"), make_lattice_serial},
    {kernel_named("lattice_parallel"), make_lattice_parallel},
    {kernel_named("norm"), make_norm},
    {kernel_named("burst"), make_burst},
    {ptx_only_kernel, make_ptx_only},
});
static_assert(factories.size() == canonical_kernels.size() + 1,
              "each kernel of core/kernel.hpp needs a line here");

}  // namespace

Workload make_workload(const Kernel& kernel, const Sizing& sizing) {
  for (const auto& [known, make] : factories) {
    if (known == kernel) {
      return make(sizing);
    }
  }
  throw std::invalid_argument("no kernel is named " + std::string{kernel.name});
}

}  // namespace gputime
