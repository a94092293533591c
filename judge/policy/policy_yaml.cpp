#include "judge/policy/policy_yaml.hpp"

#include <boost/nowide/utf/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

namespace gputime::yaml {
namespace {

constexpr int max_depth = 16;
constexpr std::string_view too_deep = "nested deeper than the limit of 16 levels";
/// The size of a document with its aliases written out: its text, plus a fixed size for each node.
constexpr std::size_t max_expanded_bytes = std::size_t{8} << 20;
constexpr std::size_t bytes_per_node = 128;

/// Gives the text plain line ends and spaces. Refuses control characters, because yaml-cpp takes
/// some of them for the end of the file.
std::string normalised(std::string_view text) {
  namespace utf = boost::nowide::utf;
  std::string result;
  for (const char* next = text.begin(); next != text.end();) {
    const char* const start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == '\r') {
      result += next != text.end() && *next == '\n' ? "" : "\n";
    } else if (code == U'\u00a0') {
      result += ' ';
    } else if (!utf::is_valid_codepoint(code) || (code < ' ' && code != '\n' && code != '\t')) {
      throw LineError(static_cast<int>(std::ranges::count(result, '\n')) + 1,
                      code < ' ' ? "not text: there is a control character"
                                 : "not UTF-8 text: save the file as UTF-8");
    } else if (code != U'\ufeff' || !result.empty()) {
      result.append(start, next);
    }
  }
  return result;
}

/// Notes where a document starts, and whether it has any content.
struct DocumentScanner : YAML::EventHandler {
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;

  Mark start;
  bool has_content = false;

  // NOLINTBEGIN(readability-named-parameter): only the kind of each event matters.
  void OnDocumentStart(const Mark& mark) override { start = mark; }
  void OnScalar(const Mark&, const std::string&, Anchor, const std::string&) override {
    has_content = true;
  }
  void OnSequenceEnd() override { has_content = true; }
  void OnMapEnd() override { has_content = true; }
  void OnSequenceStart(const Mark&, const std::string&, Anchor,
                       YAML::EmitterStyle::value) override {}
  void OnMapStart(const Mark&, const std::string&, Anchor, YAML::EmitterStyle::value) override {}
  void OnNull(const Mark&, Anchor) override {}
  void OnAlias(const Mark&, Anchor) override {}
  void OnDocumentEnd() override {}
  // NOLINTEND(readability-named-parameter)
};

/// YAML::Load ignores all text after the first document, and YAML::LoadAll never returns from a
/// stray comma. So the documents are counted first.
YAML::Node load_only_document(std::string source) {
  // Without the end marker, yaml-cpp lets an unclosed quote take in the rest of the file.
  source += "\n...\n";
  std::istringstream stream{source};
  YAML::Parser parser{stream};
  DocumentScanner scanner;
  std::optional<int> start;
  for (int previous = -1; parser.HandleNextDocument(scanner); previous = scanner.start.pos) {
    if (scanner.start.pos == previous) {
      throw YAML::ParserException(scanner.start, "unexpected text");
    }
    if (std::exchange(scanner.has_content, false) && std::exchange(start, scanner.start.pos)) {
      throw LineError(scanner.start.line + 1,
                      "a second document starts here, but a policy must be a single document");
    }
  }
  // Blank out any empty documents that come first, and keep the line numbers.
  std::replace_if(
      source.begin(), source.begin() + start.value_or(0),
      [](char letter) { return letter != '\n'; }, ' ');
  return YAML::Load(source);
}

/// Refuses tags and repeated keys, and enforces the limits. The walk follows aliases, so the limits
/// also stop an alias that contains itself or that doubles at each level.
// NOLINTNEXTLINE(misc-no-recursion): at most max_depth levels.
void check_tree(const Element& element, int depth, std::size_t& bytes) {
  const YAML::Node& node = element.node;
  bytes += bytes_per_node + node.Scalar().size();
  if (bytes > max_expanded_bytes) {
    element.fail("too many values, counting those that aliases repeat");
  }
  if (depth > max_depth) {
    element.fail(too_deep);
  }
  // The tags "?" and "!" only mark plain and quoted values.
  if (node.Tag().size() > 1 && node.Tag() != "tag:yaml.org,2002:str") {
    element.fail("a value that starts with ! is a YAML tag: put it in quotes");
  }
  std::set<std::string> keys;
  for (const auto& child : node) {
    if (node.IsMap()) {
      const Element key{child.first};
      check_tree(key, depth + 1, bytes);
      if (!keys.insert(key.text()).second) {
        key.fail(fmt::format("\"{:.80}\" is given twice", key.text()));
      }
    }
    check_tree({node.IsMap() ? child.second : YAML::Node{child}}, depth + 1, bytes);
  }
}

/// Adds the usual remedy to yaml-cpp's message.
std::string with_remedy(const std::string& problem, std::string_view source) {
  if (problem == YAML::ErrorMsg::DOC_IN_SCALAR) {
    return "a quote is never closed";
  }
  if (problem.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) ||
      problem == YAML::ErrorMsg::ALIAS_NOT_FOUND || problem == YAML::ErrorMsg::CHAR_IN_ALIAS) {
    return problem + "; put a pattern that starts with * in quotes";
  }
  if (problem == YAML::ErrorMsg::END_OF_SEQ_FLOW || problem == YAML::ErrorMsg::END_OF_MAP_FLOW) {
    return problem + "; within [ ] or { }, put a name with brackets in quotes";
  }
  if (problem == YAML::ErrorMsg::UNKNOWN_TOKEN && source.find("```") != std::string_view::npos) {
    return "remove the Markdown fence";
  }
  const bool has_tabs = source.find('\t') != std::string_view::npos;
  return has_tabs ? problem + "; indent with spaces, not tabs" : problem;
}

}  // namespace

