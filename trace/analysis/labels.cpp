#include <boost/algorithm/string/predicate.hpp>

#include "trace/analysis/process_builder.hpp"

namespace gputime::trace {
namespace {

/// Two names, such as "fc1" and "fc2", are more often two things than a count.
constexpr std::uint64_t fewest_counter_values = 3;
/// Fewer names that repeat, such as "step 1" to "step 4", may be the stages of one iteration.
constexpr std::uint64_t fewest_step_numbers = 10;
/// Stands for a number in a pattern. A trace's text never has a line break.
constexpr char number_mark = '\n';

struct NumberedName {
  std::string pattern;
  std::vector<std::string> numbers;
};

/// Digits that a letter follows, as in "conv2d", are part of a word.
NumberedName numbers_in(std::string_view name) {
  constexpr std::string_view digits = "0123456789";
  NumberedName split;
  while (!name.empty()) {
    const std::size_t length = std::min(name.find_first_not_of(digits), name.size());
    const bool in_word =
        length < name.size() && std::isalpha(static_cast<unsigned char>(name[length])) != 0;
    const std::string_view piece = name.substr(0, std::max<std::size_t>(length, 1));
    if (length > 0 && !in_word) {
      split.pattern += number_mark;
      split.numbers.emplace_back(piece);
    } else {
      split.pattern += piece;
    }
    name.remove_prefix(piece.size());
  }
  return split;
}

/// The names that differ only in their numbers.
struct NameFamily {
  /// The numbers that all the names share, and "N" for the others.
  std::vector<std::string> numbers;
  std::vector<NameId> names;
  std::set<std::uint64_t> last_numbers;
  std::uint64_t ranges = 0;

  void add(NameId name, const std::vector<std::string>& its_numbers, std::uint64_t its_ranges) {
    if (names.empty()) {
      numbers = its_numbers;
    }
    std::ranges::transform(
        numbers, its_numbers, numbers.begin(),
        [](const auto& shared, const auto& its) { return shared == its ? shared : "N"; });
    names.push_back(name);
    last_numbers.insert(std::strtoull(its_numbers.back().c_str(), nullptr, 10));
    ranges += its_ranges;
  }

  /// A counter's values come once each, or far outnumber their uses, as batches do epochs. The
  /// numbers of a model's layers come back in each step, and only their name tells them from the
  /// steps of short epochs.
  [[nodiscard]] bool counts(std::string_view pattern) const {
    const std::uint64_t uses = ranges / names.size();
    // A sweep over sizes, as in "batch=64", skips numbers.
    const bool in_a_row = *last_numbers.rbegin() - *last_numbers.begin() + 1 == last_numbers.size();
    return names.size() >= (uses == 1 ? fewest_counter_values : 10 * uses) ||
           (last_numbers.size() >= fewest_step_numbers && in_a_row &&
            names_step(pattern.substr(0, pattern.rfind(number_mark))));
  }

  [[nodiscard]] std::string label(std::string_view pattern) const {
    std::string text;
    auto number = numbers.begin();
    for (const char letter : pattern) {
      text += letter == number_mark ? *number++ : std::string{letter};
    }
    return text;
  }
};

}  // namespace

bool names_step(std::string_view label) {
  label = label.substr(0, label.find_last_not_of(" _-:=#N") + 1);
  return std::ranges::any_of(std::array{"step", "iter", "iteration", "batch"},
                             [&](const char* word) { return boost::iends_with(label, word); });
}

void ProcessBuilder::assign_labels() {
  std::vector<std::uint64_t> uses(process.names.size());
  std::vector<bool> is_operator(uses.size());
  for (const Range& range : process.ranges) {
    ++uses[range.name];
    is_operator[range.name] = range.is_operator;
  }
  std::vector<NameId> labels(uses.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::vector<NameId> shaped = labels;
  std::unordered_map<std::string, NameFamily> families;
  for (NameId name = 0; name < uses.size(); ++name) {
    if (uses[name] == 0) {
      continue;
    }
    // emit_nvtx appends counters, shapes and the ids of the inputs to an operator's name.
    const std::string text = process.names[name].substr(0, process.names[name].find(", input_op"));
    const std::size_t counters = std::min(text.find(", seq = "), text.find(", op_id = "));
    if (text.starts_with("ProfilerStep#")) {
      labels[name] = intern(std::string{profiler_step});
    } else if (counters != std::string::npos || is_operator[name]) {
      constexpr std::string_view mark = ", sizes =";
      const std::size_t sizes = text.find(mark);
      const std::string label = text.substr(0, std::min(counters, sizes));
      is_operator[name] = true;
      labels[name] = intern(label);
      shaped[name] = intern(sizes < text.size() ? label + text.substr(sizes + mark.size()) : label);
    } else if (const NumberedName split = numbers_in(text); !split.numbers.empty()) {
      families[split.pattern].add(name, split.numbers, uses[name]);
    }
  }
  for (const auto& [pattern, family] : families) {
    if (family.counts(pattern)) {
      const NameId label = intern(family.label(pattern));
      for (const NameId name : family.names) {
        labels[name] = label;
      }
    }
  }
  for (Range& range : process.ranges) {
    range.label = labels[range.name];
    range.is_operator = is_operator[range.name];
    range.shaped = range.is_operator ? shaped[range.name] : range.label;
  }
}

}  // namespace gputime::trace
