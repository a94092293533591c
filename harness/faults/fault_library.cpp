// Runs when the loader preloads the library, before the program's `main`.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "harness/faults/injectors.hpp"
#include "harness/faults/interception.hpp"
#include "harness/faults/interface.hpp"

namespace gputime::fault_library {
namespace {

bool inject(const FaultInfo& fault) {
  if (fault.mechanism == Mechanism::setting) {
    return std::ranges::all_of(fault.variables, [](const char* each) {
      return each == nullptr || putenv(const_cast<char*>(each)) == 0;
    });
  }
  intercept_driver_lookups();
  const std::array topics{stream_faults,  queuing_faults, kernel_faults, clock_faults,
                          tracing_faults, record_faults,  field_faults,  cost_faults,
                          program_faults, disturbances};
  return std::ranges::any_of(topics, [&](Topic* topic) {
    const auto injector = topic().extract(fault.value);
    if (injector) {
      injector.mapped()();
    }
    return !injector.empty();
  });
}

__attribute__((constructor)) void inject_named_fault() {
  const char* const wanted = std::getenv(variable);
  const auto fault = value_named(faults, wanted == nullptr ? "" : wanted);
  if (!fault || !inject(row_of(faults, *fault))) {
    give_up(std::string{variable} + " names no fault of this library");
  }
  static_cast<void>(std::fprintf(stderr, "%s\n", std::string{announcement}.c_str()));
}

}  // namespace
}  // namespace gputime::fault_library
