#include <array>
#include <string>

#include "kernels/factories.hpp"
#include "record/named.hpp"

namespace gputime {
namespace {

using Factory = std::unique_ptr<Workload> (*)(const Sizing&);

template <int microseconds>
std::unique_ptr<Workload> make_spin_of(const Sizing& /*sizing*/) {
  return make_spin(std::chrono::microseconds{microseconds});
}

constexpr auto factories = std::to_array<Named<Factory>>({
    {make_empty, "empty"},
    {make_spin_of<1>, "spin_1us"},
    {make_spin_of<10>, "spin_10us"},
    {make_spin_of<100>, "spin_100us"},
    {make_spin_of<1000>, "spin_1ms"},
    {make_fill_direct, "fill_direct"},
    {make_fill_closure, "fill_closure"},
    {make_scale, "scale"},
    {make_attention, "attention"},
    {make_lattice_serial, "lattice_serial"},
    {make_lattice_parallel, "lattice_parallel"},
    {make_norm, "norm"},
    {make_burst, "burst"},
    {make_ptx_only, "ptx_only"},
});

}  // namespace

bool has_workload(std::string_view name) { return value_named(factories, name).has_value(); }

std::unique_ptr<Workload> make_workload(std::string_view name, const Sizing& sizing) {
  const auto factory = value_named(factories, name);
  if (!factory) {
    throw std::invalid_argument("no kernel is named " + std::string{name});
  }
  return (*factory)(sizing);
}

}  // namespace gputime
