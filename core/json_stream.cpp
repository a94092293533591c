#include "core/json_stream.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/errors.hpp"

namespace gputime {
namespace {

/// Hands the parser the stream in mended blocks, and its results to `JsonEvents`.
class JsonStream final : public std::streambuf {
 public:
  JsonStream(std::istream& stream, std::size_t max_bytes, JsonEvents& events)
      : stream_(&stream), max_bytes_(max_bytes), events_(&events) {}

  // The parser's SAX interface.
  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return true; }
  bool number_integer(std::int64_t value) { return number(value); }
  bool number_unsigned(std::uint64_t value) { return number(value); }
  bool number_float(double value, const std::string& digits) {
    // From here on, a double no longer holds three decimals.
    constexpr double inexact = 0x1p43;
    return number(std::abs(value) < inexact ? value : std::strtold(digits.c_str(), nullptr));
  }
  bool string(const std::string& value) {
    events_->text(depth_, value);
    return true;
  }
  bool key(const std::string& name) {
    events_->key(depth_, name);
    bytes_at_key_ = bytes_;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return nest(depth_++, true); }
  bool start_array(std::size_t /*size*/) { return nest(depth_++, true); }
  bool end_object() { return nest(--depth_, false); }
  bool end_array() { return nest(--depth_, false); }
  [[nodiscard]] bool parse_error(std::size_t position, const std::string& /*token*/,
                                 const std::exception& /*error*/) const {
    if (block_.empty()) {
      throw InputError("is cut short: its JSON does not end");
    }
    const auto* const end = std::max(gptr() - 1, eback());
    const auto* const start = end - std::min<std::ptrdiff_t>(end - eback(), 60);
    throw InputError(
        fmt::format("is not valid JSON at byte {}, after `{}`", position, std::string(start, end)));
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{1} << 16U;
  /// The parser holds a whole string, and all the space before it.
  static constexpr std::size_t max_value_bytes = std::size_t{64} << 20U;

  bool number(long double value) {
    events_->number(depth_, value);
    return true;
  }
  bool nest(std::size_t depth, bool begins) {
    events_->nest(depth, begins);
    return true;
  }

  int_type underflow() override {
    block_.resize(block_bytes);
    block_.resize(stream_->read(block_.data(), block_bytes).gcount());
    // A character's bytes must stay in one block.
    for (int more = 0; more < 3 && (stream_->peek() >> 6) == 2; ++more) {
      block_ += static_cast<char>(stream_->get());
    }
    bytes_ += block_.size();
    if (stream_->bad()) {
      throw InputError("cannot be read to its end");
    }
    if (bytes_ > max_bytes_) {
      throw InputError(fmt::format("is larger than the limit of {} MiB", max_bytes_ >> 20U));
    }
    if (bytes_ - bytes_at_key_ > max_value_bytes) {
      throw InputError(fmt::format("has a value of over {} MiB", max_value_bytes >> 20U));
    }
    unsigned all_bits = 0;
    for (char& letter : block_) {
      all_bits |= static_cast<unsigned char>(letter);
      letter = static_cast<char>(std::max<unsigned char>(letter, ' '));
    }
    if (all_bits >= 0x80) {
      replace_invalid_bytes();
    }
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_.front());
  }

  void replace_invalid_bytes() {
    namespace utf = boost::nowide::utf;
    for (auto start = block_.begin(), next = start; start != block_.end(); start = next) {
      if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, block_.end()))) {
        // The decoder may have taken the quote that ends the string, so go on at the second byte.
        *start = '?';
        next = start + 1;
      }
    }
  }

  std::istream* stream_;
  std::size_t max_bytes_;
  JsonEvents* events_;
  std::string block_;
  std::size_t bytes_ = 0;
  std::size_t bytes_at_key_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

void stream_json(std::istream& stream, std::size_t max_bytes, JsonEvents& events) {
  JsonStream json(stream, max_bytes, events);
  std::istream mended(&json);
  nlohmann::json::sax_parse(mended, &json);
}

}  // namespace gputime
