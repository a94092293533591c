#include "core/record_json.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "core/errors.hpp"
#include "core/json_lines.hpp"
#include "core/situations.hpp"

namespace gputime {
namespace {

constexpr std::string_view format_name = "gputime.record";
constexpr std::string_view spaces = " \t\r\n";

// Each part lists its fields once, for both the Writer and the Reader. An optional field is left
// out while it has its default value.

void fields(auto& io, Gpu* /*part*/, auto& gpu) {
  io("index", gpu.index);
  io("name", gpu.name);
  io("uuid", gpu.uuid);
  io("compute_capability", gpu.compute_capability);
  io("multiprocessors", gpu.multiprocessors);
  io("memory_bytes", gpu.memory_bytes);
  io("l2_bytes", gpu.l2_bytes);
  io("peak_bytes_per_s", gpu.peak_bytes_per_s);
  io("peak_sm_khz", gpu.peak_sm_khz);
  io.optional("peak_link_bytes_per_s", gpu.peak_link_bytes_per_s);
  io.optional("settings", gpu.settings);
}

void fields(auto& io, Software* /*part*/, auto& software) {
  io("driver", software.driver);
  io("driver_cuda", software.driver_cuda);
  io("runtime", software.runtime);
  io("cupti", software.cupti);
  io("cupti_path", software.cupti_path);
  io.optional("libcuda", software.libcuda);
}

void fields(auto& io, Host* /*part*/, auto& host) {
  io("name", host.name);
  io("cpu", host.cpu);
  io("kernel", host.kernel);
  io("clock_source", host.clock_source);
  io("variables", host.variables);
  io.optional("settings", host.settings);
}

void fields(auto& io, AuditSubject* /*part*/, auto& timer) {
  io("name", timer.name);
  io.optional("claim", timer.claim);
  io.optional("version", timer.version);
  io("unit", timer.unit);
  io.optional("must_see", timer.must_see);
}

void fields(auto& io, Measurement* /*part*/, auto& measurement) {
  io("experiment", measurement.experiment);
  io("round", measurement.round);
  io("worker", measurement.worker);
  io("status", measurement.status);
  io.optional("problem", measurement.problem);
  io.optional("stop", measurement.stop);
  io.optional("counts", measurement.counts);
  io.optional("series", measurement.series);
  io.optional("offenders", measurement.offenders);
}

void fields(auto& io, Record* /*part*/, auto& record) {
  io("tool_version", record.tool_version);
  io("catalogue_version", record.catalogue_version);
  io("started", record.started);
  io("elapsed_ns", record.elapsed);
  io("level", record.level);
  io("selection", record.selection);
  io("seed", record.seed);
  io.optional("fault", record.fault);
  io("host", record.host);
  io("gpu", record.gpu);
  io("visible_gpus", record.visible_gpus);
  io.optional("device", record.device);
  io.optional("jobs", record.jobs, 1);
  io.optional("nvml_gpus", record.nvml_gpus.reachable);
  io.optional("mig_gpus", record.nvml_gpus.partitioned);
  io.optional("lost_gpus", record.nvml_gpus.lost);
  io.optional("sharing", record.sharing);
  io.optional("workload_bytes", record.workload_bytes);
  io("software", record.software);
  io.optional("timer", record.timer);
}

struct Writer {
  Json* json;

