# Every kernel once, with no claim about time, so that it can run under compute-sanitizer.

add_executable(kernels_gpu_tests kernels_test.cpp)
target_link_libraries(kernels_gpu_tests PRIVATE gputime_experiments gputime_test_support
                      GTest::gmock_main)
gtest_discover_tests(kernels_gpu_tests TEST_PREFIX "kernels_gpu." DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     PROPERTIES LABELS kernels_gpu TIMEOUT 20 RUN_SERIAL ON)
