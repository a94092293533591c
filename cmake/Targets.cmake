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

# Override the settings of a parent project: each .cu file must stay a separate CUDA module.
set(CMAKE_CUDA_SEPARABLE_COMPILATION OFF)
set(CMAKE_UNITY_BUILD OFF)

# -O3 only lengthens the build: the host code that is timed is in the driver.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_library(gputime_fmt STATIC cmake/fmt.cpp)
target_include_directories(gputime_fmt SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(gputime_common INTERFACE)
target_include_directories(gputime_common INTERFACE "${PROJECT_SOURCE_DIR}"
                           "${PROJECT_SOURCE_DIR}/core/include")
target_link_libraries(gputime_common INTERFACE gputime_fmt Boost::headers Threads::Threads)
# Declarations use designated initializers and leave out the fields that keep their defaults.
target_compile_options(gputime_common INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wno-sign-conversion;-Wno-missing-field-initializers>")
# GCC treats the files of a unity build as headers, and would warn about their private types.
target_compile_options(gputime_common INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
# With its default heap size, GCC spends a tenth of the build time on garbage collection.
target_compile_options(gputime_common INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=600000>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 misreads std::string concatenation as an overlapping copy (GCC bug 105329).
  target_compile_options(gputime_common INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # GCC would fuse multiplications and additions here, so that a record's figures would differ from
  # those on x86-64. It would also note how GCC 9 passed pairs, which cannot build gputime.
  target_compile_options(gputime_common INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wno-psabi>")
endif()

# gputime_sources(<target> <pattern>...): adds the files that match, so that a new one needs no line
# here. Most of a file's compile time goes to the templates of the standard library, {fmt} and JSON.
# So the files of one call are compiled as one file, and their private names must differ.
function(gputime_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUTIME_UNITY_BUILD}
                        UNITY_BUILD_MODE GROUP)
  string(MAKE_C_IDENTIFIER "${ARGV1}" group)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()

# gputime_library(<name> <pattern>...): the static library gputime_<name>.
function(gputime_library name)
  add_library(gputime_${name} STATIC)
  gputime_sources(gputime_${name} ${ARGN})
  target_link_libraries(gputime_${name} PUBLIC gputime_common)
endfunction()

# For code that runs once for a command and is never timed. -O1 cuts its compile time by a quarter.
function(gputime_optimize_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:-O1>")
  endforeach()
endfunction()

# gputime_embed(<target> <name> <path>...): makes <name>.inc, which holds the files as one string.
function(gputime_embed target name)
  set(content "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" part)
    string(APPEND content "${part}")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"text(\n@content@)text\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
