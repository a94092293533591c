#include "harness/cupti/field_comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace gputime::cupti {
namespace {

/// The ids that CUPTI has given to the program's streams so far.
class StreamIds {
 public:
  [[nodiscard]] bool fits(int stream, const std::string& id) {
    const bool same_id = ids_.try_emplace(stream, id).first->second == id;
    return streams_.try_emplace(id, stream).first->second == stream && same_id;
  }

 private:
  std::map<int, std::string> ids_;
  std::map<std::string, int> streams_;
};

std::vector<std::string> flaws_of(const Description& found, const ExpectedRecord& expected,
                                  StreamIds& streams) {
  std::vector<std::string> flaws;
  for (const auto& [field, value] : found.fields) {
    const auto [first, last] = expected.fields.equal_range(field);
    if (first != last &&
        std::none_of(first, last, [&](const auto& each) { return each.second == value; })) {
      flaws.push_back(fmt::format(R"({} is "{}", not "{}")", field, value, first->second));
    }
  }
  for (const auto& [field, value] : expected.fields) {
    if (!found.fields.contains(field)) {
      flaws.push_back(fmt::format("it has no {}", field));
    }
  }
  if (expected.stream && !streams.fits(*expected.stream, found.fields.at("streamId"))) {
    flaws.push_back(
        fmt::format("streamId {} is not that of its stream alone", found.fields.at("streamId")));
  }
  return flaws;
}

}  // namespace

std::optional<Description> describe(const DecodedRecord& record) {
  using Kind = Activity::Kind;
  using std::to_string;
  const auto text = [](const char* value) { return value == nullptr ? "" : value; };
  const auto as_type = [&](std::string_view type, decltype(Description::fields) fields) {
    fields.insert({{"deviceId", to_string(record.device)},
                   {"contextId", to_string(record.context)},
                   {"streamId", to_string(record.stream)},
                   {"processId", to_string(record.process)},
                   {"threadId", to_string(record.thread)},
                   {"bytes", to_string(record.value)},
                   {"memoryKind", to_string(record.target_memory)}});
    return Description{type, record.correlation, std::move(fields)};
  };
  switch (record.kind) {
    case Kind::kernel:
      return as_type("kernel", {{"name", demangled(text(record.label))},
                                {"grid", fmt::to_string(fmt::join(record.grid, "x"))},
                                {"block", fmt::to_string(fmt::join(record.block, "x"))},
                                {"registersPerThread", to_string(record.registers)},
                                {"staticSharedMemory", to_string(record.static_shared_bytes)},
                                {"dynamicSharedMemory", to_string(record.dynamic_shared_bytes)},
                                {"graphId", record.in_graph ? "set" : "none"}});
    case Kind::copy:
      return as_type("copy", {{"copyKind", to_string(record.copy_kind)},
                              {"srcKind", to_string(record.source_memory)},
                              {"dstKind", to_string(record.target_memory)}});
    case Kind::memset:
      return as_type("memset", {{"value", to_string(record.set_byte)}});
    case Kind::call: {
      const std::string function = text(function_of(record));
      return as_type(record.api == CUPTI_CB_DOMAIN_RUNTIME_API ? "runtime call" : "driver call",
                     {{"cbid", function.substr(0, function.find('_'))},
                      {"returnValue", to_string(record.error)}});
    }
    case Kind::allocation:
    case Kind::release:
      return as_type(record.kind == Kind::release ? "release" : "allocation",
                     {{"address", to_string(record.address)},
                      {"pool size", record.pool ? to_string(record.pool->bytes) : "none"}});
    case Kind::range_start:
      return as_type("range",
                     {{"name", text(record.label)}, {"domain", text(record.range_domain)}});
    default:
      return std::nullopt;
  }
}

void compare_fields(const ActivityLog& log, const std::vector<ExpectedRecord>& expected,
                    const experiment::TraceFields& declared, Measurement& result) {
  const auto tags = log.tags_of_calls();
  StreamIds streams;
  result[declared.wrong] = 0;
  for (std::size_t tag = 0; tag < expected.size(); ++tag) {
    const ExpectedRecord& wanted = expected[tag];
    const auto found = std::ranges::find_if(log.descriptions, [&](const Description& each) {
      if (each.type != wanted.type) {
        return false;
      }
      if (each.type == "range") {
        return each.fields.at("name") == wanted.fields.find("name")->second;
      }
      return tags.contains(each.correlation) && tags.at(each.correlation) == tag;
    });
    ++result[declared.compared];
    const auto flaws = found == log.descriptions.end()
                           ? std::vector<std::string>{"there is no such record"}
                           : flaws_of(*found, wanted, streams);
    if (!flaws.empty()) {
      result.count_offender(declared.wrong,
                            fmt::format("{} {}: {}", wanted.type, tag, fmt::join(flaws, ", ")));
    }
  }
}

}  // namespace gputime::cupti
