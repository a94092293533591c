gputime_library(judge *.cpp policy/policy.cpp policy/policy_values.cpp
                run/*.cpp fleet/*.cpp timers/*.cpp compare/*.cpp)
# A separate object, so that libgputime does not link the list of faults.
gputime_sources(gputime_judge selftest/*.cpp doctor/*.cpp)
target_link_libraries(gputime_judge PUBLIC gputime_suites)
gputime_embed(gputime_judge families compare/families.json)

# A separate target, so that a project that builds only the library needs no yaml-cpp.
if(PROJECT_IS_TOP_LEVEL)
  gputime_library(policy_file policy/policy_file.cpp policy/policy_yaml.cpp)
  target_link_libraries(gputime_policy_file PUBLIC gputime_judge PRIVATE gputime_yaml)
  gputime_optimize_lightly(gputime_policy_file)
endif()
