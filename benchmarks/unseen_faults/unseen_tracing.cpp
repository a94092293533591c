// Faults in CUPTI's records and callbacks.

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <set>
#include <string>

#include "benchmarks/unseen_faults/unseen_driver_state.hpp"
#include "benchmarks/unseen_faults/unseen_injectors.hpp"
#include "harness/faults/cupti_hooks.hpp"

namespace gputime::fault_library::unseen {
namespace {

/// Passes each record of a type that `alter` accepts to it, as the program reads the record. The
/// program reads buffers on one thread at a time, so `alter` needs no lock.
template <typename Alter>
void alter_typed_records(Alter alter) {
  INTERCEPT(cuptiActivityGetNextRecord, [=](auto original, auto buffer, auto size, auto record) {
    const CUptiResult result = original(buffer, size, record);
    if (result == CUPTI_SUCCESS) {
      visit_record(**record, alter);
    }
    return result;
  });
}

/// Hides the records for which `is_lost(record, offset in its buffer)` is true.
template <typename IsLost>
void lose_records(IsLost is_lost) {
  INTERCEPT(cuptiActivityGetNextRecord, [=](auto original, auto buffer, auto size, auto record) {
    CUptiResult result = original(buffer, size, record);
    while (result == CUPTI_SUCCESS &&
           is_lost(**record, reinterpret_cast<std::uint8_t*>(*record) - buffer)) {
      note_effect();
      result = original(buffer, size, record);
    }
    return result;
  });
}

/// Numbers records from 1 within each tracing session.
class SessionCounter {
 public:
  int next(int session) {
    count_ = session == session_ ? count_ + 1 : 1;
    session_ = session;
    return count_;
  }

 private:
  int session_ = 0;
  int count_ = 0;
};

struct Subscriber {
  CUpti_CallbackFunc callback;
  void* user_data;
};

void call_unless_waiting(void* subscriber, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                         const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    const char* const name = static_cast<const CUpti_CallbackData*>(data)->functionName;
    if (name != nullptr && std::string_view{name}.find("Synchronize") != std::string_view::npos) {
      note_effect();
      return;
    }
  }
  const auto [callback, user_data] = *static_cast<Subscriber*>(subscriber);
  callback(user_data, domain, id, data);
}

}  // namespace

void graph_ids_after_reattach() {
  const TracingState* const tracing = &watch_tracing();
  alter_typed_records([=](auto& work) -> decltype(void(work.graphId)) {
    if (tracing->attaches > 1 && work.graphId != 0) {
      --work.correlationId;
      note_effect();
    }
  });
}

void head_records_on_other_clock() {
  const TracingState* const tracing = &watch_tracing();
  alter_typed_records([=](cupti::KernelRecord& kernel) {
    static SessionCounter kernels;
    if (kernels.next(tracing->attaches) < tracing->attaches) {
      // Later rather than earlier, because the clock may count from a recent boot.
      constexpr std::uint64_t offset_ns = 100'000'000'000'000;
      kernel.start += offset_ns;
      kernel.end += offset_ns;
      note_effect();
    }
  });
}

void rare_stale_name() {
  alter_typed_records([](cupti::KernelRecord& kernel) {
    // Copies that are never freed, because a record's name must outlive its buffer.
    static auto* const names = new std::set<std::string>;
    static const char* previous = nullptr;
    static int changes = 0;
    if (kernel.name == nullptr) {
      return;
    }
    const char* const name = names->insert(kernel.name).first->c_str();
    if (previous != nullptr && name != previous && ++changes % 200 == 100) {
      kernel.name = previous;
      note_effect();
    }
    previous = name;
  });
}

void exited_thread_loses_calls() {
  // Only the system's kind of id tells whether its thread still runs.
  static std::atomic<bool> system_ids = false;
  INTERCEPT(cuptiSetThreadIdType, [](auto original, CUpti_ActivityThreadIdType type) {
    const CUptiResult result = original(type);
    if (result == CUPTI_SUCCESS) {
      system_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    }
    return result;
  });
  lose_records([](CUpti_Activity& record, std::ptrdiff_t) {
    bool lost = false;
    visit_record(record, [&](const CUpti_ActivityAPI& call) {
      // The signal 0 is not sent: it only asks whether the thread exists.
      lost = system_ids && tgkill(getpid(), static_cast<pid_t>(call.threadId), 0) != 0;
    });
    return lost;
  });
}

void graph_transfers_untraced() {
  lose_records([](CUpti_Activity& record, std::ptrdiff_t) {
    bool lost = false;
    visit_record(record, [&](const cupti::CopyRecord& copy) { lost = copy.graphId != 0; });
    visit_record(record, [&](const cupti::MemsetRecord& set) { lost = set.graphId != 0; });
    return lost;
  });
}

void special_launches_uncorrelated() {
  alter_typed_records([](cupti::KernelRecord& kernel) {
    if (kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ||
        kernel.clusterX * kernel.clusterY * kernel.clusterZ > 1) {
      kernel.correlationId = 0;
      note_effect();
    }
  });
}

void capped_buffers() {
  lose_records([](CUpti_Activity&, std::ptrdiff_t offset) { return offset >= 256L * 1024; });
}

void long_graph_session_untimed() {
  const TracingState* const tracing = &watch_tracing();
  alter_typed_records([=](cupti::KernelRecord& kernel) {
    static SessionCounter graph_kernels;
    if (kernel.graphId != 0 && graph_kernels.next(tracing->attaches) > 5000) {
      kernel.start = 0;
      kernel.end = 0;
      note_effect();
    }
  });
}

void waits_without_callbacks() {
  auto* const subscribers = Guarded<std::deque<Subscriber>>::make();
  // Only the second version has the fourth parameter. The first ignores the argument.
  intercept<CUptiResult(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*, void*)>(
      "cuptiSubscribe", [=](auto original, CUpti_SubscriberHandle* handle,
                            CUpti_CallbackFunc callback, void* user_data, void* parameters) {
        if (callback == nullptr) {
          return original(handle, callback, user_data, parameters);
        }
        Subscriber* const subscriber = subscribers->with(
            [&](auto& all) { return &all.emplace_back(Subscriber{callback, user_data}); });
        return original(handle, call_unless_waiting, subscriber, parameters);
      });
}

}  // namespace gputime::fault_library::unseen
