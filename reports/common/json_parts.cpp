#include "reports/common/json_parts.hpp"

#include <nlohmann/json.hpp>

#include "reports/document/document.hpp"

namespace gputime {

Json json_heading(std::string_view format, int version, ExitCode code, std::string_view summary) {
  return {{"format", format},
          {"format_version", version},
          {"tool_version", tool_version()},
          {"status", status_word(code)},
          {"exit_code", static_cast<int>(code)},
          {"summary", summary}};
}

void to_json(Json& json, const BadInput& input) {
  json = {{"path", input.path}, {"cause", input.cause}};
}

void to_json(Json& json, const HostFinding& finding) {
  json = {{"kind", name(finding.kind)}, {"message", finding.message}, {"hosts", finding.hosts}};
}

Json json_in_ns(const Estimate& estimate) {
  return {{"value_ns", estimate.value}, {"low_ns", estimate.low}, {"high_ns", estimate.high}};
}

}  // namespace gputime
