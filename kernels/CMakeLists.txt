gputime_library(cuda cuda/*.cpp)
target_link_libraries(gputime_cuda PUBLIC gputime_core CUDA::cudart_static ${CMAKE_DL_LIBS})
target_include_directories(gputime_cuda SYSTEM PUBLIC "${GPUTIME_NVTX_INCLUDE_DIR}")

gputime_library(kernels *.cpp)
# No unity build: a new kernel often starts as a copy of another, with the same private names.
set_target_properties(gputime_kernels PROPERTIES UNITY_BUILD OFF)
target_link_libraries(gputime_kernels PUBLIC gputime_cuda)

# Without separable compilation each .cu file is a module of its own, which lazy loading loads on
# its first launch. That is what lets one fresh process give a cold sample of every kernel.
function(gputime_device_code library name architectures)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  target_compile_options(${name} PRIVATE -Wno-deprecated-gpu-targets)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

file(GLOB device_sources CONFIGURE_DEPENDS *.cu)
list(FILTER device_sources EXCLUDE REGEX "/(ptx_only|relay|observer)\\.cu$")
gputime_device_code(gputime_kernels gputime_device_code "${gputime_architectures}" ${device_sources})
# Dependent launch needs Hopper's instructions, whatever the build is for.
set(relay_architectures ${gputime_architectures})
# A keyword such as `native` must stand alone.
if(relay_architectures MATCHES "^[0-9]")
  list(APPEND relay_architectures 90-virtual)
endif()
list(REMOVE_DUPLICATES relay_architectures)
set(relay_architectures ${relay_architectures} PARENT_SCOPE)
gputime_device_code(gputime_kernels gputime_relay "${relay_architectures}" relay.cu observer.cu)
gputime_device_code(gputime_kernels gputime_ptx_only "${gputime_oldest}-virtual" ptx_only.cu)