LineError::LineError(int line, std::string_view cause)
    : InputError(fmt::format("{}: {}", line, cause)) {}

void Element::fail(std::string_view cause) const {
  throw LineError(line, key.empty() ? std::string{cause} : fmt::format("{}: {}", key, cause));
}

void Element::allow(std::initializer_list<std::string_view> keys) const {
  const std::string known = fmt::format("{}", fmt::join(keys.begin(), keys.end(), ", "));
  if (!node.IsMap()) {
    fail("expected keys among " + known);
  }
  for (const auto& entry : node) {
    if (const Element name{entry.first}; std::ranges::count(keys, name.text()) == 0) {
      name.fail(fmt::format("unknown key \"{:.80}\"; the keys here are {}", name.text(), known));
    }
  }
}

std::optional<Element> Element::find(std::string_view name) const {
  for (const auto& entry : node.IsMap() ? node : YAML::Node{}) {
    if (const Element found{entry.first}; found.text() == name) {
      return Element{entry.second, std::string{name}, found.line};
    }
  }
  return std::nullopt;
}

Element Element::at(std::string_view name) const {
  const std::optional<Element> child = find(name);
  if (!child) {
    fail(fmt::format("\"{}\" is missing", name));
  }
  return *child;
}

std::vector<Element> Element::items() const {
  if (node.IsScalar() || node.IsMap()) {
    return {*this};
  }
  std::vector<Element> all;
  for (const YAML::Node& item : node) {
    all.push_back({item, key});
  }
  return all;
}

std::string Element::text() const {
  std::istringstream words{node.Scalar()};
  std::string joined;
  for (std::string word; words >> word;) {
    joined += joined.empty() ? word : ' ' + word;
  }
  if (joined.empty()) {
    fail(node.IsSequence() || node.IsMap() ? "expected a single value" : "has no value");
  }
  return joined;
}

Element parse(std::string_view text) {
  const std::string source = normalised(text);
  const auto line_of = [&](const YAML::Exception& error) {
    // An error at the end marker belongs to the last line of the file.
    const auto last = std::ranges::count(source, '\n') + (source.ends_with('\n') ? 0 : 1);
    return std::clamp(error.mark.line + 1, 1, static_cast<int>(last));
  };
  try {
    Element root{load_only_document(source)};
    std::size_t bytes = 0;
    check_tree(root, 1, bytes);
    return root;
  } catch (const YAML::DeepRecursion& error) {
    throw LineError(line_of(error), too_deep);
  } catch (const YAML::Exception& error) {
    throw LineError(line_of(error), "not valid YAML: " + with_remedy(error.msg, source));
  }
}

}  // namespace gputime::yaml
