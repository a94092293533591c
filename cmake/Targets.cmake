# What all of the project's targets share.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GPUTIME_WERROR})
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# Whatever an including project chose: each .cu file must stay a module of its own, and source files
# use the same names in their unnamed namespaces.
set(CMAKE_CUDA_SEPARABLE_COMPILATION OFF)
set(CMAKE_UNITY_BUILD OFF)

# -O3 only lengthens the build: what is timed is in the driver.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_library(gputime_fmt STATIC cmake/fmt.cpp)
target_include_directories(gputime_fmt SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(gputime_common INTERFACE)
target_include_directories(gputime_common INTERFACE "${PROJECT_SOURCE_DIR}"
                           "${PROJECT_SOURCE_DIR}/library/include")
target_link_libraries(gputime_common INTERFACE gputime_fmt Threads::Threads)
# Declarations use designated initializers and leave out the fields that keep their defaults.
target_compile_options(gputime_common INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wno-sign-conversion;-Wno-missing-field-initializers>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 misreads std::string concatenation as an overlapping copy (GCC bug 105329).
  target_compile_options(gputime_common INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()

# gputime_library(<name> <pattern>...): the static library gputime_<name>, made of the sources
# that match, so that a new file needs no line here.
function(gputime_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(gputime_${name} STATIC ${sources})
  target_link_libraries(gputime_${name} PUBLIC gputime_common)
endfunction()
