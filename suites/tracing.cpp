#include <fmt/format.h>

#include <cmath>

#include "suites/claims.hpp"

namespace gputime::claims {
namespace {

using experiment::AuditedWork;

Check complete(AuditedWork work, std::vector<Fault> more_faults = {}) {
  Check check = audit_check(id("tracing.complete", row_of(experiment::audited_works, work).name),
                            "Valid records = launches = a counter kept on the device.",
                            experiment::TraceAudit{work}.counts);
  check.vouches_for = methods_on(Clock::cupti);
  check.faults.insert(check.faults.end(), more_faults.begin(), more_faults.end());
  return check;
}

}  // namespace

Check audit_check(std::string id, std::string claim, const experiment::AuditCounts& audit) {
  return {
      .id = std::move(id),
      .claim = std::move(claim),
      .basis = Basis::documented,
      .needs = {audit},
      // Enough to show a fault that affects one record in a thousand.
      .least = {{audit.expected, 1000}},
      .logic = Logic::invariant,
      .figure = {"records missing, dropped, zero, reversed, doubled or misattributed", Unit::count,
                 [=](const Evidence& evidence) {
                   const double expected = evidence.total(audit.expected);
                   double flawed = 0;
                   for (const Count& flaw : audit.flaws()) {
                     flawed += evidence.total(flaw);
                   }
                   return Estimate::exact(
                       std::max({flawed, std::abs(evidence.total(audit.valid) - expected),
                                 std::abs(evidence.total(audit.executed) - expected)}));
                 }},
      .bound = none(),
      .reason = "A profile with one wrong record is wrong, and nothing in it says so.",
      .cause = "CUPTI loses or corrupts records with this driver",
      .exposure = Exposure::nothing,
      .faults = {Fault::zero_record, Fault::doubled_record},
      .note =
          [=](const Evidence& evidence) {
            std::string text = fmt::format(
                "{:.0f} launched, {:.0f} ran, {:.0f} valid", evidence.total(audit.expected),
                evidence.total(audit.executed), evidence.total(audit.valid));
            for (const Count& flaw : audit.flaws()) {
              if (const double count = evidence.total(flaw); count > 0) {
                text += fmt::format(", {:.0f} {}", count, flaw.key);
              }
            }
            const std::string offender = first_offender(audit)(evidence);
            return offender.empty() ? text : text + "; " + offender;
          },
  };
}

void tracing(Declarations& suite) {
  Check soak = complete(AuditedWork::soak);
  soak.level = Level::full;
  soak.least = {{experiment::TraceAudit{AuditedWork::soak}.counts.expected, 1'100'000}};
  soak.faults = {Fault::corrupt_after_million};
  suite.add(complete(AuditedWork::kernels,
                     {Fault::reversed_record, Fault::misattributed_record, Fault::lost_record,
                      Fault::refused_buffer, Fault::other_profiler, Fault::worker_crash}));
  suite.add(complete(AuditedWork::copies, {Fault::misattributed_record}));
  suite.add(complete(AuditedWork::memsets, {Fault::misattributed_record}));
  suite.add(complete(AuditedWork::driver_launches));
  suite.add(complete(AuditedWork::threads));
  suite.add(complete(AuditedWork::reattach, {Fault::deaf_after_reattach}));
  suite.add(std::move(soak));
}

}  // namespace gputime::claims
