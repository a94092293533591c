#pragma once

#include <cupti.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "harness/system/shared_library.hpp"

namespace gputime::cupti {

/// The CUPTI functions in use. They are looked up at run time, so a worker that does not trace
/// never loads the library, and one that cannot find it says so.
struct Library {
  SharedLibrary file;

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name that is being declared.
#define GPUTIME_CUPTI_FUNCTION(member, symbol) \
  decltype(&(symbol)) member = file.require<decltype(symbol)>(#symbol)
  // NOLINTEND(bugprone-macro-parentheses)
  GPUTIME_CUPTI_FUNCTION(get_version, cuptiGetVersion);
  GPUTIME_CUPTI_FUNCTION(get_result_string, cuptiGetResultString);
  GPUTIME_CUPTI_FUNCTION(get_timestamp, cuptiGetTimestamp);
  GPUTIME_CUPTI_FUNCTION(subscribe, cuptiSubscribe);
  GPUTIME_CUPTI_FUNCTION(unsubscribe, cuptiUnsubscribe);
  GPUTIME_CUPTI_FUNCTION(finalize, cuptiFinalize);
  GPUTIME_CUPTI_FUNCTION(register_callbacks, cuptiActivityRegisterCallbacks);
  GPUTIME_CUPTI_FUNCTION(enable, cuptiActivityEnable);
  GPUTIME_CUPTI_FUNCTION(disable, cuptiActivityDisable);
  GPUTIME_CUPTI_FUNCTION(flush_all, cuptiActivityFlushAll);
  GPUTIME_CUPTI_FUNCTION(next_record, cuptiActivityGetNextRecord);
  GPUTIME_CUPTI_FUNCTION(dropped_records, cuptiActivityGetNumDroppedRecords);
  GPUTIME_CUPTI_FUNCTION(push_external_id, cuptiActivityPushExternalCorrelationId);
  GPUTIME_CUPTI_FUNCTION(pop_external_id, cuptiActivityPopExternalCorrelationId);
  GPUTIME_CUPTI_FUNCTION(enable_callback, cuptiEnableCallback);
  GPUTIME_CUPTI_FUNCTION(get_callback_name, cuptiGetCallbackName);
  GPUTIME_CUPTI_FUNCTION(get_context_id, cuptiGetContextId);
  GPUTIME_CUPTI_FUNCTION(set_thread_id_type, cuptiSetThreadIdType);
#undef GPUTIME_CUPTI_FUNCTION
};

/// The CUPTI that gputime was built with: its path in a program, and its bare name in a library.
[[nodiscard]] const char* built_cupti();

/// Loads GPUTIME_CUPTI if that is set. Otherwise it tries a copy that is already loaded, the one
/// that is installed with gputime, the one that it was built with, and the loader's search path.
/// Throws Unsupported.
[[nodiscard]] const Library& library();

/// The loaded library's API version: 130001 for CUDA 13.0 Update 1, 28 for 12.9 Update 1.
[[nodiscard]] std::string version();
[[nodiscard]] std::uint32_t version_number();
/// From this version on, CUPTI reports its fatal errors, and some overhead records point to memory
/// that the client must free.
inline constexpr std::uint32_t cuda_12_4 = 22;

/// The clock of the records' time stamps.
[[nodiscard]] std::chrono::nanoseconds now();

/// Throws Unsupported, with the cause and its remedy, where CUPTI cannot attach, and
/// std::runtime_error for any other failure.
void check(CUptiResult result, std::string_view call);

}  // namespace gputime::cupti

#define CUPTI_CHECK(call) ::gputime::cupti::check(::gputime::cupti::library().call, #call)
