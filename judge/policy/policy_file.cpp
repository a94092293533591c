#include <fmt/format.h>

#include <algorithm>

#include "core/files.hpp"
#include "judge/compare/costs.hpp"
#include "judge/hostlist.hpp"
#include "judge/policy/policy.hpp"
#include "judge/policy/policy_values.hpp"
#include "judge/policy/policy_yaml.hpp"
#include "suites/catalogue.hpp"

namespace gputime {
namespace {

using yaml::Element;

/// Each entry of a list is matched against the whole catalogue, and again for every record.
constexpr std::size_t max_entries = 1000;
constexpr std::size_t longest_pattern = 200;

std::vector<Element> entries(const Element& root, std::string_view key) {
  const auto list = root.find(key);
  if (!list) {
    return {};
  }
  if (list->items().size() > max_entries) {
    list->fail(fmt::format("more than the limit of {} entries", max_entries));
  }
  return list->items();
}

std::string pattern_in(const Element& node) {
  if (node.text().size() > longest_pattern) {
    node.fail(fmt::format("longer than the limit of {} characters", longest_pattern));
  }
  return node.text();
}

std::string version_in(const std::optional<Element>& node) {
  if (!node) {
    return {};
  }
  static_cast<void>(node->parse(parse_version));
  return node->text();
}

std::string model_in(const std::optional<Element>& node) {
  // There is no list of GPU models to check against, so a typo would silently match nothing.
  if (node &&
      std::ranges::any_of(pattern_in(*node), [](unsigned char c) { return c > '~' || c == ','; })) {
    node->fail("expected one model in plain letters, such as H100");
  }
  return node ? node->text() : "";
}

std::vector<std::string> hosts_in(const std::optional<Element>& list) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (const Element& item : list ? list->items() : std::vector<Element>{}) {
    for (const std::string& host : item.parse(parse_hosts)) {
      if (!seen.insert(host).second) {
        item.fail(fmt::format("{} is given twice", host));
      }
      hosts.push_back(host);
    }
    if (seen.size() > max_listed_hosts) {
      item.fail(fmt::format("more than the limit of {} hosts", max_listed_hosts));
    }
  }
  if (list && seen.empty()) {
    list->fail("is empty; leave it out to accept any");
  }
  return hosts;
}

Scope scope_of(const Element& entry) {
  const std::vector<std::string> hosts = hosts_in(entry.find("hosts"));
  Scope scope{.gpu = model_in(entry.find("gpu")), .hosts = {hosts.begin(), hosts.end()}};
  for (const Element& card : entries(entry, "cards")) {
    scope.cards.push_back(card.parse(parse_card));
  }
  if (const auto cards = entry.find("cards"); cards && scope.cards.empty()) {
    cards->fail("is empty; leave it out to accept any");
  }
  const auto driver = entry.find("driver");
  if (!driver || !driver->node.IsMap()) {
    scope.min_driver = scope.max_driver = version_in(driver);
    return scope;
  }
  driver->allow({"min", "max"});
  scope.min_driver = version_in(driver->find("min"));
  scope.max_driver = version_in(driver->find("max"));
  if (driver->node.size() == 0) {
    driver->fail("needs min, max or both");
  }
  if (!scope.min_driver.empty() && !version_within(scope.min_driver, "", scope.max_driver)) {
    driver->fail(fmt::format("no version lies from {} to {}", scope.min_driver, scope.max_driver));
  }
  return scope;
}

Expectations expectations_of(const Element& expect, std::chrono::sys_seconds now) {
  expect.allow(
      {"gpus_per_host", "driver", "libcuda", "model", "level", "version", "hosts", "max_age"});
  Expectations result{.driver = version_in(expect.find("driver")),
                      .libcuda = version_in(expect.find("libcuda")),
                      .model = model_in(expect.find("model")),
                      .version = version_in(expect.find("version")),
                      .hosts = hosts_in(expect.find("hosts"))};
  if (const auto level = expect.find("level")) {
    result.level = value_named(enumerators<Level>, level->text());
    if (!result.level) {
      level->fail("expected quick or full");
    }
  }
  if (const auto count = expect.find("gpus_per_host")) {
    result.gpus_per_host = count->parse(parse_count);
  }
  if (const auto age = expect.find("max_age")) {
    result.max_age = {age->parse(parse_age), age->text(), now};
  }
  return result;
}

Selection checks_in(const Element& pattern) {
  static_cast<void>(pattern_in(pattern));
  return pattern.parse([](const std::string& text) {
    return select_strictly({text}, Level::full, catalogue_for(text));
  });
}

class RuleReader {
 public:
  explicit RuleReader(std::string_view file_name) : file_name_(file_name) {}

  [[nodiscard]] Rule bare(const Element& pattern) const {
    Rule rule{.origin = fmt::format("{}:{}", file_name_, pattern.line), .pattern = pattern.text()};
    rule.is_of_costs = matches(std::string{comparing::own_costs}, rule.pattern);
    for (const comparing::Cost* cost : comparing::select_costs(pattern_in(pattern))) {
      rule.checks.insert(cost->full_id());
      rule.is_of_costs = true;
    }
    for (const Check* check : rule.is_of_costs ? Selection{} : checks_in(pattern)) {
      rule.checks.insert(check->id);
      rule.is_of_audit = check->is_of_audit();
    }
    return rule;
  }

