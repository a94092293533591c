#pragma once

#include <string>
#include <vector>

#include "suites/catalogue.hpp"

namespace gputime {

/// The names of the faults under which one of the checks must fail.
[[nodiscard]] std::vector<std::string> faults_that_fail(const Selection& checks);

/// The manual's section on what timing rests on, as Markdown.
[[nodiscard]] std::string surface_reference();

}  // namespace gputime
