#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/machine.hpp"
#include "harness/system/shared_library.hpp"

namespace gputime {

/// Read-only NVML queries. NVML is optional, so any result may be missing.
class Nvml {
 public:
  Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] std::optional<std::string> driver_version() const;
  [[nodiscard]] NvmlGpus count_gpus() const;
  [[nodiscard]] std::optional<Usage> usage(const std::string& uuid) const;
  /// Also the link's peak rate.
  void add_settings(Gpu& gpu) const;
  [[nodiscard]] std::optional<std::int64_t> clock_reasons(const std::string& uuid) const;

 private:
  /// NVML's return code, or nothing without the function.
  template <typename... Arguments>
  std::optional<int> status_of(const char* function, Arguments... arguments) const {
    const auto found = library_ ? library_->find<int(Arguments...)>(function) : nullptr;
    return found == nullptr ? std::nullopt : std::optional{found(arguments...)};
  }
  /// Whether the function exists and succeeded.
  bool call(const char* function, auto... arguments) const {
    return status_of(function, arguments...) == 0;
  }
  /// Zero if unknown.
  [[nodiscard]] unsigned device_count() const;
  // Both give null if the GPU is unknown.
  [[nodiscard]] void* device_by_search(const std::string& uuid) const;
  [[nodiscard]] void* device(const std::string& uuid) const;

  std::optional<SharedLibrary> library_;
};

}  // namespace gputime
