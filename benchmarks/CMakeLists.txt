# What `run.py timers` loads: the canonical kernels, the library, and bare loops.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(timers_benchmark MODULE ${sources})
target_link_libraries(timers_benchmark PRIVATE gputime::gputime gputime_measuring)
gputime_guest(timers_benchmark native/timers_module.map)
# With a relative RPATH, the folder can be copied to a machine with a GPU.
set_target_properties(timers_benchmark PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
add_dependencies(timers_benchmark gputime_cli)

# What `run.py library` and the Python package's GPU tests load. Its clusters need Hopper.
add_library(varied_kernels MODULE varied/varied_module.cpp varied/varied_kernels.cu)
target_link_libraries(varied_kernels PRIVATE gputime_cuda)
target_link_options(varied_kernels PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/varied/varied_module.map")
set_target_properties(varied_kernels PROPERTIES CUDA_ARCHITECTURES "80-virtual;90"
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# What `run.py tracing` runs: a loop of launches, and the tracer to compare with.
add_executable(tracing_launches trace_native/launches.cpp)
target_link_libraries(tracing_launches PRIVATE gputime_kernels)
add_library(tracing_bare_cupti MODULE trace_native/bare_cupti.cpp)
target_link_libraries(tracing_bare_cupti PRIVATE gputime_cupti_loader)
gputime_guest(tracing_bare_cupti trace_native/bare_cupti.map)
add_custom_target(tracing_benchmark)
add_dependencies(tracing_benchmark tracing_launches tracing_bare_cupti gputime_cli gputime-inject)

# What `run.py alarms` runs.
add_executable(resample_runs resampling/main.cpp)
target_link_libraries(resample_runs PRIVATE gputime_policy_file)

# Faults written without sight of the checks. Preload it, and name one in UNSEEN_FAULT. They hook
# the calls of CUDA 13.0, which other toolkits lack or declare differently.
if(NOT CUDAToolkit_VERSION MATCHES "^13\\.0\\.")
  return()
endif()
set(plumbing "${PROJECT_SOURCE_DIR}/harness/faults")
file(GLOB sources CONFIGURE_DEPENDS unseen_faults/*.cpp)
add_library(unseen_faults MODULE EXCLUDE_FROM_ALL ${sources} "${plumbing}/interception.cpp"
            "${plumbing}/driver_hooks.cpp" "${plumbing}/cupti_hooks.cpp")
target_link_libraries(unseen_faults PRIVATE gputime_common CUDA::toolkit ${CMAKE_DL_LIBS})
target_include_directories(unseen_faults SYSTEM PRIVATE "${GPUTIME_CUPTI_INCLUDE_DIR}")
# As for gputime-faults: `dlsym` needs a tail call, and runs before any sanitizer has started.
target_compile_options(unseen_faults PRIVATE -O2 -fno-sanitize=all)
target_link_options(unseen_faults PRIVATE -fno-sanitize=all LINKER:--no-undefined
                    "LINKER:--version-script=${plumbing}/exports.map")
set_target_properties(unseen_faults PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
if(GPUTIME_STATIC_RUNTIME)
  target_link_options(unseen_faults PRIVATE ${gputime_static_runtime})
endif()
