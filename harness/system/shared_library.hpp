#pragma once

#include <string>

namespace gputime {

/// A library loaded at run time, so that its absence is a message and not a loader error. It is
/// never unloaded: the NVIDIA libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Throws Unsupported with the loader's reason.
  explicit SharedLibrary(const std::string& name);

  /// Null if the library lacks it.
  template <typename Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address(symbol, false));
  }
  /// Throws Unsupported if the library lacks it.
  template <typename Function>
  [[nodiscard]] Function* require(const char* symbol) const {
    return reinterpret_cast<Function*>(address(symbol, true));
  }

  [[nodiscard]] std::string path() const;

 private:
  [[nodiscard]] void* address(const char* symbol, bool required) const;

  void* handle_;
};

}  // namespace gputime
