# The library as the Python package loads it, and a record to try the commands on.

# A wheel cannot hold links, so the library has one name.
set_property(TARGET gputime PROPERTY SOVERSION)
# Only the C interface is called, and Python may have loaded an older libstdc++.
if(GPUTIME_STATIC_RUNTIME)
  target_link_options(gputime PRIVATE ${gputime_static_runtime})
endif()
gputime_install_guest(gputime)

install(FILES ctest/recordings/healthy/quick-1.gputime.json
        DESTINATION "${SKBUILD_DATA_DIR}/share/gputime/recordings/healthy")
install(FILES cli/completion.bash RENAME gputime
        DESTINATION "${SKBUILD_DATA_DIR}/share/bash-completion/completions")
