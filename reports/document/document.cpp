#include "reports/document/document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace gputime {

Tone tone_of(Verdict verdict) {
  if (verdict == Verdict::pass || verdict == Verdict::waived) {
    return Tone::good;
  }
  return verdict == Verdict::fail || verdict == Verdict::error ? Tone::bad : Tone::doubtful;
}

Tone tone_of(ExitCode code) {
  if (code == ExitCode::pass) {
    return Tone::good;
  }
  return code == ExitCode::inconclusive ? Tone::doubtful : Tone::bad;
}

std::string_view headline(ExitCode code) {
  switch (code) {
    case ExitCode::pass:
      return "PASS";
    case ExitCode::violation:
      return "FAIL";
    case ExitCode::bad_input:
      return "BAD INPUT";
    case ExitCode::inconclusive:
      return "INCONCLUSIVE";
    case ExitCode::unfinished:
      break;
  }
  return "INCOMPLETE";
}

Text headline(ExitCode code, const Text& banner) {
  return banner.text.empty() ? Text{std::string{headline(code)}, tone_of(code)} : banner;
}

std::string status_word(ExitCode code) {
  std::string word{headline(code)};
  std::ranges::transform(word, word.begin(), [](unsigned char letter) {
    return letter == ' ' ? '_' : static_cast<char>(std::tolower(letter));
  });
  return word;
}

bool html_only(const Section& section) {
  return std::ranges::all_of(
      section.blocks, [](const Block& block) { return std::holds_alternative<Charts>(block); });
}

Section listed(std::string title, List list) {
  return list.items.empty() ? Section{} : Section{std::move(title), {std::move(list)}};
}

Text and_more(std::size_t count, std::string_view where) {
  return {fmt::format("and {} more{}", count,
                      where.empty() ? "" : fmt::format(", which {} can show", where)),
          Tone::faint};
}

void note_left_out(Section& section, std::size_t count, std::size_t most, std::string_view where) {
  if (count > most) {
    section.blocks.emplace_back(and_more(count - most, where));
  }
}

std::string comma_separated(const std::vector<std::string>& names) {
  return fmt::to_string(fmt::join(names, ", "));
}

std::string first_few(const std::vector<std::string>& names, std::size_t most) {
  return fmt::format("{}{}", fmt::join(leading(names, most), ", "),
                     names.size() > most ? ' ' + and_more(names.size() - most).text : "");
}

}  // namespace gputime
