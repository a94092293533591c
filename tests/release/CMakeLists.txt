add_executable(reprint-record reprint_record.cpp)
target_link_libraries(reprint-record PRIVATE gputime_core)

# One test for each release's archive.
file(GLOB archives CONFIGURE_DEPENDS *.tar.xz)
foreach(archive IN LISTS archives)
  cmake_path(GET archive STEM release)
  add_test(NAME release.${release}
           COMMAND "${GPUTIME_TEST_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/release_test.py"
                   $<TARGET_FILE_DIR:gputime_cli> "${archive}")
  set_tests_properties(release.${release} PROPERTIES LABELS release TIMEOUT 600)
endforeach()
