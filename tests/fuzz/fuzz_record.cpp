#include <cstdint>

#include "judge/run/judge.hpp"
#include "record/errors.hpp"
#include "record/own_kernel.hpp"
#include "record/record_json.hpp"
#include "tests/fuzz/render.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace gputime;
  Judgement judgement;
  Timings timings;
  try {
    Record record = parse_record({reinterpret_cast<const char*>(data), size});
    if (own::is_own_kernel(record)) {
      timings = own::timings_of(std::move(record));
    } else {
      judgement = judge(std::move(record));
    }
  } catch (const InputError&) {
    return 0;
  }
  const Record& record = timings.record ? *timings.record : judgement.record;
  if (parse_record(serialise(record)) != record) {
    std::abort();
  }
  if (timings.record) {
    fuzz::render(timings, size);
  } else {
    fuzz::render(judgement, {}, size);
  }
  return 0;
}
