# The installed tree, which can be moved: each part finds the others by relative paths.
#
#   bin/gputime                a link into lib/gputime
#   lib/gputime/               the programs, the libraries and CUPTI, which look for each other
#                              side by side
#   include/, lib/cmake/       the library's headers and CMake package
#   lib/pkgconfig/             the same for pkg-config
#   share/gputime/             the CTest files, the recordings and the files for schedulers
#   share/doc/gputime/         the manual, the licence and the notices

# Not CMAKE_INSTALL_LIBDIR, which changes with the distribution and the prefix.
set(GPUTIME_INSTALL_PROGRAMDIR lib/gputime)

include(CheckLinkerFlag)
include(GNUInstallDirs)

set(gputime_static_runtime -static-libstdc++ -static-libgcc)
check_linker_flag(CXX "${gputime_static_runtime}" GPUTIME_HAS_STATIC_RUNTIME)
if(GPUTIME_STATIC_RUNTIME AND
   NOT (GPUTIME_HAS_STATIC_RUNTIME AND GPUTIME_YAML_LIBRARY MATCHES "\\.a$"))
  message(WARNING "libstdc++ or yaml-cpp has no static library here, so a package of this build "
                  "needs the shared ones on the node")
  set(GPUTIME_STATIC_RUNTIME OFF)
endif()

# Builds everything that `cmake --install` needs.
add_custom_target(gputime_programs)

# gputime_install_library(<path>): copies it beside the programs, following any link.
function(gputime_install_library path)
  file(REAL_PATH "${path}" target)
  cmake_path(GET path FILENAME name)
  install(FILES "${target}" DESTINATION "${GPUTIME_INSTALL_PROGRAMDIR}" RENAME "${name}")
endfunction()

# Where GoogleTest is a shared library, as in conda-forge, install it and its libstdc++ too.
function(gputime_install_shared_gtest)
  install(IMPORTED_RUNTIME_ARTIFACTS GTest::gtest
          LIBRARY DESTINATION "${GPUTIME_INSTALL_PROGRAMDIR}")
  get_target_property(gtest GTest::gtest LOCATION)
  cmake_path(REPLACE_FILENAME gtest libstdc++.so.6 OUTPUT_VARIABLE runtime)
  if(EXISTS "${runtime}")
    gputime_install_library("${runtime}")
    set_property(GLOBAL PROPERTY GPUTIME_INSTALLED_RUNTIME libstdc++.so.6)
  endif()
endfunction()

# gputime_installed_path(<variable> <target>): its installed path, for install(CODE).
function(gputime_installed_path variable target)
  set(folder "\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${GPUTIME_INSTALL_PROGRAMDIR}")
  set(${variable} "${folder}/$<TARGET_FILE_NAME:${target}>" PARENT_SCOPE)
endfunction()

# gputime_install_guest(<target> [EXPORT <set>]): a library that gputime_guest has prepared.
function(gputime_install_guest target)
  add_dependencies(gputime_programs ${target})
  install(TARGETS ${target} ${ARGN} LIBRARY DESTINATION "${GPUTIME_INSTALL_PROGRAMDIR}")
  gputime_installed_path(installed ${target})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
  # CMake would keep the folder that conda-forge's GCC adds to the search path.
  install(CODE "file(RPATH_SET FILE \"${installed}\" NEW_RPATH [[$ORIGIN]])")
endfunction()

# gputime_install_programs(<target>...): installs them side by side, needing only glibc.
function(gputime_install_programs)
  add_dependencies(gputime_programs ${ARGN})
  foreach(program IN LISTS ARGN)
    install(TARGETS ${program} RUNTIME DESTINATION "${GPUTIME_INSTALL_PROGRAMDIR}")
    gputime_installed_path(installed ${program})

    get_target_property(libraries ${program} LINK_LIBRARIES)
    set(gtest_type "")
    if("GTest::gtest" IN_LIST libraries)
      get_target_property(gtest_type GTest::gtest TYPE)
    endif()

    # conda-forge's GCC writes its own folder into each program's search path, unknown to CMake.
    if(gtest_type STREQUAL "SHARED_LIBRARY")
      gputime_install_shared_gtest()
      set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN")
      install(CODE "file(RPATH_SET FILE \"${installed}\" NEW_RPATH [[$ORIGIN]])")
    elseif(GPUTIME_STATIC_RUNTIME)
      target_link_options(${program} PRIVATE ${gputime_static_runtime})
      install(CODE "file(RPATH_REMOVE FILE \"${installed}\")")
    endif()
  endforeach()
endfunction()

gputime_install_library("${GPUTIME_CUPTI_LIBRARY}")
