# This project configures only if gputime would. The set-up scripts use it to find what is missing,
# one PART at a time, so that the build's requirements are written down once.

cmake_minimum_required(VERSION 3.25)
project(gputime_probe LANGUAGES CXX)

if(PART STREQUAL "host")
  include(../Dependencies.cmake)
  find_package(GTest REQUIRED)
  if(NOT TARGET GTest::gmock)
    message(FATAL_ERROR "GoogleTest was found without GoogleMock")
  endif()
else()
  include(../Toolkit.cmake)
endif()
