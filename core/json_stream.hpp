#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <string_view>

namespace gputime {

/// Receives a JSON text piece by piece. `depth` counts the objects and arrays around a piece.
class JsonEvents {
 public:
  virtual ~JsonEvents() = default;

  virtual void key(std::size_t depth, std::string_view name) = 0;
  virtual void text(std::size_t depth, const std::string& value) = 0;
  /// A long double holds the 19 digits of a time stamp in nanoseconds.
  virtual void number(std::size_t depth, long double value) = 0;
  /// An object or an array begins or ends.
  virtual void nest(std::size_t depth, bool begins) = 0;
};

/// Reads JSON that is too large to hold. Control characters in a string become spaces, and bytes
/// that are not UTF-8 become `?`, because profilers write both into names. Throws InputError for
/// text that is cut short, is not JSON, or has over `max_bytes`.
void stream_json(std::istream& stream, std::size_t max_bytes, JsonEvents& events);

}  // namespace gputime
