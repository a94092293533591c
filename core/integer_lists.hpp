#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gputime {

/// Reads the long lists of whole numbers in JSON text before the JSON library sees them. They are
/// most of a record, and the library takes five times as long for them.
class IntegerLists {
 public:
  explicit IntegerLists(const std::string& json);

  /// The text with a list of one marker in place of each such list. A list with a flaw stays, for
  /// the library to refuse.
  [[nodiscard]] const std::string& rest() const { return rest_; }

  /// If the list is a marker, gives it the numbers that it stands for.
  void restore(std::vector<std::int64_t>& list);

 private:
  std::string rest_;
  std::vector<std::vector<std::int64_t>> lists_;
};

}  // namespace gputime
