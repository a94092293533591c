#include "trace/analysis/order.hpp"

#include <boost/sort/spinsort/spinsort.hpp>

namespace gputime::trace {

void sort_keys(std::vector<SortKey>& keys) { boost::sort::spinsort(keys.begin(), keys.end()); }

}  // namespace gputime::trace
