# The next three libraries are also linked into the gputime command, which never loads CUDA.
gputime_library(system system/*.cpp)
target_link_libraries(gputime_system PUBLIC gputime_core ${CMAKE_DL_LIBS})

gputime_library(host machine/host.cpp)
target_link_libraries(gputime_host PUBLIC gputime_core)

gputime_library(supervisor supervisor/*.cpp)
target_link_libraries(gputime_supervisor PUBLIC gputime_host gputime_system)
gputime_optimize_lightly(gputime_supervisor)

# CUPTI's loader, buffers and decoder, which `gputime trace` uses without the CUDA runtime.
gputime_library(cupti_loader cupti/loader.cpp cupti/buffers.cpp cupti/decoder.cpp)
target_link_libraries(gputime_cupti_loader PUBLIC gputime_system CUDA::toolkit)
target_include_directories(gputime_cupti_loader SYSTEM PUBLIC "${GPUTIME_CUPTI_INCLUDE_DIR}"
                           "${GPUTIME_NVTX_INCLUDE_DIR}")
target_sources(gputime_cupti_loader PRIVATE cupti/built_cupti.cpp)
target_compile_definitions(gputime_cupti_loader
                           PRIVATE GPUTIME_BUILT_CUPTI="${GPUTIME_CUPTI_LIBRARY}")

gputime_library(cupti cupti/activity.cpp cupti/completeness.cpp cupti/field_comparison.cpp
                cupti/tracer.cpp)
target_link_libraries(gputime_cupti PUBLIC gputime_cupti_loader gputime_cuda)

gputime_library(devices machine/inventory.cpp machine/nvml.cpp)
target_link_libraries(gputime_devices PUBLIC gputime_cupti)

add_library(gputime_methods INTERFACE)
target_link_libraries(gputime_methods INTERFACE gputime_cupti gputime_kernels)

gputime_library(experiments experiments/*.cpp)
gputime_sources(gputime_experiments programs/*.cpp)
target_link_libraries(gputime_experiments PUBLIC gputime_methods gputime_devices)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(gputime-worker)
  gputime_sources(gputime-worker worker/*.cpp)
  target_link_libraries(gputime-worker
                        PRIVATE gputime_experiments gputime_devices gputime_supervisor)
endif()

# For libraries that run in a user's process. Loading CUPTI by its file name alone reuses a copy
# that is already loaded, such as PyTorch's. Two copies of CUPTI cannot share a driver.
add_library(gputime_guest_cupti OBJECT cupti/built_cupti.cpp)
target_link_libraries(gputime_guest_cupti PRIVATE gputime_common CUDA::toolkit)
target_include_directories(gputime_guest_cupti SYSTEM PUBLIC "${GPUTIME_CUPTI_INCLUDE_DIR}")
cmake_path(GET GPUTIME_CUPTI_LIBRARY FILENAME cupti_name)
target_compile_definitions(gputime_guest_cupti PRIVATE GPUTIME_BUILT_CUPTI="${cupti_name}")

# gputime_guest(<shared library> <version script>): exports only the symbols that the script lists.
function(gputime_guest target exports)
  cmake_path(GET GPUTIME_CUPTI_LIBRARY PARENT_PATH cupti_folder)
  cmake_path(ABSOLUTE_PATH exports)
  target_link_libraries(${target} PRIVATE gputime_guest_cupti)
  # CUPTI keeps pointers to the library's callbacks, so the library must never be unloaded.
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}"
                      LINKER:--no-undefined LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${exports}"
                        BUILD_RPATH "${cupti_folder}" INSTALL_RPATH "$ORIGIN"
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endfunction()
