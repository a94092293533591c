#include "harness/system/scratch_folder.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "core/environment.hpp"
#include "core/errors.hpp"

namespace gputime {

ScratchFolder::ScratchFolder(const std::string& prefix, Need need) {
  for (const std::string& parent : {variable_or("TMPDIR", "/tmp"), std::string{"/tmp"}}) {
    std::string name = std::filesystem::absolute(parent) / (prefix + "-XXXXXX");
    const bool created = mkdtemp(name.data()) != nullptr;
    if (!created && need == Need::required) {
      throw InputError(fmt::format("cannot write to {}: {}; set TMPDIR to another folder", parent,
                                   std::strerror(errno)));
    }
    path_ = name;
    if (created) {
      return;
    }
  }
}

ScratchFolder::~ScratchFolder() {
  if (std::error_code ignored; !kept_) {
    std::filesystem::remove_all(path_, ignored);
  }
}

}  // namespace gputime
