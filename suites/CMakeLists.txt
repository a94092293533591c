# The must-pass list is built in, so that a lone gputime binary judges as the repository does.
set(must_pass_file "${PROJECT_SOURCE_DIR}/ctest/must-pass.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${must_pass_file}")
file(READ "${must_pass_file}" must_pass)
file(CONFIGURE OUTPUT must_pass.inc CONTENT "R\"(@must_pass@)\"\n" @ONLY)

gputime_library(suites *.cpp)
target_link_libraries(gputime_suites PUBLIC gputime_record)
target_include_directories(gputime_suites PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
