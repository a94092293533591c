# Not labelled `unit`: Python cannot load a module that was built with ASan.
add_test(NAME benchmarks.timers
         COMMAND "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/timers_test.py"
                 $<TARGET_FILE_DIR:timers_benchmark>)

add_test(NAME benchmarks.tracing
         COMMAND "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/tracing_test.py"
                 $<TARGET_FILE_DIR:tracing_launches>)
set_tests_properties(benchmarks.timers benchmarks.tracing PROPERTIES LABELS benchmarks TIMEOUT 120)
