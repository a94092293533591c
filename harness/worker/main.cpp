// The only gputime program that loads CUDA. The gputime command starts it, and its arguments and
// output may change.
//
//   gputime-worker probe
//   gputime-worker measure LEVEL SEED EXPERIMENT...

#include <iostream>

#include "harness/machine/inventory.hpp"
#include "harness/machine/nvml.hpp"
#include "harness/worker/job.hpp"

namespace gputime {
namespace {

void run_worker(const std::vector<std::string>& words) {
  if (words == std::vector<std::string>{"probe"}) {
    // Opened first, so that NVML starts only once.
    const Nvml nvml;
    Inventory inventory = take_inventory();
    inventory.nvml_gpus = nvml.count_gpus();
    protocol::send(inventory);
    return;
  }
  const auto level = words.size() >= 3 && words[0] == "measure"
                         ? value_named(enumerators<Level>, words[1])
                         : std::nullopt;
  if (!level) {
    throw std::invalid_argument("this program is only for the gputime command of the same build");
  }
  run_job(
      {*level, static_cast<std::uint32_t>(std::stoul(words[2])), {words.begin() + 3, words.end()}});
}

}  // namespace
}  // namespace gputime

int main(int argc, char** argv) {
  try {
    gputime::run_worker({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
