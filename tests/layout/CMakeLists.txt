add_test(NAME unit.layout COMMAND "${GPUTIME_TEST_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py"
                                  $<TARGET_FILE:gputime_cli>)
set_tests_properties(unit.layout PROPERTIES LABELS unit TIMEOUT 120)
