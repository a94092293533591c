#pragma once

#include "core/record.hpp"
#include "gputime/gputime.hpp"

/// Runs a call's stages on the GPU, from valid options to a record.
namespace gputime::own {

/// A record of the current device, as yet without measurements. If there is no GPU, it throws an
/// error that names `function`.
[[nodiscard]] Record open_record(std::string_view function);

// Both throw WorkFailed for what the work throws.
[[nodiscard]] Record record_work(const Work& work, const Options& options);
[[nodiscard]] Record record_ranking(const std::vector<Candidate>& candidates,
                                    const Options& options);

}  // namespace gputime::own