  [[nodiscard]] Waiver waiver(const Element& entry) const {
    entry.allow({"check", "gpu", "driver", "hosts", "cards", "reason", "expires"});
    Waiver result{scoped(entry), entry.at("expires").parse(parse_date)};
    result.rule.reason = entry.at("reason").text();
    return result;
  }

  [[nodiscard]] Tolerance tolerance(const Element& entry) const {
    entry.allow({"check", "gpu", "driver", "hosts", "cards", "reason", "at_most", "at_least"});
    Tolerance result{scoped(entry)};
    if (const auto reason = entry.find("reason")) {
      result.rule.reason = reason->text();
    }
    if (result.rule.is_of_costs) {
      if (const auto other_side = entry.find("at_least")) {
        other_side->fail("a cost takes at_most");
      }
      std::tie(result.bound, result.unit) = entry.at("at_most").parse(parse_rise);
      return result;
    }
    for (const Check* check : checks_in(entry.at("check"))) {
      result.unit = check->figure.unit;
      const bool upper = check->bound.side == Side::at_most;
      const std::string_view key = upper ? "at_most" : "at_least";
      if (const auto other_side = entry.find(upper ? "at_least" : "at_most")) {
        other_side->fail(fmt::format("{} takes {}", check->id, key));
      }
      result.bound = entry.at(key).parse([&](std::string_view text) {
        try {
          return parse_quantity(text, check->figure.unit);
        } catch (const InputError& error) {
          throw InputError(fmt::format("for {}, {}", check->id, error.what()));
        }
      });
    }
    return result;
  }

 private:
  [[nodiscard]] Rule scoped(const Element& entry) const {
    Rule rule = bare(entry.at("check"));
    rule.scope = scope_of(entry);
    return rule;
  }

  std::string_view file_name_;
};

void require_known_format(const Element& root) {
  const auto version = root.find("format_version");
  if (root.node.IsNull()) {
    throw yaml::LineError(1, "the policy is empty");
  }
  if (!version || root.find("measurements")) {
    root.fail(fmt::format("not a gputime policy: a policy starts with \"format_version: {}\"",
                          policy_format_version));
  }
  if (version->parse(parse_count) != policy_format_version) {
    version->fail(fmt::format("is {}, and gputime {} reads version {}", version->text(),
                              tool_version(), policy_format_version));
  }
}

void read_lists(const Element& root, const RuleReader& reader, Policy& policy) {
  for (const Element& pattern : entries(root, "required")) {
    if (policy.required.emplace_back(reader.bare(pattern)).is_of_costs) {
      pattern.fail("names costs, which are all required unless they are optional");
    }
  }
  if (const auto list = root.find("required"); list && policy.required.empty()) {
    list->fail("is empty; leave it out to use the must-pass list");
  }
  for (const Element& pattern : entries(root, "optional")) {
    for (const std::string& id : policy.optional.emplace_back(reader.bare(pattern)).checks) {
      if (policy.insists_on(id)) {
        pattern.fail(fmt::format("{} is also named as required", id));
      }
    }
  }
  const auto listed = [&](const Check& check) { return policy.lists(check); };
  if (std::ranges::none_of(catalogue(), listed) ||
      std::ranges::none_of(audit_catalogue(), listed)) {
    root.at("optional").fail("leaves no check required");
  }
}

}  // namespace

Policy parse_policy(std::string_view text, const std::string& file_name,
                    std::chrono::year_month_day today, std::chrono::seconds time_of_day) {
  try {
    const Element root = yaml::parse(std::string{text});
    require_known_format(root);
    root.allow(
        {"format_version", "expect", "outliers", "required", "optional", "tolerances", "waivers"});
    Policy policy{.today = today};
    if (const auto expect = root.find("expect")) {
      policy.expect = expectations_of(*expect, std::chrono::sys_days{today} + time_of_day);
    }
    if (const auto outliers = root.find("outliers")) {
      policy.expect.fails_outliers = outliers->text() == "fail";
      if (!policy.expect.fails_outliers && outliers->text() != "warn") {
        outliers->fail("expected fail or warn");
      }
    }
    const RuleReader reader{file_name};
    read_lists(root, reader, policy);
    for (const Element& entry : entries(root, "tolerances")) {
      policy.tolerances.push_back(reader.tolerance(entry));
    }
    for (const Element& entry : entries(root, "waivers")) {
      policy.waivers.push_back(reader.waiver(entry));
    }
    return policy;
  } catch (const yaml::LineError& error) {
    throw InputError(fmt::format("{}:{}", file_name, error.what()));
  } catch (const InputError& error) {
    throw FileError(file_name, error.what());
  }
}

Policy load_policy(const std::filesystem::path& path, const std::string& as_of) {
  const auto now = as_of.empty()
                       ? std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now())
                       : parse_moment(as_of);
  const auto today = std::chrono::floor<std::chrono::days>(now);
  Policy policy = path.empty() ? Policy{}
                               : parse_policy(read_file(path, max_policy_bytes), path.string(),
                                              today, now - today);
  policy.as_of = as_of.empty() ? "" : format_moment(now);
  return policy;
}

}  // namespace gputime
