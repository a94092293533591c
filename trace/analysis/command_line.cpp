#include <iomanip>
#include <sstream>

#include "reports/document/escape.hpp"
#include "trace/analysis/reader.hpp"

namespace gputime::trace {
namespace {

using CommandWords = std::vector<std::string>;

std::string quoted_line(const CommandWords& words) {
  std::string line;
  for (const std::string& word : words) {
    const bool plain = !word.empty() && word.find_first_of(" \t\n") == std::string::npos;
    line += (line.empty() ? "" : " ") + (plain ? word : '\'' + word + '\'');
  }
  return line;
}

/// `is_script(word, follows)` decides about a word that has a script's suffix.
std::string names_in(const CommandWords& words, const auto& is_script) {
  const bool runs_module =
      words.size() > 2 && words[1] == "-m" &&
      std::filesystem::path{words[0]}.filename().string().starts_with("python");
  const auto rest = words.begin() + (runs_module ? 3 : 1);
  CommandWords kept{words.begin(), rest};
  const auto script = std::find_if(rest, words.end(), [&](const std::string& word) {
    constexpr std::array suffixes{".py", ".jl", ".sh"};
    return std::ranges::count(suffixes, std::filesystem::path{word}.extension().string()) > 0 &&
           is_script(word, &word == &*rest);
  });
  if (script != words.end()) {
    kept.push_back(*script);
  }
  return quoted_line(kept) + (kept.size() < words.size() ? " ..." : "");
}

}  // namespace

std::string command_line(const CommandWords& words, bool whole) {
  const auto exists = [](const std::string& word, bool /*follows*/) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(word, ignored);
  };
  return printable(whole ? quoted_line(words) : names_in(words, exists));
}

std::string without_arguments(const std::string& line) {
  CommandWords words;
  std::istringstream text{line};
  for (std::string word; text >> std::quoted(word, '\'', '\0');) {
    words.push_back(word);
  }
  // An option, an assignment or a URL is no script.
  const auto is_plain = [](const std::string& word, bool follows) {
    return follows && !word.starts_with('-') && word.find_first_of("=:") == std::string::npos;
  };
  return words.empty() ? line : names_in(words, is_plain);
}

}  // namespace gputime::trace
