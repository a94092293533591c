#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/measuring.hpp"
#include "harness/machine/host.hpp"
#include "reports/doctor/doctor_report.hpp"
#include "reports/document/formats.hpp"

namespace gputime::cli {

ExitCode doctor(const DoctorOptions& options) {
  const Measuring measuring(options.measure);
  const Inventory& inventory = measuring.inventory();
  if (options.presence) {
    std::cout << (nothing_to_test(inventory) ? "absent" : "present") << '\n';
    return ExitCode::pass;
  }
  ExitCode code = ExitCode::pass;
  const auto show = [&](const Diagnosis& diagnosis) {
    std::cout << text_of(diagnosis_section(diagnosis), Style::for_descriptor(STDOUT_FILENO))
              << std::flush;
    code = worse(code, diagnosis.exit_code());
  };
  show(diagnose_host(describe_host()));
  show(diagnose_software(inventory, !nothing_to_test(inventory)));
  for (const Gpu& gpu : inventory.devices.empty() ? std::vector<Gpu>{} : measuring.gpus()) {
    show(diagnose_gpu(
        *std::ranges::find(inventory.devices, gpu, &Device::gpu),
        measuring.experiments(gpu, {.experiments = diagnostic_experiments(), .rounds = 1})));
  }
  return code;
}

}  // namespace gputime::cli
