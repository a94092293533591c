# The Python package, over this build's library. These tests are not labelled `unit`, because Python
# cannot load a library that was built with ASan.

# In a folder of its own, under the library's name, so that the package can be pointed at it.
add_library(stand-in-library MODULE stand_in_library.cpp)
target_link_libraries(stand-in-library PRIVATE gputime gputime_supervisor ${CMAKE_DL_LIBS})
set_target_properties(stand-in-library PROPERTIES OUTPUT_NAME gputime
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in-library")

# gputime_python_test(<name> <label> <folder of the library> <python and arguments>...)
function(gputime_python_test name label programs)
  add_test(NAME ${label}.${name} COMMAND ${ARGN})
  set_tests_properties(${label}.${name} PROPERTIES LABELS ${label} TIMEOUT 300 SKIP_RETURN_CODE 77
    ENVIRONMENT_MODIFICATION
    "PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/library/python;GPUTIME_PROGRAMS=set:${programs}")
endfunction()

gputime_python_test(package python "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                    "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/package_test.py")
gputime_python_test(calling python "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in-library"
                    "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/calling_test.py")
gputime_python_test(auditing python "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand-in-library"
                    "${GPUTIME_TEST_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/auditing_test.py")
add_test(NAME python.options_are_current
         COMMAND "${GPUTIME_TEST_PYTHON}" -B "${PROJECT_SOURCE_DIR}/scripts/options" --check)
set_tests_properties(python.options_are_current PROPERTIES LABELS python)

# Each framework has a process of its own. The Python on the PATH is the one that has them.
foreach(suite Plain Torch Profiler LateProfiler Triton Guest Cupy Jax)
  gputime_python_test(${suite} python_gpu "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                      python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/gpu/frameworks_test.py"
                      "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" ${suite})
  set_tests_properties(python_gpu.${suite} PROPERTIES RUN_SERIAL ON)
endforeach()
gputime_python_test(Audit python_gpu "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                    python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/gpu/peers_test.py")
set_tests_properties(python_gpu.Audit PROPERTIES RUN_SERIAL ON)
