#include <array>
#include <sstream>

#include "harness/experiments/procedures.hpp"

namespace gputime::experiments {
namespace {

constexpr auto procedures = std::to_array<Named<Procedure*>>({
    {timing, "timing"},
    {nested, "nested"},
    {cold, "cold"},
    {closure, "closure"},
    {launches, "launches"},
    {launch_costs, "launch_costs"},
    {residue, "residue"},
    {attach, "attach"},
    {readings, "readings"},
    {rate, "rate"},
    {causality, "causality"},
    {audit, "audit"},
    {ranges, "ranges"},
    {graph_audit, "graph_audit"},
    {graph_events, "graph_events"},
    {overlap, "overlap"},
    {unsynced_start, "unsynced_start"},
    {sync, "sync"},
    {copy_behind, "copy_behind"},
    {queue_depth, "queue_depth"},
    {other_stream, "other_stream"},
    {delayed_launch, "delayed_launch"},
    {l2_cache, "l2_cache"},
    {bandwidth, "bandwidth"},
});

std::optional<Procedure*> procedure_for(std::string_view id) {
  return value_named(procedures, id.substr(0, id.find('/')));
}

}  // namespace

bool known(std::string_view id) { return procedure_for(id).has_value(); }

void run(std::string_view id, Bench& bench, Measurement& result) {
  const auto procedure = procedure_for(id);
  if (!procedure) {
    throw std::invalid_argument("this worker does not know the experiment");
  }
  std::vector<std::string> parts;
  std::istringstream path{std::string{id}};
  for (std::string part; std::getline(path, part, '/');) {
    parts.push_back(part);
  }
  (*procedure)(bench, Arguments{{parts.begin() + 1, parts.end()}}, result);
}

}  // namespace gputime::experiments
