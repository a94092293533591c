#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/experiments/bench.hpp"

/// The code behind record/experiment.hpp, which says what each one records.
namespace gputime::experiments {

/// The parts of an experiment's id after its kind.
class Arguments {
 public:
  explicit Arguments(std::vector<std::string> parts) : parts_(std::move(parts)) {}

  [[nodiscard]] const std::string& operator[](std::size_t index) const { return parts_.at(index); }
  [[nodiscard]] Method method() const { return first_among(methods); }
  [[nodiscard]] Clock clock() const { return first_among(clocks); }

 private:
  template <typename Table>
  [[nodiscard]] decltype(Table::value_type::value) first_among(const Table& table) const {
    if (const auto value = value_named(table, (*this)[0])) {
      return *value;
    }
    throw std::invalid_argument("this worker does not know " + (*this)[0]);
  }
  std::vector<std::string> parts_;
};

using Procedure = void(Bench& bench, const Arguments& arguments, Measurement& result);

Procedure timing, nested, cold, closure;
Procedure launches, launch_costs, residue, attach;
Procedure readings, rate, causality;
Procedure audit, ranges;
Procedure graph_audit, graph_events;
Procedure overlap, unsynced_start, sync, copy_behind, queue_depth, other_stream, delayed_launch;
Procedure l2_cache, bandwidth;

/// Whether `run` knows the kind of this experiment.
[[nodiscard]] bool known(std::string_view id);
void run(std::string_view id, Bench& bench, Measurement& result);

}  // namespace gputime::experiments
