#include "judge/policy/policy_yaml.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

namespace gputime::yaml {
namespace {

/// yaml-cpp takes some control characters for the end of the file.
void require_text(const std::string& source) {
  std::istringstream lines{source};
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (std::ranges::any_of(line, [](unsigned char byte) { return byte < ' ' && byte != '\t'; })) {
      throw LineError(number, "not text: there is a control character");
    }
    if (boost::locale::conv::utf_to_utf<char>(line) != line) {
      throw LineError(number, "not UTF-8 text: save the file as UTF-8");
    }
  }
}

/// YAML::LoadAll never returns from a stray comma, where it finds one empty document after another.
struct StallDetector : YAML::EventHandler {
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;

  int previous_start = -1;

  void OnDocumentStart(const Mark& start) override {
    if (std::exchange(previous_start, start.pos) == start.pos) {
      throw YAML::ParserException(start, "unexpected text");
    }
  }
  // NOLINTBEGIN(readability-named-parameter): the other events do not matter.
  void OnScalar(const Mark&, const std::string&, Anchor, const std::string&) override {}
  void OnSequenceEnd() override {}
  void OnMapEnd() override {}
  void OnSequenceStart(const Mark&, const std::string&, Anchor,
                       YAML::EmitterStyle::value) override {}
  void OnMapStart(const Mark&, const std::string&, Anchor, YAML::EmitterStyle::value) override {}
  void OnNull(const Mark&, Anchor) override {}
  void OnAlias(const Mark&, Anchor) override {}
  void OnDocumentEnd() override {}
  // NOLINTEND(readability-named-parameter)
};

/// YAML::Load would ignore all text after the first document.
YAML::Node load_only_document(const std::string& source) {
  std::istringstream stream{source};
  StallDetector detector;
  for (YAML::Parser parser{stream}; parser.HandleNextDocument(detector);) {
  }
  std::vector<YAML::Node> documents;
  std::ranges::copy_if(YAML::LoadAll(source), std::back_inserter(documents),
                       [](const YAML::Node& each) { return !each.IsNull(); });
  if (documents.size() > 1) {
    Element{documents[1]}.fail("a second document starts here, but a policy is a single document");
  }
  return documents.empty() ? YAML::Node{} : documents.front();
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
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const Element name{entry.first};
    if (!seen.insert(name.text()).second) {
      name.fail(fmt::format("\"{}\" is given twice", name.text()));
    }
    if (std::ranges::count(keys, name.text()) == 0) {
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
  // The tags "?" and "!" only mark plain and quoted values.
  if (node.Tag().size() > 1 && node.Tag() != "tag:yaml.org,2002:str") {
    fail("a value that starts with ! is a YAML tag: put it in quotes");
  }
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

Element parse(std::string text) {
  // yaml-cpp knows neither a lone CR as a line's end, nor the no-break space of a pasted example.
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  boost::replace_all(text, "\u00a0", " ");
  require_text(text);
  try {
    // Without the end marker, yaml-cpp lets an unclosed quote take in the rest of the file.
    return {load_only_document(text + "\n...\n")};
  } catch (const YAML::Exception& error) {
    const auto last = std::ranges::count(text, '\n') + (text.ends_with('\n') ? 0 : 1);
    throw LineError(std::clamp(error.mark.line + 1, 1, static_cast<int>(last)),
                    "not valid YAML: " + with_remedy(error.msg, text));
  }
}

}  // namespace gputime::yaml
