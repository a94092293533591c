add_executable(gputime-conformance)
gputime_sources(gputime-conformance *.cpp)
gputime_optimize_lightly(gputime-conformance)
target_link_libraries(gputime-conformance
                      PRIVATE gputime_policy_file gputime_reports gputime_supervisor GTest::gtest)
add_dependencies(gputime-conformance gputime_cli)
gputime_install_programs(gputime-conformance)

# The same two scripts serve the build tree and the installed one.
function(gputime_write_ctest_files folder program)
  configure_file(conformance.cmake.in "${folder}/conformance.cmake" @ONLY)
  configure_file(CTestCustom.cmake.in "${folder}/CTestCustom.cmake" @ONLY)
endfunction()

if(PROJECT_IS_TOP_LEVEL)
  gputime_write_ctest_files("${PROJECT_BINARY_DIR}" "bin/gputime-conformance")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
               "${PROJECT_BINARY_DIR}/conformance.cmake")
endif()

set(destination "${CMAKE_INSTALL_DATADIR}/gputime/ctest")
set(staged "${CMAKE_CURRENT_BINARY_DIR}/installed")
file(RELATIVE_PATH program "/${destination}" "/${GPUTIME_INSTALL_PROGRAMDIR}/gputime-conformance")
gputime_write_ctest_files("${staged}" "${program}")
install(FILES "${staged}/conformance.cmake" DESTINATION "${destination}" RENAME CTestTestfile.cmake)
install(FILES "${staged}/CTestCustom.cmake" DESTINATION "${destination}")
