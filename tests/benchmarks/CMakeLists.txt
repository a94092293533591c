# These tests are not labelled `unit`, because Python cannot load a module that was built with ASan.
foreach(name timers library models tracing causes detection profiles fleet alarms costs figures record)
  add_test(NAME benchmarks.${name}
           COMMAND "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py"
                   $<TARGET_FILE_DIR:gputime_cli>)
  set_tests_properties(benchmarks.${name} PROPERTIES LABELS benchmarks TIMEOUT 300)
endforeach()

add_test(NAME benchmarks.figures_are_current
         COMMAND "${GPUTIME_TEST_PYTHON}" -B "${PROJECT_SOURCE_DIR}/scripts/figures" --check
                 --gputime $<TARGET_FILE:gputime_cli>)
set_tests_properties(benchmarks.figures_are_current PROPERTIES LABELS benchmarks TIMEOUT 300)
