gputime_library(reports document/*.cpp document/*/*.cpp common/*.cpp run/*.cpp compare/*.cpp
                timers/*.cpp )
# A separate object, so that libgputime does not link the list of faults.
gputime_sources(gputime_reports catalogue/*.cpp selftest/*.cpp doctor/*.cpp)
gputime_optimize_lightly(gputime_reports)
target_link_libraries(gputime_reports PUBLIC gputime_judge)

# Makes <name>.inc, which holds the file as a string.
function(gputime_embed name path)
  file(READ "${path}" content)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"text(\n@content@)text\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
endfunction()
gputime_embed(page_css document/formats/page.css)
gputime_embed(glossary ../docs/glossary.md)
gputime_embed(methods_page ../docs/methods.md)
target_include_directories(gputime_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
