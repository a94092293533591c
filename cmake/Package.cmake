# `cpack` makes a tarball, and also a .deb where dpkg can work out which glibc it needs.

set(gputime_flavour "cuda${CUDAToolkit_VERSION_MAJOR}")

set(CPACK_PACKAGE_FILE_NAME
    "gputime-${PROJECT_VERSION}-${gputime_flavour}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_VENDOR gputime)
set(CPACK_PACKAGE_CONTACT "The gputime project")
set(CPACK_PACKAGE_DESCRIPTION
    "Judges whether the GPU timers on a machine, with its driver, can be believed.
It needs an NVIDIA driver to measure, and never installs or changes one.")
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_GENERATOR TGZ)

find_program(GPUTIME_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(GPUTIME_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

# The builds for two toolkits install the same paths, so each replaces the other.
set(CPACK_DEBIAN_PACKAGE_NAME "gputime-${gputime_flavour}")
set(CPACK_DEBIAN_PACKAGE_PROVIDES gputime)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS gputime)
set(CPACK_DEBIAN_PACKAGE_REPLACES gputime)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(gputime_runtime)
  # A compiler that brings libstdc++ brings glibc too, and dpkg would ask for this machine's.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -E -dM -include features.h -x c++ /dev/null
                  OUTPUT_VARIABLE gputime_macros COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "define __GLIBC_MINOR__ ([0-9]+)" gputime_macros "${gputime_macros}")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.${CMAKE_MATCH_1})")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

include(CPack)
