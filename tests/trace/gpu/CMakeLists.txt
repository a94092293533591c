# `gputime trace` on a GPU: `GPUTIME_TEST_ON_GPU=1 ctest -L trace_gpu`.

add_executable(traced-program program.cpp)
target_link_libraries(traced-program PRIVATE gputime_kernels)

add_executable(trace_gpu_tests tracing_test.cpp)
target_link_libraries(trace_gpu_tests PRIVATE gputime_test_support GTest::gmock_main)
add_dependencies(trace_gpu_tests gputime_cli examples traced-program)
gtest_discover_tests(trace_gpu_tests TEST_PREFIX "trace_gpu." DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES LABELS trace_gpu TIMEOUT 60 RUN_SERIAL ON)
