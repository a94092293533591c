#include <cstdint>

#include "core/files.hpp"
#include "judge/run/judge.hpp"
#include "tests/fuzz/render.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gputime;
  static const Record record =
      load_record(GPUTIME_SOURCE_DIR "/tests/formats/record-1.gputime.json");
  Policy policy;
  try {
    policy = parse_policy({reinterpret_cast<const char*>(data), size}, "input",
                          std::chrono::year{2027} / 1 / 1);
  } catch (const InputError&) {
    return 0;
  }
  fuzz::render(judge(record, policy), policy.expect, size);
  return 0;
}
