# The project's own tests. Only those in *_gpu need a GPU. Each folder is one GoogleTest program.

include(GoogleTest)

gputime_library(test_support support/*.cpp)
target_link_libraries(gputime_test_support PUBLIC gputime_record GTest::gmock
                      PRIVATE gputime_supervisor)
target_compile_definitions(gputime_test_support PRIVATE GPUTIME_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimizing tests takes longer than it saves.
target_compile_options(gputime_test_support PUBLIC -O0)

add_executable(stand-in-worker stand_in/main.cpp)
target_link_libraries(stand-in-worker PRIVATE gputime_supervisor)

# gputime_test(<folder> <library>...)
function(gputime_test folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE ${ARGN} gputime_test_support GTest::gmock_main)
    add_dependencies(${folder}_tests gputime_cli stand-in-worker)
    gtest_discover_tests(${folder}_tests TEST_PREFIX "unit.${folder}." DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES LABELS unit TIMEOUT 120)
  endif()
endfunction()

gputime_test(record)
gputime_test(harness gputime_experiments gputime_supervisor gputime_suites)
gputime_test(suites gputime_suites)
gputime_test(reports gputime_reports gputime_suites)
add_subdirectory(reports)
gputime_test(library gputime gputime_measuring gputime_reports gputime_suites)
add_subdirectory(kernels_gpu)
add_subdirectory(library_gpu)
add_subdirectory(trace_gpu)
gputime_test(trace gputime_trace_analysis)
gputime_test(tracing gputime_supervisor util)
add_subdirectory(tracing)
gputime_test(cli gputime_suites)
gputime_test(front_end gputime_suites)
add_dependencies(front_end_tests gputime-conformance)
target_compile_definitions(front_end_tests PRIVATE GPUTIME_CTEST="${CMAKE_CTEST_COMMAND}")

find_package(rapidcheck CONFIG QUIET)
if(rapidcheck_FOUND)
  gputime_test(properties rapidcheck)
else()
  message(STATUS "gputime: RapidCheck was not found, so the property tests are left out")
endif()

if(GPUTIME_TEST_PYTHON)
  add_subdirectory(release)
endif()
