# A standalone project: copy this folder anywhere. It uses an installed gputime, or builds one:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=/path/to/unpacked/gputime
#   cmake -B build -DGPUTIME_GIT_URL=file:///path/to/gputime.git

cmake_minimum_required(VERSION 3.25)
project(own_kernel LANGUAGES CXX CUDA)

set(GPUTIME_GIT_URL "" CACHE STRING "Build gputime from this repository; empty to find it installed")
set(GPUTIME_GIT_TAG origin/HEAD CACHE STRING "The commit, tag or branch to build")

if(GPUTIME_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(gputime GIT_REPOSITORY "${GPUTIME_GIT_URL}" GIT_TAG "${GPUTIME_GIT_TAG}")
  FetchContent_MakeAvailable(gputime)
else()
  find_package(gputime 0.1 REQUIRED)
endif()

add_executable(time_softmax time_softmax.cu)
target_compile_features(time_softmax PRIVATE cuda_std_17)
target_link_libraries(time_softmax PRIVATE gputime::gputime)
