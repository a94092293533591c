#include <cstdint>

#include "core/errors.hpp"
#include "core/record_json.hpp"
#include "judge/run/judge.hpp"
#include "library/audit/wording/audit_report.hpp"
#include "library/measure/own_kernel.hpp"
#include "tests/fuzz/render.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gputime;
  Judgement judgement;
  own::TimedKernels timed;
  auditing::TimerAudits audits;
  Record record;
  try {
    record = parse_record({reinterpret_cast<const char*>(data), size});
    if (record.is_audit()) {
      audits.timers.push_back(auditing::judge_audit(record));
    } else if (own::is_own_kernel(record)) {
      timed = own::TimedKernels::of(record);
    } else {
      judgement = judge(record);
    }
  } catch (const InputError&) {
    return 0;
  }
  if (parse_record(serialise(record)) != record) {
    std::abort();
  }
  if (record.is_audit()) {
    // Two make a score card.
    audits.timers.resize(1 + size % 2, auditing::TimerAudit{audits.timers.front()});
    fuzz::write(auditing::audit_report(audits), size / 2);
  } else if (timed.size() > 0) {
    fuzz::render(timed, size);
  } else {
    fuzz::render(judgement, {}, size);
  }
  return 0;
}
