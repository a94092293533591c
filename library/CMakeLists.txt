# Judging and wording need no CUDA, so the gputime command links them too.
gputime_library(library_reports measure/judging/*.cpp audit/judging/*.cpp)
gputime_sources(gputime_library_reports measure/wording/*.cpp audit/wording/*.cpp)
target_include_directories(gputime_library_reports PUBLIC include)
target_link_libraries(gputime_library_reports PUBLIC gputime_reports)

gputime_library(measuring measure/*.cpp audit/*.cpp options.cpp)
gputime_device_code(gputime_measuring gputime_guest_probes "${gputime_architectures}"
                    measure/guest_probes.cu)
gputime_device_code(gputime_measuring gputime_logged_work "${relay_architectures}"
                    audit/logged_work.cu)
target_link_libraries(gputime_measuring PUBLIC gputime_experiments gputime_devices
                      gputime_supervisor gputime_library_reports)

# Shared, with all but the API hidden, so that its CUDA runtime and {fmt} cannot clash with the
# user's.
add_library(gputime SHARED)
gputime_sources(gputime gputime.cpp c_interface.cpp)
add_library(gputime::gputime ALIAS gputime)
target_link_libraries(gputime PRIVATE gputime_measuring)
gputime_guest(gputime exports.map)
target_compile_features(gputime INTERFACE cxx_std_17)
target_include_directories(gputime INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
                           "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>")
# Raise SOVERSION whenever a structure or a function of the C++ headers changes.
set_target_properties(gputime PROPERTIES CXX_VISIBILITY_PRESET hidden SOVERSION 1)
