# The library that `selftest` and `--inject` preload into a worker. Nothing links it.

# Left out: kernels that only some drivers can load, or that must be compiled when they first run.
file(GLOB kernel_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.cu")
list(FILTER kernel_sources EXCLUDE REGEX "/(loop_body|ptx_only)\\.cu$")
list(TRANSFORM kernel_sources REPLACE "(.+)" "#include \"\\1\"" OUTPUT_VARIABLE includes)
list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT kernel_sources.inc CONTENT "@includes@\n" @ONLY)

# Call nvcc directly, because CMake can build a fatbin only from version 3.27.
set(flags -fatbin -std=c++17 -Wno-deprecated-gpu-targets)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND flags -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
endif()
foreach(architecture IN LISTS gputime_architectures)
  if(architecture MATCHES "^([0-9]+[a-z]?)-virtual$")
    list(APPEND flags "-gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1}")
  elseif(architecture MATCHES "^([0-9]+[a-z]?)(-real)?$")
    list(APPEND flags "-gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1}")
  else()
    list(APPEND flags "-arch=${architecture}")
  endif()
endforeach()
set(image "${CMAKE_CURRENT_BINARY_DIR}/altered_kernels.fatbin")
add_custom_command(OUTPUT "${image}" DEPENDS altered_kernels.cu DEPFILE "${image}.d" VERBATIM
                   COMMAND "${CMAKE_CUDA_COMPILER}" ${flags} "-I${PROJECT_SOURCE_DIR}"
                           "-I${CMAKE_CURRENT_BINARY_DIR}" -MD -MF "${image}.d" -o "${image}"
                           "${CMAKE_CURRENT_SOURCE_DIR}/altered_kernels.cu")

add_library(gputime-faults MODULE)
gputime_sources(gputime-faults *.cpp)
set_source_files_properties(altered_module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            OBJECT_DEPENDS "${image}"
                            COMPILE_DEFINITIONS GPUTIME_ALTERED_KERNELS="${image}")
target_link_libraries(gputime-faults PRIVATE gputime_common CUDA::toolkit ${CMAKE_DL_LIBS})
target_include_directories(gputime-faults SYSTEM PRIVATE "${GPUTIME_CUPTI_INCLUDE_DIR}"
                           "${GPUTIME_NVTX_INCLUDE_DIR}")
# The library's `dlsym` needs a tail call in every build type, and runs before any sanitizer has
# started.
target_compile_options(gputime-faults PRIVATE -O2 -fno-sanitize=all)
target_link_options(gputime-faults PRIVATE -fno-sanitize=all LINKER:--no-undefined
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(gputime-faults PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
if(GPUTIME_STATIC_RUNTIME)
  target_link_options(gputime-faults PRIVATE ${gputime_static_runtime})
endif()
gputime_install_guest(gputime-faults)
