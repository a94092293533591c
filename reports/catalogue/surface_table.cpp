#include "reports/catalogue/surface_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "suites/surface.hpp"

namespace gputime {
namespace {

std::string markdown_row(const SurfaceItem& item) {
  if (item.checks.empty()) {
    return fmt::format("| {} | {} | None. {} | |\n", item.item, item.users, item.gap);
  }
  auto fault_names =
      faults_that_fail(select({item.checks.begin(), item.checks.end()}, Level::full));
  std::ranges::sort(fault_names);
  return fmt::format("| {} | {} | `{}` | `{}` |\n", item.item, item.users,
                     fmt::join(item.checks, "`, `"), fmt::join(fault_names, "`, `"));
}

}  // namespace

std::vector<std::string> faults_that_fail(const Selection& checks) {
  std::vector<std::string> names;
  for (const Check* check : checks) {
    for (const Fault fault : check->faults) {
      if (row_of(faults, fault).symptom == Symptom::violation &&
          std::ranges::count(names, name(fault)) == 0) {
        names.emplace_back(name(fault));
      }
    }
  }
  return names;
}

std::string surface_reference() {
  std::string page =
      "\n## What timing rests on\n\n"
      "These are the calls and record fields behind the timers and profilers of PyTorch, Triton, "
      "CuPy, JAX and CUDA.jl, and behind gputime's own library and tracer. *All* means every one "
      "of those but the tracer. A runtime call also stands for the driver call that it makes, "
      "which is where the faults are injected. The users are a guide, since frameworks change "
      "between "
      "releases.\n";
  for (const SurfaceArea& area : timing_surface()) {
    page += fmt::format("\n| {} | Used by | Checks | Faults that trip them |\n|---|---|---|---|\n",
                        area.title);
    for (const SurfaceItem& item : area.items) {
      page += markdown_row(item);
    }
  }
  return page;
}

}  // namespace gputime
