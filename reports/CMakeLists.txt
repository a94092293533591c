gputime_library(reports */*.cpp */*/*.cpp)
gputime_optimize_lightly(gputime_reports)
target_link_libraries(gputime_reports PUBLIC gputime_judge)

# The style sheet goes into every page, as a string.
file(READ document/formats/page.css page_css)
file(CONFIGURE OUTPUT page_css.inc CONTENT "R\"css(\n@page_css@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS document/formats/page.css)
target_include_directories(gputime_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