  template <typename Value>
  void operator()(const char* key, const Value& value) const {
    if constexpr (std::is_enum_v<Value>) {
      (*json)[key] = name(value);
    } else {
      (*json)[key] = value;
    }
  }
  void operator()(const char* key, Nanoseconds value) const { (*json)[key] = value.count(); }
  template <typename Value>
  void optional(const char* key, const Value& value, const Value& by_default = {}) const {
    if (value != by_default) {
      (*this)(key, value);
    }
  }
};

void expect(bool holds, std::string_view what) {
  if (!holds) {
    throw InputError(fmt::format("expected {}", what));
  }
}

/// Runs `action`, and puts `place` in front of what goes wrong in it.
void within(std::string_view place, const auto& action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

// A full record has a few thousand lists and objects.
constexpr std::ptrdiff_t max_json_brackets = 1'000'000;

/// The parser adds each key through operator[], where a repeated key would silently replace a
/// value. A parser callback could also see that, but it makes a list of objects take quadratic
/// time.
template <typename Key, typename Value, typename... Rest>
struct UniqueKeyMap : std::map<Key, Value, Rest...> {  // NOLINT(misc-no-recursion): a JSON tree.
  using std::map<Key, Value, Rest...>::map;

  Value& operator[](const Key& key) {
    const auto [entry, is_new] = this->try_emplace(key);
    if (!is_new) {
      throw InputError(fmt::format("the key \"{:.80}\" is given twice", key));
    }
    return entry->second;
  }
};

using InputJson = nlohmann::basic_json<UniqueKeyMap>;

InputJson parse_json(std::string_view text) {
  // The parser takes a zero byte for the end of the text. A crash can leave zeros in a file.
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throw InputError(fmt::format("is damaged: byte {} is zero", zero + 1));
  }
  // The parser does not recurse, so deep nesting only costs memory, which this limit bounds.
  if (std::ssize(text) > max_json_brackets &&
      std::ranges::count(text, '[') + std::ranges::count(text, '{') > max_json_brackets) {
    throw InputError(fmt::format("exceeds the limit of {} opening brackets", max_json_brackets));
  }
  try {
    return InputJson::parse(text);
  } catch (const InputJson::exception& error) {
    const auto* syntax = dynamic_cast<const InputJson::parse_error*>(&error);
    if (syntax != nullptr && syntax->byte > text.size()) {
      throw InputError(fmt::format("is cut short: it ends after {} bytes", text.size()));
    }
    // Leave out the library's prefix, such as "[json.exception.parse_error.101] ".
    const std::string_view message = error.what();
    throw InputError(fmt::format("not valid JSON: {:.200}", message.substr(message.find(' ') + 1)));
  }
}

template <typename Part>
void read_fields(const InputJson& json, Part& part);

// Stricter than the library's conversions, which truncate fractions and wrap large numbers.
template <typename Value>
void read(const InputJson& json, Value& value) {
  if constexpr (std::is_integral_v<Value>) {
    expect(json.is_number_integer(), "a whole number");
    expect(json.is_number_unsigned() ? std::in_range<Value>(json.get<std::uint64_t>())
                                     : std::in_range<Value>(json.get<std::int64_t>()),
           "a number within range");
    value = json.get<Value>();
  } else if constexpr (std::is_same_v<Value, Nanoseconds>) {
    Nanoseconds::rep count = 0;
    read(json, count);
    value = Nanoseconds{count};
  } else if constexpr (std::is_enum_v<Value>) {
    std::string text;
    read(json, text);
    const auto known = value_named(enumerators<Value>, text);
    if (!known) {
      throw InputError(fmt::format("\"{:.80}\" is not known", text));
    }
    value = *known;
  } else if constexpr (std::is_same_v<Value, std::string>) {
    expect(json.is_string(), "text");
    value = json.get<std::string>();
  } else if constexpr (requires { typename Value::mapped_type; }) {
    expect(json.is_object(), "an object");
    for (const auto& item : json.items()) {
      within(item.key(), [&] { read(item.value(), value[item.key()]); });
    }
  } else if constexpr (requires { typename Value::value_type; }) {
    expect(json.is_array(), "a list");
    value.reserve(json.size());
    try {
      for (const InputJson& element : json) {
        read(element, value.emplace_back());
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("item {}: {}", value.size(), error.what()));
    }
  } else {
    read_fields(json, value);
  }
}

struct Reader {
  const InputJson* json;

