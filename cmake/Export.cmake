# Installs the library, its headers, and what find_package(gputime) reads.

include(CMakePackageConfigHelpers)

set(gputime_package_folder lib/cmake/gputime)

gputime_install_guest(gputime EXPORT gputime)
target_include_directories(gputime INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
install(DIRECTORY library/include/gputime TYPE INCLUDE)

# The library asks for no other package, so its exported target is the whole configuration.
install(EXPORT gputime NAMESPACE gputime:: FILE gputimeConfig.cmake
        DESTINATION "${gputime_package_folder}")
write_basic_package_version_file(gputimeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/gputimeConfigVersion.cmake"
        DESTINATION "${gputime_package_folder}")
