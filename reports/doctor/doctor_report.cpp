#include "reports/doctor/doctor_report.hpp"

namespace gputime {

Section diagnosis_section(const Diagnosis& diagnosis) {
  Table table{"ll"};
  for (const Observation& each : diagnosis.observations) {
    table.rows.push_back({each.subject,
                          {each.state.empty() ? "not found" : each.state,
                           each.problem ? Tone::doubtful : Tone::plain}});
    if (!each.remedy.empty()) {
      table.rows.push_back({"", "remedy: " + each.remedy});
    }
  }
  return {diagnosis.part, {table}};
}

}  // namespace gputime
