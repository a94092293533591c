#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

constexpr Time untraced_launch = 5us;

struct Cause {
  CostKind value;
  std::string_view name;
  std::string_view remedy;
};

constexpr auto causes = std::to_array<Cause>({
    {CostKind::jit, "JIT compilation",
     "The program has no machine code for this GPU, so PTX is compiled or fetched from the cache. "
     "Build with -arch=native or this GPU's -gencode, and launch once before you time."},
    {CostKind::profiler, "the profiler's own start",
     "The program does not pay this when it is not traced. Launch once after tracing has started, "
     "and leave that launch out."},
    {CostKind::loading, "module loading",
     "CUDA loads a kernel when it is first used. Launch once before you time, or set "
     "CUDA_MODULE_LOADING=EAGER."},
});

std::string itemised(Split split) {
  std::vector<std::string> items;
  for (CostKind kind = split.greatest(); split[kind] >= 1us; kind = split.greatest()) {
    items.push_back(
        fmt::format("{} for {}", shown(std::exchange(split[kind], {})), row_of(causes, kind).name));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string paid_for(const FirstUse& use) {
  const CostKind cause = use.split.greatest();
  return fmt::format("paid {}{} for {}",
                     cause == CostKind::profiler && use.inferred > Time{} ? "about " : "",
                     shown(use.split[cause]), row_of(causes, cause).name);
}

std::string sentence_on(const Profile& profile, const FirstUse& use) {
  if (use.kernel == nullptr) {
    return fmt::format("{} {}.", profile.name(*use.payer), paid_for(use));
  }
  return use.single_shot
             ? fmt::format("{} was profiled as a single shot, and so {}.",
                           profile.name(*use.kernel), paid_for(use))
             : fmt::format("The first launch of {} {}.", profile.name(*use.kernel), paid_for(use));
}

std::string of_the_calls(const Profile& profile, const FirstUse& use) {
  const Time took = use.payer->time.length();
  std::string text =
      fmt::format("{} took {}{}.", profile.name(*use.payer), shown(took),
                  use.split.total() > took ? ", and the rest is in the calls beside it" : "");
  if (use.split.total() - use.split[use.split.greatest()] >= 1us) {
    text += fmt::format(" In all: {}.", itemised(use.split));
  }
  return text;
}

std::string of_the_kernel(const FirstUse& use) {
  if (use.kernel == nullptr) {
    return "";
  }
  const Time run = use.kernel->time.length();
  if (!use.later) {
    return fmt::format(" The kernel itself ran for {}.", shown(run));
  }
  // Cold caches slow a first run a little.
  const bool slower = run > 1.1 * use.later->run + 2us;
  return fmt::format(" Later launches took {}. The kernel itself was {}: {} then, and {} later.",
                     shown(use.later->launch), slower ? "slower too" : "no slower", shown(run),
                     shown(use.later->run));
}

void describe(const Profile& profile, bool single_shots, std::vector<Finding>& found) {
  Split total;
  std::size_t count = 0;
  const FirstUse* worst = nullptr;
  for (const FirstUse& use : profile.first_uses) {
    if (use.single_shot == single_shots) {
      total += use.split;
      ++count;
      worst = worst == nullptr || use.split.total() > worst->split.total() ? &use : worst;
    }
  }
  if (worst == nullptr) {
    return;
  }
  // A profile of a few launches may be far shorter than what is otherwise noticeable.
  const Time least = worst->opens_brief_window ? untraced_launch : noticeable;
  const bool warning = total.total() >= std::max(least, profile.active_span / 10);
  if (!warning && total.total() < noticeable) {
    return;
  }
  Finding finding{
      .id = single_shots ? "profiler_cost" : "first_launch",
      .warning = warning,
      .explained = total.total(),
      .headline = sentence_on(profile, *worst),
      .evidence = of_the_calls(profile, *worst) + of_the_kernel(*worst),
      .remedy = std::string{
          single_shots
              ? "A profiler's first launch is slow even for a warm kernel. Believe the "
                "kernel's time on the GPU, or profile a loop and leave its first launch out."
              : row_of(causes, total.greatest()).remedy}};
  if (worst->inferred > worst->split.total() / 10) {
    finding.evidence += fmt::format(
        " Of the profiler's part, {} is inferred: this was the first launch since tracing started, "
        "and nothing else accounts for that much of the time until its kernel ran.",
        shown(worst->inferred));
  }
  if (profile.process->serial && total[CostKind::loading] > Time{}) {
    finding.evidence += " Under --serial, JIT compilation counts as loading.";
  }
  if (count > 1) {
    finding.evidence = fmt::format("{} {}", finding.headline, finding.evidence);
    finding.headline = fmt::format(
        "{} {} paid {}.", count, single_shots ? "single shots" : "first uses of kernels or modules",
        itemised(total));
  }
  found.push_back(std::move(finding));
}

}  // namespace

std::vector<Finding> find_first_launches(const Profile& profile) {
  std::vector<Finding> found;
  describe(profile, true, found);
  describe(profile, false, found);
  return found;
}

}  // namespace gputime::trace
