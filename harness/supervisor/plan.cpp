#include "harness/supervisor/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/experiments.hpp"

namespace gputime {
namespace {

using Ids = std::vector<std::string>;

Ids ids_at(const Request& request, std::initializer_list<Stage> stages) {
  Ids ids;
  for (const Stage stage : stages) {
    for (const Experiment& experiment : request.experiments) {
      if (experiment.stage == stage && std::ranges::count(ids, experiment.id) == 0) {
        ids.push_back(experiment.id);
      }
    }
  }
  return ids;
}

Variables loading(const std::string& mode) {
  return {{"CUDA_MODULE_LOADING", mode}, {"CUDA_MODULE_DATA_LOADING", mode}};
}

Variables private_jit(const std::string& cache) {
  Variables variables = loading("LAZY");
  variables.insert({{"CUDA_FORCE_PTX_JIT", "0"},
                    {"CUDA_DISABLE_PTX_JIT", "0"},
                    {"CUDA_CACHE_DISABLE", "0"},
                    {"CUDA_CACHE_PATH", cache}});
  return variables;
}

}  // namespace

std::vector<Assignment> plan(const Request& request, const std::string& scratch) {
  std::vector<Assignment> assignments;
  Ids cold = ids_at(request, {Stage::cold});
  for (int round = request.first_round; round < request.first_round + request.rounds; ++round) {
    const auto assign = [&](Ids experiments, Variables variables) {
      if (!experiments.empty()) {
        assignments.push_back({round, std::move(experiments), std::move(variables)});
      }
    };
    // Every worker starts fresh, so it gives cold samples before its own work. The order
    // rotates, so that no kernel always follows the same one.
    const auto assign_after_cold = [&](const Ids& experiments, const Ids& on_one_stream = {}) {
      if (!cold.empty()) {
        std::ranges::rotate(cold, cold.begin() + 1);
      }
      Ids all = cold;
      if (!on_one_stream.empty()) {
        const Experiment forking = experiment::ColdRuns{kernel_named("burst")};
        const auto after =
            std::ranges::stable_partition(all, [&](auto& id) { return id != forking.id; });
        all.insert(after.begin(), on_one_stream.begin(), on_one_stream.end());
      }
      all.insert(all.end(), experiments.begin(), experiments.end());
      Variables variables = cold.empty() ? Variables{} : loading("LAZY");
      // The cost table compiles, and must not fill the user's cache.
      if (!on_one_stream.empty()) {
        variables["CUDA_CACHE_PATH"] = scratch + "/jit";
      }
      assign(all, variables);
    };

    assign_after_cold(ids_at(request, {Stage::bare, Stage::last_bare, Stage::first_attach,
                                       Stage::reattach, Stage::last}),
                      ids_at(request, {Stage::one_stream}));
    assign_after_cold(ids_at(request, {Stage::traced, Stage::annotated, Stage::last_traced}));
    for (int extra = request.level == Level::full ? 3 : 0; extra > 0; --extra) {
      assign_after_cold({});
    }
    for (int repeat = 0; repeat < 2; ++repeat) {
      const std::string cache = fmt::format("{}/jit-{}-{}", scratch, round, repeat);
      assign(ids_at(request, {Stage::eager}), loading("EAGER"));
      assign(ids_at(request, {Stage::jit_empty}), private_jit(cache));
      assign(ids_at(request, {Stage::jit_filled}), private_jit(cache));
    }
  }
  return assignments;
}

void take_rounds(Request request, const Record& so_far, const Steering& undecided,
                 const std::function<bool(const Request&)>& take) {
  while (!request.experiments.empty() && take(request) && undecided &&
         (request.first_round += request.rounds) < most_rounds) {
    try {
      request.experiments = undecided(so_far);
    } catch (const InputError&) {
      // The record must be saved first. Judging it then reports the flaw.
      return;
    }
  }
}

}  // namespace gputime
