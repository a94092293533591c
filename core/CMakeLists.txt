gputime_library(core *.cpp)
gputime_sources(gputime_core programs/*.cpp)
target_link_libraries(gputime_core PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(record.cpp PROPERTIES
                            COMPILE_DEFINITIONS GPUTIME_VERSION="${PROJECT_VERSION}")
