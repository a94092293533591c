# What the host code needs. The libraries are header-only or static: a node under test may not have
# them.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "gputime needs GCC 12 or newer, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)

# The rest is for the programs.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

find_package(CLI11 2.1 CONFIG REQUIRED)

# Found by file name, because the CMake package of yaml-cpp offers only the shared library.
find_path(GPUTIME_YAML_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)
find_library(GPUTIME_YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
add_library(gputime_yaml UNKNOWN IMPORTED)
set_target_properties(gputime_yaml PROPERTIES
                      IMPORTED_LOCATION "${GPUTIME_YAML_LIBRARY}"
                      INTERFACE_INCLUDE_DIRECTORIES "${GPUTIME_YAML_INCLUDE_DIR}")
