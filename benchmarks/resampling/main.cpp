// Judges runs that are put together from the worker processes of real, healthy runs.
//
//   resample_runs COUNT SEED RECORD...
//
// Prints a line for each run: its exit code, its rounds, and the checks that did not pass.

#include <algorithm>
#include <iostream>
#include <map>
#include <random>

#include "core/files.hpp"
#include "judge/run/judge.hpp"
#include "suites/catalogue.hpp"

namespace gputime {
namespace {

using Process = std::vector<Measurement>;
/// The first and the second worker of a round, as each has experiments of its own.
using Pools = std::array<std::vector<Process>, 2>;

void add_processes(const Record& record, Pools& pools) {
  std::map<int, Process> by_worker;
  for (const Measurement& each : record.measurements) {
    if (each.round < round_count) {
      by_worker[each.worker].push_back(each);
    }
  }
  if (by_worker.size() != pools.size() * round_count) {
    throw std::invalid_argument("a record is not of a whole quick run");
  }
  for (std::size_t number = 0; auto& [worker, process] : by_worker) {
    pools.at(number++ % pools.size()).push_back(std::move(process));
  }
}

/// Every worker reports the machine's conditions last, whatever it was asked for.
void add_round(Record& record, const Pools& pools, int round,
               const std::vector<Experiment>& wanted) {
  for (int worker = round * static_cast<int>(pools.size()); const auto& pool : pools) {
    ++worker;
    const Process& process = pool.at(round);
    for (const Measurement& each : process) {
      if (&each == &process.back() ||
          std::ranges::count(wanted, each.experiment, &Experiment::id) > 0) {
        Measurement& copy = record.measurements.emplace_back(each);
        copy.round = round;
        copy.worker = worker;
      }
    }
  }
}

/// Takes further rounds as `gputime run` does.
void judge_one(Record record, const Pools& pools) {
  std::vector<Experiment> wanted = needs_of(select({"*"}, Level::quick, record.catalogue_version));
  Judgement judgement;
  int rounds = 0;
  while (!wanted.empty() && rounds < most_rounds) {
    for (int more = 0; more < round_count; ++more) {
      add_round(record, pools, rounds++, wanted);
    }
    judgement = judge(record);
    wanted = undecided_experiments(judgement);
  }
  std::cout << static_cast<int>(judgement.exit_code()) << ' ' << rounds;
  for (const Outcome& outcome : judgement.outcomes) {
    if (outcome.exit_code() != ExitCode::pass) {
      std::cout << ' ' << outcome.id();
    }
  }
  std::cout << '\n';
}

void resample(const std::vector<std::string>& words) {
  Pools pools;
  Record head;
  for (std::size_t word = 2; word < words.size(); ++word) {
    head = load_record(words[word]);
    add_processes(head, pools);
  }
  head.measurements.clear();
  if (pools.front().size() < most_rounds) {
    throw std::invalid_argument(
        "usage: resample_runs COUNT SEED RECORD..., with 3 records or more");
  }
  std::mt19937 random(std::stoul(words[1]));
  for (int left = std::stoi(words[0]); left > 0; --left) {
    // No process serves twice in one run.
    for (auto& pool : pools) {
      std::ranges::shuffle(pool, random);
    }
    judge_one(head, pools);
  }
}

}  // namespace
}  // namespace gputime

int main(int argc, char** argv) {
  try {
    gputime::resample({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "resample_runs: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
