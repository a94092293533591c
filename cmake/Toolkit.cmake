# Finds the CUDA Toolkit and chooses the GPU architectures to build for.

set(GPUTIME_ARCHITECTURES "" CACHE STRING
    "GPU architectures in CMake's notation; empty for each major one, plus PTX")

enable_language(CUDA)

# FindCUDAToolkit searches near the folders on PATH before nvcc's own, so it could pair these
# headers with another toolkit's runtime. It does not search again for libraries that are found
# here.
find_library(CUDA_CUDART cudart
             PATHS ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
find_library(CUDA_cudart_static_LIBRARY cudart_static
             PATHS ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)

# For a project that requires 3.25, Debian 12's CMake marks nvToolsExt as deprecated, and fails if
# the toolkit lacks that library.
set(gputime_minimum_cmake "${CMAKE_MINIMUM_REQUIRED_VERSION}")
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit 12 REQUIRED)
set(CMAKE_MINIMUM_REQUIRED_VERSION "${gputime_minimum_cmake}")

# Only the headers: CUPTI itself is loaded at run time, so that a worker starts without it.
set(gputime_toolkit_roots
    "${CUDAToolkit_TARGET_DIR}" "${CUDAToolkit_LIBRARY_ROOT}" "${CUDAToolkit_BIN_DIR}/..")
find_path(GPUTIME_CUPTI_INCLUDE_DIR cupti.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${gputime_toolkit_roots}
          PATH_SUFFIXES extras/CUPTI/include)
find_library(GPUTIME_CUPTI_LIBRARY NAMES "libcupti.so.${CUDAToolkit_VERSION_MAJOR}" REQUIRED
             HINTS "${CUDAToolkit_LIBRARY_DIR}" ${gputime_toolkit_roots}
             PATH_SUFFIXES extras/CUPTI/lib64 lib64 lib)
find_path(GPUTIME_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h REQUIRED HINTS ${CUDAToolkit_INCLUDE_DIRS})

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code
                OUTPUT_VARIABLE gputime_codes COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" gputime_codes "${gputime_codes}")
list(SORT gputime_codes COMPARE NATURAL)
# The oldest target's PTX compiles for every GPU.
list(GET gputime_codes 0 gputime_oldest)

if(GPUTIME_ARCHITECTURES)
  set(gputime_architectures ${GPUTIME_ARCHITECTURES})
else()
  # Code for a major version's lowest minor runs on the whole family.
  set(gputime_architectures "${gputime_oldest}-virtual")
  set(gputime_last_major 0)
  foreach(code IN LISTS gputime_codes)
    math(EXPR major "${code} / 10")
    if(major GREATER gputime_last_major)
      list(APPEND gputime_architectures "${code}-real")
      set(gputime_last_major ${major})
    endif()
  endforeach()
endif()
message(STATUS "gputime: CUDA ${CUDAToolkit_VERSION} for ${gputime_architectures}")
