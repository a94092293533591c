cmake_minimum_required(VERSION 3.25)
project(gputime VERSION 0.3.0 DESCRIPTION "A conformance kit for GPU timing" LANGUAGES CXX)

option(GPUTIME_WERROR "Treat compiler warnings as errors" OFF)
option(GPUTIME_UNITY_BUILD "Compile each library as one file, which halves a clean build" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Toolkit.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(harness)
add_subdirectory(suites)
add_subdirectory(judge)
add_subdirectory(reports)
add_subdirectory(library)

# A project that includes this one gets gputime::gputime and no more.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

option(GPUTIME_BUILD_TESTS "Build the conformance tests and the project's own" ON)
option(GPUTIME_STATIC_RUNTIME "Link libstdc++ and libgcc into the installed programs" ON)

include(cmake/Install.cmake)

add_subdirectory(harness/faults)
add_subdirectory(trace)
add_subdirectory(cli)
gputime_install_programs(gputime_cli gputime-worker)

# A wheel holds the programs and the library, and no more.
if(SKBUILD)
  include(cmake/Wheel.cmake)
  return()
endif()

add_subdirectory(benchmarks)
add_subdirectory(examples/cases)

if(GPUTIME_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_subdirectory(ctest)
  add_subdirectory(tests)
endif()

include(cmake/Export.cmake)
include(cmake/Package.cmake)
