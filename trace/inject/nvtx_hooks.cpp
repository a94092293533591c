#include "trace/inject/nvtx_hooks.hpp"

// Only NVTX's types are needed. Its functions are the program's to call.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cerrno>
#include <cwchar>
#include <filesystem>
#include <initializer_list>
#include <memory>

namespace gputime::trace {
namespace {

std::atomic<RangeWriterSource*> writer_source = nullptr;
/// A forked child goes on counting, because it may end a range that its parent started.
std::atomic<std::uint32_t> last_id = 0;

/// Runs a hook's body so that neither an exception nor a change of errno reaches the program.
template <typename Result>
Result guarded(Result fallback, const auto& body) noexcept {
  const int programs_errno = errno;
  try {
    fallback = body();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only this range is lost.
  }
  errno = programs_errno;
  return fallback;
}

template <typename Result>
Result with_writer(Result fallback, const auto& body) noexcept {
  return guarded(fallback, [&] {
    RangeWriter* const writer = writer_source.load()();
    return writer == nullptr ? fallback : static_cast<Result>(body(*writer));
  });
}

std::string message_of(const char* text) { return one_line(text); }

std::string message_of(const wchar_t* text) {
  return text == nullptr ? "" : guarded(std::string{"[unnamed]"}, [&] {
    // From UTF-32, a path converts to UTF-8 whatever the program's locale is.
    const std::u32string letters(text, text + std::wcslen(text));
    return one_line(std::filesystem::path{letters}.c_str());
  });
}

/// What the handle of a domain or a registered string points to. None is ever freed: NVTX has no
/// call that ends a registration, and a forked child goes on using its parent's handles.
struct HandleText {
  std::string text;
  /// The list keeps a leak checker in the program from reporting the handles.
  const HandleText* previous = nullptr;
};

std::atomic<const HandleText*> last_handle = nullptr;

std::string text_behind(const void* handle) {
  return handle == nullptr ? "" : static_cast<const HandleText*>(handle)->text;
}

std::string message_of(const nvtxEventAttributes_t* attributes) {
  switch (attributes == nullptr ? NVTX_MESSAGE_UNKNOWN : attributes->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return message_of(attributes->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return message_of(attributes->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return text_behind(attributes->message.registered);
    default:
      return "[unnamed]";
  }
}

template <typename Letter>
const void* make_handle(const Letter* text) noexcept {
  return guarded<const void*>(nullptr, [&] {
    HandleText* const handle = std::make_unique<HandleText>(HandleText{message_of(text)}).release();
    handle->previous = last_handle.exchange(handle);
    return handle;
  });
}

template <typename Letter>
const void* register_string(const void* /*domain*/, const Letter* text) noexcept {
  return make_handle(text);
}

std::string qualified(const void* domain, const auto* message) {
  const std::string prefix = text_behind(domain);
  return prefix + (prefix.empty() ? "" : ":") + message_of(message);
}

/// Returns the range's depth on its thread, from 0.
template <typename Message>
int push_in(const void* domain, const Message* message) noexcept {
  return with_writer(NVTX_NO_PUSH_POP_TRACKING, [&](RangeWriter& writer) {
    const std::string name = qualified(domain, message);
    const std::uint32_t id = ++last_id;
    const std::int64_t thread = thread_id();
    writer.spool->line("open {} {} {} {}", id, writer.clock->now(), thread, name);
    const std::scoped_lock lock{writer.mutex};
    std::vector<std::uint32_t>& stack = writer.stacks[{thread, text_behind(domain)}];
    stack.push_back(id);
    return std::ssize(stack) - 1;
  });
}

/// Returns that depth too, or -1 if no range is open.
int pop_in(const void* domain) noexcept {
  return with_writer(NVTX_NO_PUSH_POP_TRACKING, [&](RangeWriter& writer) {
    std::unique_lock lock{writer.mutex};
    std::vector<std::uint32_t>& stack = writer.stacks[{thread_id(), text_behind(domain)}];
    const std::ptrdiff_t depth = std::ssize(stack) - 1;
    if (depth >= 0) {
      const std::uint32_t id = stack.back();
      stack.pop_back();
      lock.unlock();
      writer.spool->line("close {} {}", id, writer.clock->now());
    }
    return depth;
  });
}

template <typename Message>
nvtxRangeId_t start_in(const void* domain, const Message* message) noexcept {
  return with_writer(nvtxRangeId_t{}, [&](RangeWriter& writer) {
    const std::string name = qualified(domain, message);
    const std::uint32_t id = ++last_id;
    writer.spool->line("start {} {} {}", id, writer.clock->now(), name);
    return id;
  });
}

void end_in(const void* /*domain*/, nvtxRangeId_t id) noexcept {
  with_writer(false, [&](RangeWriter& writer) {
    writer.spool->line("close {} {}", static_cast<std::uint32_t>(id), writer.clock->now());
    return true;
  });
}

/// The same function for the default domain.
template <auto Function, typename... Arguments>
auto in_default(Arguments... arguments) noexcept {
  return Function(nullptr, arguments...);
}

struct NvtxHook {
  template <typename Function>
  NvtxHook(unsigned int slot, Function* hook)
      : id(slot), function(reinterpret_cast<NvtxFunctionPointer>(hook)) {}

  unsigned int id;
  NvtxFunctionPointer function;
};

/// NVTX turns the functions that get no hook into ones that do nothing.
bool install(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module,
             std::initializer_list<NvtxHook> hooks) {
  NvtxFunctionTable table = nullptr;
  unsigned int size = 0;
  if (callbacks.GetModuleFunctionTable(module, &table, &size) == 0 || table == nullptr) {
    return false;
  }
  for (const auto& [id, function] : hooks) {
    if (id < size && table[id] != nullptr) {
      *table[id] = function;
    }
  }
  return true;
}

}  // namespace

bool hook_nvtx(void* export_table, RangeWriterSource* source) noexcept {
  using Attributes = nvtxEventAttributes_t;
  writer_source = source;
  const auto* const callbacks = static_cast<const NvtxExportTableCallbacks*>(
      reinterpret_cast<NvtxGetExportTableFunc_t>(export_table)(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) {
    return false;
  }
  // An old module has no domains.
  install(*callbacks, NVTX_CB_MODULE_CORE2,
          {{NVTX_CBID_CORE2_DomainCreateA, &make_handle<char>},
           {NVTX_CBID_CORE2_DomainCreateW, &make_handle<wchar_t>},
           {NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<char>},
           {NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<wchar_t>},
           {NVTX_CBID_CORE2_DomainRangePushEx, &push_in<Attributes>},
           {NVTX_CBID_CORE2_DomainRangePop, &pop_in},
           {NVTX_CBID_CORE2_DomainRangeStartEx, &start_in<Attributes>},
           {NVTX_CBID_CORE2_DomainRangeEnd, &end_in}});
  return install(
      *callbacks, NVTX_CB_MODULE_CORE,
      {{NVTX_CBID_CORE_RangePushA, &in_default<push_in<char>, const char*>},
       {NVTX_CBID_CORE_RangePushW, &in_default<push_in<wchar_t>, const wchar_t*>},
       {NVTX_CBID_CORE_RangePushEx, &in_default<push_in<Attributes>, const Attributes*>},
       {NVTX_CBID_CORE_RangePop, &in_default<pop_in>},
       {NVTX_CBID_CORE_RangeStartA, &in_default<start_in<char>, const char*>},
       {NVTX_CBID_CORE_RangeStartW, &in_default<start_in<wchar_t>, const wchar_t*>},
       {NVTX_CBID_CORE_RangeStartEx, &in_default<start_in<Attributes>, const Attributes*>},
       {NVTX_CBID_CORE_RangeEnd, &in_default<end_in, nvtxRangeId_t>}});
}

}  // namespace gputime::trace
