#include "core/encoding.hpp"

#include <boost/locale/encoding_utf.hpp>

#include "core/errors.hpp"

namespace gputime {

std::string to_utf8(std::string bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  if (!big_endian && !bytes.starts_with("\xFF\xFE")) {
    bytes.erase(0, bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    return bytes;
  }
  if (bytes.size() % 2 != 0) {
    throw InputError("is cut short: it ends in the middle of a UTF-16 character");
  }
  std::u16string units;
  for (std::size_t index = 2; index < bytes.size(); index += 2) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? index : index + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? index + 1 : index]);
    units += static_cast<char16_t>(high * 256 + low);
  }
  try {
    return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError("is not valid UTF-16 text: save the file as UTF-8");
  }
}

}  // namespace gputime
