#include "trace/analysis/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <map>

namespace gputime::trace {
namespace {

/// With a name of this length, a table row still fits a wide terminal.
constexpr std::size_t preferred_length = 64;

bool is_version(std::string_view suffix) {
  return suffix.size() > 1 && suffix.front() == 'v' &&
         suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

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

std::string without(std::string_view text, std::string_view part) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(part)) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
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

}  // namespace

std::string_view function_name(std::string_view cupti_name) {
  for (std::size_t at = 0; (at = cupti_name.rfind('_')) != std::string_view::npos && at > 0;) {
    const std::string_view suffix = cupti_name.substr(at + 1);
    if (suffix != "ptsz" && suffix != "ptds" && !is_version(suffix)) {
      break;
    }
    cupti_name = cupti_name.substr(0, at);
  }
  return cupti_name;
}

std::string shorten(std::string_view demangled) {
  if (demangled.starts_with("void ")) {
    demangled.remove_prefix(std::string_view{"void "}.size());
  }
  std::string name = without(without_parameters(demangled), "(anonymous namespace)::");
  if (name.size() > preferred_length) {
    name = without_namespaces(name);
  }
  if (name.size() > preferred_length) {
    name = with_distinctive_arguments(name);
  }
  // Libraries put tuning parameters at the end of a kernel's name, so keep both ends.
  if (constexpr std::size_t half = 48; name.size() > 2 * half + 3) {
    name = fmt::format("{}...{}", name.substr(0, half), name.substr(name.size() - half));
  }
  return name;
}

std::vector<std::string> short_names(const Process& process) {
  std::vector<bool> is_kernel(process.names.size());
  for (const GpuWork& work : process.work) {
    is_kernel[work.name] = is_kernel[work.name] || work.is_kernel;
  }
  std::vector<std::string> names = process.names;
  std::map<std::string, std::vector<NameId>> alike;
  for (NameId name = 0; name < names.size(); ++name) {
    if (is_kernel[name]) {
      alike[shorten(names[name])].push_back(name);
    }
  }
  for (const auto& [text, owners] : alike) {
    for (std::size_t index = 0; index < owners.size(); ++index) {
      names[owners[index]] = owners.size() == 1 ? text : fmt::format("{} #{}", text, index + 1);
    }
  }
  return names;
}

CallRole role_of(std::string_view function) {
  // Apart from the prefix, most functions have the same name in the runtime API and the driver API.
  for (const std::string_view prefix : {"__cuda", "cuda", "cu"}) {
    if (function.starts_with(prefix)) {
      function.remove_prefix(prefix.size());
      break;
    }
  }
  constexpr auto beginnings = std::to_array<Named<CallRole>>({
      {CallRole::start_up, "Init"},
      {CallRole::start_up, "SetDevice"},
      {CallRole::start_up, "CtxCreate"},
      {CallRole::start_up, "DevicePrimaryCtxRetain"},
      {CallRole::kernel_launch, "LaunchKernel"},
      {CallRole::kernel_launch, "LaunchCooperativeKernel"},
      {CallRole::graph_launch, "GraphLaunch"},
      {CallRole::loading, "LibraryLoad"},
      {CallRole::loading, "LibraryGet"},
      {CallRole::loading, "ModuleLoad"},
      {CallRole::loading, "ModuleGetFunction"},
      {CallRole::loading, "GetKernel"},
      {CallRole::loading, "KernelGet"},
      {CallRole::copy, "Memcpy"},
      {CallRole::release, "Free"},
      {CallRole::release, "MemFree"},
      {CallRole::release, "DeviceReset"},
      {CallRole::release, "CtxDestroy"},
      {CallRole::create_stream, "StreamCreate"},
      {CallRole::create_event, "EventCreate"},
      {CallRole::destroy_stream, "StreamDestroy"},
      {CallRole::destroy_event, "EventDestroy"},
      {CallRole::begin_capture, "StreamBeginCapture"},
      {CallRole::end_capture, "StreamEndCapture"},
  });
  const auto* const known = std::ranges::find_if(
      beginnings, [&](const Named<CallRole>& row) { return function.starts_with(row.name); });
  if (known != beginnings.end()) {
    return known->value;
  }
  return function.ends_with("Synchronize") ? CallRole::synchronize : CallRole::other;
}

}  // namespace gputime::trace
