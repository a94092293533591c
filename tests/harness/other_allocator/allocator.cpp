// A synthetic allocator to preload, as jemalloc often is. Its `free` aborts on memory that came
// from any other allocator.

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace {

constexpr std::size_t arena_bytes = std::size_t{1} << 32U;
/// Each block comes after its size.
constexpr std::size_t header_bytes = 16;

char* arena() {
  static auto* const start =
      static_cast<char*>(mmap(nullptr, arena_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  return start;
}

/// Memory is never used twice, so it is zero.
void* allocate(std::size_t size, std::size_t alignment = header_bytes) {
  static std::atomic<std::size_t> used = 0;
  std::size_t room = size + alignment;
  void* block = arena() + used.fetch_add(header_bytes + room) + header_bytes;
  std::align(alignment, size, block, room);
  std::memcpy(static_cast<char*>(block) - header_bytes, &size, sizeof size);
  return block;
}

/// Such libraries find the functions that they wrap in this way, and must not find their own.
[[gnu::constructor]] void find_next_malloc() {
  Dl_info own{};
  Dl_info next{};
  if (dladdr(reinterpret_cast<void*>(&arena), &own) == 0 ||
      dladdr(dlsym(RTLD_NEXT, "malloc"), &next) == 0 || own.dli_fbase == next.dli_fbase) {
    std::abort();
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {

void* malloc(std::size_t size) noexcept { return allocate(size); }
void* calloc(std::size_t count, std::size_t size) noexcept { return allocate(count * size); }

void* realloc(void* memory, std::size_t size) noexcept {
  void* const moved = allocate(size);
  if (memory != nullptr) {
    std::size_t old_size = 0;
    std::memcpy(&old_size, static_cast<char*>(memory) - header_bytes, sizeof old_size);
    std::memcpy(moved, memory, std::min(size, old_size));
  }
  return moved;
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = allocate(size, alignment);
  return 0;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate(size, alignment);
}

void free(void* memory) noexcept {
  if (memory != nullptr && (memory < arena() || memory >= arena() + arena_bytes)) {
    std::abort();
  }
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
