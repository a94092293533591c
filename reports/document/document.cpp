#include "reports/document/document.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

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

bool html_only(const Block& block) {
  return std::holds_alternative<Charts>(block) || std::holds_alternative<Html>(block);
}

bool html_only(const Section& section) {
  return std::ranges::all_of(section.blocks, [](const Block& block) { return html_only(block); });
}

Section listed(std::string title, List list) {
  return list.items.empty() ? Section{} : Section{std::move(title), {std::move(list)}};
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_few(const std::vector<std::string>& names, std::size_t most) {
  const auto shown = std::span{names}.first(std::min(most, names.size()));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

}  // namespace gputime
