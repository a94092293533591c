# Built and run by tests/fuzz/run. Other builds only have the rules, for the linter.

foreach(program fuzz_policy fuzz_record fuzz_trace write_seeds)
  add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
  target_link_libraries(${program} PRIVATE gputime_library_reports gputime_policy_file)
endforeach()
target_link_options(fuzz_policy PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_record PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_trace PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_trace PRIVATE gputime_trace_analysis)
target_compile_definitions(fuzz_policy PRIVATE GPUTIME_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
