gputime_library(suites *.cpp)
gputime_optimize_lightly(gputime_suites)
target_link_libraries(gputime_suites PUBLIC gputime_core)
