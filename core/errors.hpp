#pragma once

#include <stdexcept>
#include <string>

namespace gputime {

/// A bad argument or input file: the user can fix it. The command exits with `bad_input`.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something that an experiment requires is absent.
class Unsupported : public std::runtime_error {
 public:
  /// `excused` is for a requirement that a conforming machine may lack.
  enum class Requirement : unsigned char { required, excused };

  explicit Unsupported(const std::string& what, Requirement requirement = Requirement::required)
      : std::runtime_error(what), requirement_(requirement) {}
  [[nodiscard]] bool excused() const { return requirement_ == Requirement::excused; }

 private:
  Requirement requirement_;
};

}  // namespace gputime
