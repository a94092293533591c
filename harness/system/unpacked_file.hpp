#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <istream>

namespace gputime {

/// Lets `read` read a file or a pipe once. A file that gzip packed is unpacked on the way, by the
/// `gzip` program, which so runs on another core than the reader. Throws FileError: for any
/// InputError of `read`, for a file of over `max_bytes`, and for one that gzip finds damaged.
void read_unpacked(const std::filesystem::path& path, std::size_t max_bytes,
                   const std::function<void(std::istream&)>& read);

}  // namespace gputime
