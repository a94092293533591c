#include "harness/cupti/loader.hpp"

namespace gputime::cupti {

const char* built_cupti() { return GPUTIME_BUILT_CUPTI; }

}  // namespace gputime::cupti
