add_executable(gputime_cli)
gputime_sources(gputime_cli *.cpp)
gputime_optimize_lightly(gputime_cli)
set_target_properties(gputime_cli PROPERTIES OUTPUT_NAME gputime)
target_link_libraries(gputime_cli
                      PRIVATE gputime_supervisor gputime_policy_file gputime_trace
                      gputime_library_reports CLI11::CLI11)
add_dependencies(gputime_cli gputime-worker gputime-inject gputime-faults)
