add_test(NAME trace.statements
         COMMAND "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/statements_test.py"
                 $<TARGET_FILE:gputime_cli>)
set_tests_properties(trace.statements PROPERTIES LABELS unit TIMEOUT 300)
