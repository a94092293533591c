gputime_library(trace_analysis analysis/*.cpp analysis/*/*.cpp output/*.cpp)
target_link_libraries(gputime_trace_analysis PUBLIC gputime_reports PRIVATE gputime_system)

add_library(gputime-inject MODULE)
gputime_sources(gputime-inject inject/*.cpp)
target_link_libraries(gputime-inject PRIVATE gputime_cupti_loader)
gputime_guest(gputime-inject inject/exports.map)
gputime_install_guest(gputime-inject)
# The program may have loaded an older libstdc++.
if(GPUTIME_STATIC_RUNTIME)
  target_link_options(gputime-inject PRIVATE ${gputime_static_runtime})
endif()

gputime_library(trace launcher.cpp)
target_link_libraries(gputime_trace PUBLIC gputime_trace_analysis gputime_system)
target_compile_definitions(gputime_trace
                           PRIVATE GPUTIME_INJECT_NAME="$<TARGET_FILE_NAME:gputime-inject>")
