#include "core/experiment.hpp"

namespace gputime {

Experiment::Experiment(Stage needed, std::initializer_list<std::string_view> path, int added,
                       int samples)
    : stage(needed), since(added), least_samples(samples) {
  for (const std::string_view part : path) {
    id.append(id.empty() ? "" : "/").append(part);
  }
}

Series Experiment::series(std::string_view key, SampleRange range) const {
  return {id, std::string{key}, range, least_samples, stage, since};
}
Count Experiment::count(std::string_view key) const {
  return {id, std::string{key}, least_samples, stage, since};
}

}  // namespace gputime
