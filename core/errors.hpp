#pragma once

#include <stdexcept>

namespace gputime {

/// A bad argument or input file: the user can fix it. The command exits with `bad_input`.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something that an experiment requires is absent.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The same for a requirement that a conforming machine may lack.
struct Excused : Unsupported {
  using Unsupported::Unsupported;
};

}  // namespace gputime
