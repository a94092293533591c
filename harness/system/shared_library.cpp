#include "harness/system/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "core/errors.hpp"

namespace gputime {

SharedLibrary::SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) {
    throw Unsupported(dlerror());
  }
}

std::string SharedLibrary::path() const {
  link_map* entry = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "";
}

void* SharedLibrary::address(const char* symbol, bool required) const {
  void* const found = dlsym(handle_, symbol);
  if (found == nullptr && required) {
    throw Unsupported(path() + " has no " + symbol + ": it is a stub, or too old");
  }
  return found;
}

}  // namespace gputime
