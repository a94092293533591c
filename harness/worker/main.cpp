// The only gputime program that loads CUDA. The gputime command starts it.

#include <CLI/CLI.hpp>

#include <iostream>

#include "harness/machine/inventory.hpp"
#include "harness/worker/job.hpp"
#include "kernels/cuda/injection.hpp"
#include "record/errors.hpp"

namespace gputime {
namespace {

int run_worker(int argc, char** argv) {
  Job job;
  std::string mode;
  std::string level = "quick";
  std::string fault;
  CLI::App app{"Measures for the gputime command. Its arguments and output may change."};
  app.add_option("mode", mode)->required()->check(CLI::IsMember({"probe", "measure", "neighbour"}));
  app.add_option("experiments", job.experiments);

  app.add_option("--level", level);
  app.add_option("--seed", job.seed);
  app.add_option("--fault", fault);
  CLI11_PARSE(app, argc, argv);

  job.level = value_named(levels, level).value_or(Level::quick);
  injection::state.fault = value_named(faults, fault).value_or(Fault::none);
  if (name(job.level) != level || name(injection::state.fault) != fault) {
    throw InputError("this worker knows no such level or fault");
  }
  if (mode == "probe") {
    send(take_inventory());
  } else if (mode == "measure") {
    run_job(job);
  } else {
    run_neighbour(job);
  }
  return 0;
}

}  // namespace
}  // namespace gputime

int main(int argc, char** argv) {
  try {
    return gputime::run_worker(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return static_cast<int>(gputime::ExitCode::unfinished);
  }
}
