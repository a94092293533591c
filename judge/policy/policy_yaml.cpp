#include "judge/policy/policy_yaml.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

namespace gputime::yaml {
namespace {

using Kind = Element::Kind;

/// What the values may weigh with every alias written out: bytes of text, plus this for each value.
constexpr std::size_t max_weight = std::size_t{8} << 20;
constexpr std::size_t node_weight = 128;

std::string one_line(const std::string& text) {
  std::istringstream words{text};
  std::string line;
  for (std::string word; words >> word;) {
    line += line.empty() ? word : ' ' + word;
  }
  return line;
}

/// Pairs a map's children, which arrive as key, value, key, value.
void pair_up(Element& map) {
  std::vector<Element> values;
  std::set<std::string> seen;
  for (std::size_t index = 0; index + 1 < map.children.size(); index += 2) {
    const Element& key = map.children[index];
    if (!seen.insert(key.text()).second) {
      key.fail(fmt::format("\"{:.80}\" is given twice", key.value));
    }
    Element& value = values.emplace_back(std::move(map.children[index + 1]));
    value.key = key.value;
    value.line = key.line;
    if (value.kind == Kind::list) {
      std::ranges::for_each(value.children,
                            [&](Element& item) { item.key = key.value.substr(0, 80); });
    }
  }
  map.children = std::move(values);
}

class Builder : public YAML::EventHandler {
 public:
  Element root;

  void OnDocumentStart(const YAML::Mark& mark) override {
    // A stray comma makes the parser start empty documents for ever.
    if (mark.pos == document_start_) {
      throw LineError(mark.line + 1, "not valid YAML: unexpected text");
    }
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    open(Kind::null, mark, "", anchor);
    close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    open(Kind::scalar, mark, tag, anchor);
    spend(value.size(), mark);
    open_.back().node.value = one_line(value);
    close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchored_.find(anchor);
    if (target == anchored_.end()) {
      throw LineError(mark.line + 1, "an alias stands inside its own anchor");
    }
    spend(target->second.weight, mark);
    require_depth(target->second.node.height, mark);
    add(target->second.node);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override {
    pair_up(open_.back().node);
    close();
  }

 private:
  struct Open {
    Element node;
    YAML::anchor_t anchor;
    std::size_t weight_before;
  };
  struct Anchored {
    Element node;
    std::size_t weight;
  };

  void spend(std::size_t weight, const YAML::Mark& mark) {
    weight_ += weight;
    if (weight_ > max_weight) {
      throw LineError(mark.line + 1, "too many values, counting what aliases repeat");
    }
  }

  void require_depth(std::size_t more, const YAML::Mark& mark) const {
    if (open_.size() + more > max_depth) {
      throw LineError(mark.line + 1, fmt::format("nested deeper than the limit of {}", max_depth));
    }
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    // "?" and "!" mark plain and quoted values.
    if (tag.size() > 1 && tag != "tag:yaml.org,2002:str") {
      throw LineError(mark.line + 1, "a value that starts with ! is a YAML tag: put it in quotes");
    }
    require_depth(1, mark);
    open_.push_back({{.kind = kind, .line = mark.line + 1}, anchor, weight_});
    spend(node_weight, mark);
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    if (last.anchor != YAML::NullAnchor) {
      anchored_[last.anchor] = {last.node, weight_ - last.weight_before};
    }
    add(std::move(last.node));
  }

  void add(Element node) {
    if (!open_.empty()) {
      Element& parent = open_.back().node;
      parent.height = std::max(parent.height, node.height + 1);
      parent.children.push_back(std::move(node));
    } else if (root.kind == Kind::null) {
      root = std::move(node);
    } else if (node.kind != Kind::null) {
      node.fail("a second document starts here, and a policy is one");
    }
  }

  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchored_;
  std::size_t weight_ = 0;
  int document_start_ = -1;
};

/// With plain line ends and spaces, and none of the control characters that the parser takes for
/// the end.
std::string normalised(std::string_view text) {
  std::string result;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index] == '\r' ? '\n' : text[index];
    if (static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t') {
      throw LineError(static_cast<int>(std::ranges::count(result, '\n')) + 1,
                      "not text: there is a control character");
    }
    if (text.substr(index, 2) == "\u00a0") {
      result += ' ';
      ++index;
    } else if (text.substr(index, 2) != "\r\n") {
      result += letter;
    }
  }
  return result;
}

std::string hint_for(const std::string& problem, const std::string& source, int line) {
  std::istringstream lines{source};
  std::string text;
  while (line-- > 0 && std::getline(lines, text)) {
  }
  if (text.substr(0, text.find_first_not_of(" \t")).find('\t') != std::string::npos) {
    return "indent with spaces, not tabs";
  }
  if (text.starts_with("```")) {
    return "take out the Markdown fence";
  }
  if (problem == YAML::ErrorMsg::DOC_IN_SCALAR) {
    return "a quote is never closed";
  }
  if (problem.find("anchor") != std::string::npos || problem.find("alias") != std::string::npos) {
    return problem + "; put a pattern that starts with * in quotes";
  }
  if (problem == YAML::ErrorMsg::END_OF_SEQ_FLOW) {
    return problem + "; within [ ], put a name with brackets in quotes";
  }
  return problem;
}

}  // namespace

LineError::LineError(int line, std::string_view cause)
    : InputError(fmt::format("{}: {}", line, cause)) {}

void Element::fail(std::string_view cause) const {
  throw LineError(line, key.empty() ? std::string{cause} : fmt::format("{}: {}", key, cause));
}

void Element::allow(std::initializer_list<std::string_view> keys) const {
  if (kind != Kind::map) {
    fail(fmt::format("expected keys among {}", fmt::join(keys.begin(), keys.end(), ", ")));
  }
  for (const Element& child : children) {
    if (std::ranges::count(keys, child.key) == 0) {
      throw LineError(child.line,
                      fmt::format("unknown key \"{:.80}\"; the keys here are {}", child.key,
                                  fmt::join(keys.begin(), keys.end(), ", ")));
    }
  }
}

const Element* Element::find(std::string_view name) const {
  const auto child = std::ranges::find(children, name, &Element::key);
  return kind != Kind::map || child == children.end() ? nullptr : &*child;
}

const Element& Element::at(std::string_view name) const {
  const Element* child = find(name);
  if (child == nullptr) {
    fail(fmt::format("\"{}\" is missing", name));
  }
  return *child;
}

std::span<const Element> Element::items() const {
  return kind == Kind::list || kind == Kind::null ? std::span{children} : std::span{this, 1};
}

const std::string& Element::text() const {
  if (value.empty()) {
    fail(kind == Kind::list || kind == Kind::map ? "expected a single value" : "has no value");
  }
  return value;
}

Element parse(std::string_view text) {
  const std::string source = normalised(text);
  // Without the end marker, the parser lets an open quote swallow the rest of the file.
  std::istringstream stream{source + "\n...\n"};
  Builder builder;
  try {
    YAML::Parser parser{stream};
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int lines =
        static_cast<int>(std::ranges::count(source, '\n')) + (source.ends_with('\n') ? 0 : 1);
    const int line = std::clamp(error.mark.line + 1, 1, lines);
    throw LineError(line, "not valid YAML: " + hint_for(error.msg, source, line));
  }
  return std::move(builder.root);
}

}  // namespace gputime::yaml
