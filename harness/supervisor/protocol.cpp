#include "harness/supervisor/protocol.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

#include "core/errors.hpp"
#include "core/record_json.hpp"

namespace gputime::protocol {
namespace {

constexpr std::string_view prefix = "gputime ";

Json wrap(const Step& step) { return {{"step", step.name}}; }
Json wrap(const Measurement& measurement) { return {{"measurement", measurement}}; }
Json wrap(const Inventory& inventory) {
  Json devices = Json::array();
  for (const auto& [gpu, usage, sharing] : inventory.devices) {
    devices.push_back({{"gpu", gpu}, {"sharing", row_of(sharings, sharing).name}});
    if (usage) {
      devices.back()["used_bytes"] = usage->used_bytes;
      devices.back()["processes"] = usage->processes ? Json(*usage->processes) : Json{};
    }
  }
  return {
      {"software", inventory.software},
      {"devices", devices},
      {"nvml_gpus",
       {inventory.nvml_gpus.reachable, inventory.nvml_gpus.partitioned, inventory.nvml_gpus.lost}},
      {"driver_found", inventory.driver_found},
      {"cuda_problem", inventory.cuda_problem},
      {"cupti_problem", inventory.cupti_problem}};
}

Inventory unwrap_inventory(const Json& json) {
  const auto [reachable, partitioned, lost] = json.value("nvml_gpus", std::array<int, 3>{});
  Inventory inventory{.software = json.at("software").get<Software>(),
                      .nvml_gpus = {reachable, partitioned, lost},
                      .driver_found = json.at("driver_found"),
                      .cuda_problem = json.at("cuda_problem"),
                      .cupti_problem = json.at("cupti_problem")};
  for (const Json& device : json.at("devices")) {
    inventory.devices.push_back(
        {.gpu = device.at("gpu").get<Gpu>(),
         .sharing =
             value_named(sharings, device.value("sharing", "")).value_or(Sharing::time_sliced)});
    if (device.contains("used_bytes")) {
      const Json& processes = device.at("processes");
      inventory.devices.back().usage = {
          device.at("used_bytes"),
          processes.is_null() ? std::nullopt : std::optional{processes.get<int>()}};
    }
  }
  return inventory;
}

}  // namespace

std::string encode(const Message& message) {
  return std::string{prefix} +
         dump(std::visit([](const auto& each) { return wrap(each); }, message));
}

void send(const Message& message) {
  // The leading newline separates the message from any unfinished line that a library printed.
  std::cout << '\n' + encode(message) + '\n' << std::flush;
}

std::optional<Message> decode(std::string_view line) {
  if (!line.starts_with(prefix)) {
    return std::nullopt;
  }
  try {
    const Json json = Json::parse(line.substr(prefix.size()));
    if (json.contains("step")) {
      return Step{json.at("step")};
    }
    if (json.contains("measurement")) {
      return json.at("measurement").get<Measurement>();
    }
    return unwrap_inventory(json);
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace gputime::protocol
