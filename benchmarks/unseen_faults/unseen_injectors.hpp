#pragma once

/// Each function installs the fault of the same name in `unseen_table.hpp`.
namespace gputime::fault_library::unseen {

/// A fault calls this when it changes something. The first call in a process is logged.
void note_effect();

// Waits and events
void stream_sync_waits_for_all();
void device_sync_skips_newest();
void rare_early_event_sync();
void moved_event_not_awaited();
void untimed_event_polls_done();
void host_timed_graph_events();

// Order of work
void event_overtakes_copy();
void graph_copy_overtakes_kernel();
void updated_graph_overtakes();
void second_thread_gets_legacy();
void early_async_free();

// Tracing
void graph_ids_after_reattach();
void head_records_on_other_clock();
void rare_stale_name();
void exited_thread_loses_calls();
void graph_transfers_untraced();
void special_launches_uncorrelated();
void capped_buffers();
void long_graph_session_untimed();
void waits_without_callbacks();

}  // namespace gputime::fault_library::unseen
