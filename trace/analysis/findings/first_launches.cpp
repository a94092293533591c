#include "trace/analysis/findings/finders.hpp"

namespace gputime::trace {
namespace {

using namespace std::chrono_literals;

/// What a launch costs without a profiler.
constexpr TraceTime untraced_launch = 5us;

struct OverheadWording {
  OverheadKind value;
  AccountPart part;
  std::string_view name;
  std::string_view remedy;
};

constexpr auto overhead_wordings = std::to_array<OverheadWording>({
    {OverheadKind::jit, AccountPart::loading, "JIT compilation",
     "The driver compiles PTX, or loads the result from its cache, where there is no machine code "
     "for this GPU. Build for this GPU, or launch the kernel once before you time it."},
    {OverheadKind::profiler, AccountPart::tracing, "profiler start-up",
     "This cost exists only while the program is traced. Launch the kernel once after tracing has "
     "started, and leave that launch out of your timing."},
    {OverheadKind::loading, AccountPart::loading, "module loading",
     "Code is loaded when it is first used. Launch each kernel once before you time it."},
});

std::string itemised(OverheadTimes overhead) {
  std::vector<std::string> items;
  for (OverheadKind kind = overhead.greatest(); overhead[kind] >= 1us; kind = overhead.greatest()) {
    items.push_back(fmt::format("{} on {}", format_time(std::exchange(overhead[kind], {})),
                                row_of(overhead_wordings, kind).name));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string_view name_of(const Profile& profile, const FirstUse& use) {
  return use.kernel == nullptr ? profile.name(*use.costliest_call) : profile.name(*use.kernel);
}

std::string headline_of(const Profile& profile, const FirstUse& use) {
  const std::string_view name = name_of(profile, use);
  const OverheadKind cause = use.overhead.greatest();
  const std::string spent =
      fmt::format("spent {}{} on {}",
                  cause == OverheadKind::profiler && use.inferred > TraceTime{} ? "about " : "",
                  format_time(use.overhead[cause]), row_of(overhead_wordings, cause).name);
  if (use.single_shot) {
    return fmt::format("{} was launched only once while profiling, and that launch {}.", name,
                       spent);
  }
  return fmt::format("{}{} {}.", use.kernel == nullptr ? "" : "The first launch of ", name, spent);
}

std::string call_evidence(const Profile& profile, const FirstUse& use) {
  const TraceTime took = use.costliest_call->time.length();
  std::string text = fmt::format(
      "{} took {}{}.", profile.name(*use.costliest_call), format_time(took),
      use.overhead.total() > took ? ", and the rest of the overhead is outside that call" : "");
  if (use.overhead.total() - use.overhead[use.overhead.greatest()] >= 1us) {
    text += fmt::format(" The overhead was {}.", itemised(use.overhead));
  }
  return text;
}

std::string kernel_evidence(const FirstUse& use) {
  if (use.kernel == nullptr) {
    return "";
  }
  const TraceTime run = use.kernel->time.length();
  if (!use.later) {
    return fmt::format(" The kernel itself ran for {}.", format_time(run));
  }
  // The margin allows for cold caches, which make any first run a little slower.
  const bool slower = run > 1.1 * use.later->run + 2us;
  return fmt::format(
      " Later launches took {}. The kernel itself was {}: it ran for {} the first time and {} "
      "later.",
      format_time(use.later->launch), slower ? "slower too" : "about as fast", format_time(run),
      format_time(use.later->run));
}

void describe(const Profile& profile, bool single_shots, std::vector<Finding>& found) {
  OverheadTimes total;
  TraceTime in_main_work{};
  TraceTime reloading{};
  std::size_t count = 0;
  const FirstUse* worst = nullptr;
  for (const FirstUse& use : profile.first_uses) {
    if (use.single_shot == single_shots) {
      total += use.overhead;
      const bool is_warm_up = use.costliest_call->time.start < profile.account.working.start;
      in_main_work += is_warm_up ? TraceTime{} : use.overhead.total();
      reloading +=
          use.again ? use.overhead.total() - use.overhead[OverheadKind::profiler] : TraceTime{};
      ++count;
      worst = worst == nullptr || use.overhead.total() > worst->overhead.total() ? &use : worst;
    }
  }
  if (worst == nullptr) {
    return;
  }
  // A profile of only a few launches can be much shorter than `noticeable`, so it has a lower
  // limit.
  const TraceTime least = worst->first_in_short_window ? untraced_launch : noticeable;
  const bool compiles = profile.account.compiling > profile.account.whole[AccountPart::loading] / 2;
  // If most of the loading is compilation on the host, the finding `compilation` includes this one.
  const bool warning =
      !compiles && (in_main_work >= std::max(least, profile.account.steady.total() / 10) ||
                    (!single_shots && is_large_or_dwarfs_work(profile, AccountPart::loading)));
  if (!warning && total.total() < noticeable) {
    return;
  }
  Finding finding{
      .id = single_shots ? "profiler_cost" : "first_launch",
      .warning = warning,
      .explained = total.total(),
      .headline = headline_of(profile, *worst),
      .evidence = call_evidence(profile, *worst) + kernel_evidence(*worst),
      .remedy = std::string{single_shots
                                ? "The first launch after a profiler starts is slow, even if the "
                                  "kernel is warmed up. Use the kernel's time in the GPU activity "
                                  "table, or profile a loop and ignore its first launch."
                                : row_of(overhead_wordings, total.greatest()).remedy},
      .part = row_of(overhead_wordings, total.greatest()).part,
      .subject = std::string{name_of(profile, *worst)}};
  if (worst->inferred > worst->overhead.total() / 10) {
    finding.evidence += fmt::format(
        " Of the profiler's time, {} is inferred, not recorded: this was the first launch after "
        "tracing started, and nothing else explains the delay before its kernel ran.",
        format_time(worst->inferred));
  }
  if (profile.process->serial && total[OverheadKind::loading] > TraceTime{}) {
    finding.evidence += " Under --serial, JIT compilation is counted as module loading.";
  }
  if (reloading > total.total() / 2) {
    finding.evidence =
        fmt::format("Of that, {} came before launches of kernels that had run already.",
                    format_time(reloading));
    finding.headline =
        fmt::format("Code is loaded again and again, and the host spends {}.", itemised(total));
    finding.remedy =
        "Keep the module, or the plan or handle that loads it, for as long as its kernels are "
        "needed.";
  } else if (count > 1) {
    finding.evidence = fmt::format("{} {}", finding.headline, finding.evidence);
    finding.headline = fmt::format("{} {} spent {}.", count,
                                   single_shots ? "launches that were each profiled alone"
                                                : "first uses of kernels or modules",
                                   itemised(total));
  }
  found.push_back(std::move(finding));
}

}  // namespace

void find_first_launches(const Profile& profile, std::vector<Finding>& found) {
  describe(profile, true, found);
  describe(profile, false, found);
}

void find_profiler_cost(const Profile& profile, std::vector<Finding>& found) {
  if (!profile.process->has_records() || profile.process->from_pytorch) {
    return;
  }
  const TraceTime recorded =
      total_of(std::views::values(profile.call_overheads))[OverheadKind::profiler];
  const TraceTime inferred = total_of(profile.first_uses, &FirstUse::inferred);
  found.push_back(
      {.id = "profiler_cost",
       .explained = recorded + inferred,
       .headline = "The cost of tracing each launch is not measured.",
       .evidence = fmt::format(
           "CUPTI reports {} of its own overhead within API calls{}. Tracing also slows each "
           "launch and lengthens each kernel's record, and nothing is subtracted for that.{}",
           recorded > TraceTime{} ? format_time(recorded) : "none",
           inferred > TraceTime{}
               ? fmt::format(", and {} is inferred for its start-up", format_time(inferred))
               : "",
           profile.process->serial ? " Under --serial no kernels overlap." : ""),
       .remedy = "`gputime run overhead` and `gputime timers` measure both on your GPU.",
       .part = AccountPart::tracing});
}

}  // namespace gputime::trace