  void operator()(const char* key, auto& value) const {
    const auto entry = json->find(key);
    if (entry == json->end()) {
      throw InputError(fmt::format("\"{}\" is missing", key));
    }
    within(key, [&] { read(*entry, value); });
  }
  void optional(const char* key, auto& value, int /*by_default*/ = 0) const {
    if (json->contains(key)) {
      (*this)(key, value);
    }
  }
};

/// Refuses values that no run writes and that judging would ignore. Absurd durations are accepted,
/// because a bad driver does produce them.
void validate(const Record& record) {
  const auto require = [](std::string_view key, std::int64_t value, int least) {
    if (value < least) {
      throw InputError(fmt::format("{}: expected a number from {}", key, least));
    }
  };
  require("catalogue_version", record.catalogue_version, 1);
  require("elapsed_ns", record.elapsed.count(), 0);
  require("gpu: index", record.gpu.index, 0);
  require("visible_gpus", record.visible_gpus, 0);
  require("jobs", record.jobs, 1);
  if (record.is_audit()) {
    auditing::validate(record.timer);
  }
  for (const Measurement& each : record.measurements) {
    if (each.round < 0 || each.round >= most_rounds) {
      throw InputError(fmt::format("{:.80}: round {} is not from 0 to {}", each.experiment,
                                   each.round, most_rounds - 1));
    }
    for (const auto& [key, count] : each.counts) {
      // A negative count could cancel a real violation when the counts are summed.
      if (count < 0 && !key.ends_with("_ns")) {
        throw InputError(fmt::format("{:.80}: the count {:.80} is negative", each.experiment, key));
      }
    }
  }
}

template <typename Part>
void write_fields(Json& json, const Part& part) {
  const Writer writer{&json};
  fields(writer, static_cast<Part*>(nullptr), part);
}

template <typename Part>
void read_fields(const InputJson& json, Part& part) {
  expect(json.is_object(), "an object");
  const Reader reader{&json};
  fields(reader, &part, part);
}

}  // namespace

void to_json(Json& json, const Gpu& gpu) { write_fields(json, gpu); }
void to_json(Json& json, const Software& software) { write_fields(json, software); }
void to_json(Json& json, const Host& host) { write_fields(json, host); }
void to_json(Json& json, const AuditSubject& timer) { write_fields(json, timer); }
void to_json(Json& json, const Measurement& measurement) { write_fields(json, measurement); }
void from_json(const Json& json, Gpu& gpu) { read_fields(InputJson(json), gpu); }
void from_json(const Json& json, Software& software) { read_fields(InputJson(json), software); }
void from_json(const Json& json, Measurement& measurement) {
  read_fields(InputJson(json), measurement);
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string serialise(const Record& record) {
  Json head = {{"format", format_name}, {"format_version", record_format_version}};
  write_fields(head, record);
  std::ostringstream text;
  JsonLines lines(text);
  lines.add(head);
  lines.list("measurements", record.measurements,
             [](const Measurement& each) { return Json(each); });
  lines.finish();
  return std::move(text).str();
}

std::vector<std::string> split_records(const std::string& text) {
  std::vector<std::string> records;
  std::istringstream stream{text};
  nlohmann::detail::json_sax_acceptor<Json> skip;
  for (std::size_t start = text.find_first_not_of(spaces); start != std::string::npos;) {
    stream.seekg(static_cast<std::streamoff>(start));
    const bool whole = text[start] == '{' &&
                       Json::sax_parse(stream, &skip, Json::input_format_t::json, /*strict=*/false);
    const std::size_t end =
        whole ? static_cast<std::size_t>(stream.tellg()) : text.find("\n{\"format\"", start);
    records.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(spaces, end);
  }
  return records.empty() ? std::vector{text} : std::move(records);
}

Record parse_record(std::string_view text) {
  const std::size_t start = text.find_first_not_of(spaces);
  if (start == std::string::npos) {
    throw InputError("is empty");
  }
  if (text[start] != '{') {
    throw InputError(
        "not a gputime record: expected a JSON object; unpack a compressed file first");
  }
  const InputJson json = parse_json(text);
  if (const auto format = json.find("format"); format == json.end() || *format != format_name) {
    throw InputError(
        fmt::format(R"(not a gputime record: a record has "format": "{}")", format_name));
  }
  const Reader reader{&json};
  int version = 0;
  reader("format_version", version);
  if (version != record_format_version) {
    throw InputError(fmt::format("has format version {}, and gputime {} reads version {}", version,
                                 tool_version(), record_format_version));
  }
  Record record;
  read_fields(json, record);
  reader("measurements", record.measurements);
  validate(record);
  return record;
}

}  // namespace gputime
