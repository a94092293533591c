#include <boost/algorithm/string/erase.hpp>
#include <fmt/ranges.h>

#include <cctype>

#include "trace/analysis/profile.hpp"

namespace gputime::trace {
namespace {

/// With a name of this length, a table row still fits a wide terminal.
constexpr std::size_t preferred_length = 64;

std::string_view without_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t index = name.size(); name.ends_with(')') && index-- > 1;) {
    depth += static_cast<int>(name[index] == ')') - static_cast<int>(name[index] == '(');
    if (depth == 0) {
      return name.substr(0, index);
    }
  }
  return name;
}

bool is_in_identifier(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// True for words such as FillFunctor and mse_kernel, and false for float, array or 128ul.
bool is_distinctive(std::string_view word) {
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word.front())) == 0 &&
         std::ranges::any_of(word, [](char letter) {
           return letter == '_' || std::isupper(static_cast<unsigned char>(letter)) != 0;
         });
}

/// Reduces the template arguments to their first few distinctive words. A framework runs most
/// operations through one generic kernel, and only these words say which operation it is.
std::string with_distinctive_arguments(std::string_view name) {
  constexpr std::size_t most_words = 3;
  std::string result;
  std::vector<std::string> words;
  std::string word;
  int angles = 0;
  int parentheses = 0;
  for (const char letter : name) {
    if (angles == 0) {
      result += letter;
    } else if (is_in_identifier(letter)) {
      word += letter;
      continue;
    }
    if (parentheses == 0 && words.size() < most_words && is_distinctive(word) &&
        std::ranges::count(words, word) == 0) {
      words.push_back(word);
    }
    word.clear();
    parentheses += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
    const bool closes = letter == '>' && angles > 0;
    angles += static_cast<int>(letter == '<') - static_cast<int>(closes);
    if (closes && angles == 0) {
      words.emplace_back("...");
      result += fmt::format("{}>", fmt::join(words, ", "));
      words.clear();
    }
  }
  return result;
}

/// Also removes the namespaces within template arguments.
std::string without_namespaces(std::string_view name) {
  std::string result;
  std::size_t identifier = 0;
  for (std::size_t index = 0; index < name.size(); ++index) {
    if (name.substr(index).starts_with("::") && identifier < result.size()) {
      result.resize(identifier);
      ++index;
      continue;
    }
    result += name[index];
    if (!is_in_identifier(name[index])) {
      identifier = result.size();
    }
  }
  return result;
}

/// The distinct words of a name, in their order.
std::vector<std::string_view> words_of(std::string_view name) {
  std::vector<std::string_view> words;
  for (std::set<std::string_view> seen{""}; !name.empty();) {
    const std::string_view word{name.begin(), std::ranges::find_if_not(name, is_in_identifier)};
    if (seen.insert(word).second) {
      words.push_back(word);
    }
    name.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return words;
}

/// Gives each of the kernels the word of its whole name that the fewest of the others have. A
/// kernel gets no word if the others have all of its words.
void add_rarest_words(const Process& process, const std::vector<NameId>& kernels,
                      std::vector<std::string>& names) {
  std::map<std::string_view, std::size_t> owners;
  for (const NameId kernel : kernels) {
    for (const std::string_view word : words_of(process.names[kernel])) {
      ++owners[word];
    }
  }
  for (const NameId kernel : kernels) {
    const auto words = words_of(process.names[kernel]);
    const auto rarest = std::ranges::min_element(words, {}, [&](std::string_view word) {
      return std::pair{owners[word], !is_distinctive(word)};
    });
    if (rarest != words.end() && owners[*rarest] < kernels.size()) {
      names[kernel] += fmt::format(" [{}]", *rarest);
    }
  }
}

/// The groups of kernels that share a name.
std::vector<std::vector<NameId>> look_alikes(const std::set<NameId>& kernels,
                                             const std::vector<std::string>& names) {
  std::map<std::string_view, std::vector<NameId>> by_name;
  for (const NameId kernel : kernels) {
    by_name[names[kernel]].push_back(kernel);
  }
  std::erase_if(by_name, [](const auto& each) { return each.second.size() == 1; });
  return mapped(by_name, mapped_value);
}

}  // namespace

std::string shorten(std::string_view demangled) {
  demangled.remove_prefix(demangled.starts_with("void ") ? std::size("void") : 0);
  std::string name =
      boost::erase_all_copy(std::string{without_parameters(demangled)}, "(anonymous namespace)::");
  if (name.size() > preferred_length) {
    name = without_namespaces(name);
  }
  if (name.size() > preferred_length) {
    name = with_distinctive_arguments(name);
  }
  return name;
}

std::vector<std::string> short_names(const Process& process) {
  constexpr int most_words = 3;
  std::set<NameId> kernels;
  for (const GpuWork& work : process.work) {
    if (work.is_kernel) {
      kernels.insert(work.name);
    }
  }
  std::vector<std::string> names = process.names;
  for (const NameId kernel : kernels) {
    names[kernel] = shorten(names[kernel]);
  }
  for (int word = 0; word < most_words; ++word) {
    for (const auto& group : look_alikes(kernels, names)) {
      add_rarest_words(process, group, names);
    }
  }
  for (const auto& group : look_alikes(kernels, names)) {
    for (std::size_t index = 0; index < group.size(); ++index) {
      names[group[index]] += fmt::format(" #{}", index + 1);
    }
  }
  return names;
}

}  // namespace gputime::trace
