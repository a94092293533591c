#pragma once

#include <cupti.h>

#include <array>
#include <optional>
#include <string>

#include "harness/cupti/activity.hpp"

/// The kit's checks and `gputime trace` both read CUPTI's records through this decoder, so the
/// fields that are checked are those that the tracer's users get.
namespace gputime::cupti {

// Newer versions of these records only add fields at the end. So the layouts of CUDA 12 can read
// the records of whichever CUPTI is loaded.
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using MemsetRecord = CUpti_ActivityMemset4;
using MemoryRecord = CUpti_ActivityMemory3;
using MarkerRecord = CUpti_ActivityMarker2;

/// The fields that a kind of record lacks are zero.
struct DecodedRecord : Activity {
  struct Pool {
    std::uint64_t address;
    std::uint64_t bytes;
  };

  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  std::uint32_t process = 0;
  std::uint32_t thread = 0;

  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;

  /// A CUpti_ActivityMemcpyKind.
  std::uint32_t copy_kind = 0;
  /// Each a CUpti_ActivityMemoryKind. A memset and an allocation have only a target.
  std::uint32_t source_memory = 0;
  std::uint32_t target_memory = 0;
  std::uint32_t set_byte = 0;
  std::uint64_t address = 0;
  /// The pool that the record is about, or that the allocation belongs to.
  std::optional<Pool> pool;

  CUpti_CallbackDomain api{};
  CUpti_CallbackId function = 0;
  const char* range_domain = nullptr;
  CUpti_ActivityOverheadKind overhead{};
};

/// Nothing for a record that gputime does not use. It neither allocates nor calls CUPTI.
[[nodiscard]] std::optional<DecodedRecord> decode(const CUpti_Activity& record) noexcept;

/// Ends in the function's version, as in cudaMalloc_v3020. Null if CUPTI does not know it.
[[nodiscard]] const char* function_of(const DecodedRecord& call);
/// A name that is not a mangled one stays as it is.
[[nodiscard]] std::string demangled(const char* name);

}  // namespace gputime::cupti
