#include "judge/fleet/fleet_builder.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "judge/timers/rating.hpp"
#include "reports/common/phrases.hpp"

namespace gputime {
namespace {

/// A time-out is one cause, whichever experiments it kept from running. So is a disturbance,
/// whatever share of the time it took on each host.
std::string gist_of(std::string_view cause) {
  const std::size_t id_end = cause.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_/");
  if (id_end != std::string_view::npos && cause.substr(id_end).starts_with(": ")) {
    cause.remove_prefix(id_end + 2);
  }
  std::string gist;
  for (const char letter : cause) {
    if (letter == '%' && !gist.empty() &&
        std::isdigit(static_cast<unsigned char>(gist.back())) != 0) {
      gist.erase(gist.find_last_not_of("0123456789.") + 1);
      gist += 'N';
    }
    gist += letter;
  }
  return gist;
}

/// Less is graver.
auto gravity(const Outcome& outcome) {
  const bool counts = outcome.exit_code() != ExitCode::pass;
  return std::tuple{!counts, outcome.verdict, !outcome.required};
}

void keep_tighter(const Example*& kept, const Example* other) {
  if (kept == nullptr || leeway(other->outcome) < leeway(kept->outcome)) {
    kept = other;
  }
}

void add_once(std::vector<const Member*>& members, const Member& member) {
  if (members.empty() || members.back() != &member) {
    members.push_back(&member);
  }
}

void add_to(CheckSummary& check, const Example* example) {
  const auto rank = [](const Example* each) {
    return std::pair{gravity(each->outcome), leeway(each->outcome)};
  };
  if (check.gravest == nullptr || rank(example) < rank(check.gravest)) {
    check.gravest = example;
  }
  if (example->outcome.figure) {
    keep_tighter(check.tightest, example);
  }
}

void add_to(Cause& cause, const Example* example) {
  keep_tighter(cause.tightest, example);
  cause.checks.push_back(example->outcome.id);
}

}  // namespace

const std::string* FleetBuilder::intern(const std::string& text) {
  return &*storage_->words.insert(text).first;
}

FleetBuilder::Kind FleetBuilder::kind_of(const Result& result) {
  const std::string*& gist = gists_[result.cause];
  if (gist == nullptr) {
    gist = intern(gist_of(*result.cause));
  }
  return {result.id, result.verdict, result.required, gist};
}

void FleetBuilder::keep(const Outcome& outcome, std::size_t index, Member& member) {
  Result& result =
      member.results.emplace_back(Result{intern(outcome.id), intern(outcome.cause), outcome.verdict,
                                         outcome.exit_code(), outcome.required});
  if (const auto& figure = outcome.figure) {
    result.measured = true;
    result.unit = figure->unit;
    result.side = figure->side;
    result.estimate = figure->estimate;
    result.bound = figure->bound;
    result.headroom = figure->headroom().value_or(NAN);
  }
  const auto [entry, is_new] = candidates_.try_emplace(kind_of(result));
  Candidate& kept = entry->second;
  if (is_new || std::pair{leeway(outcome), index} < std::pair{leeway(kept.outcome), kept.index}) {
    kept = {outcome, index};
  }
}

void FleetBuilder::add(std::size_t index, std::string path, Judgement judgement) {
  auto whole = std::make_shared<Judgement>(std::move(judgement));
  Entry entry{
      {.path = std::move(path), .code = whole->exit_code(), .disturbances = whole->disturbances}};
  Member& member = entry.member;
  std::vector<Measurement> measurements = std::exchange(whole->record.measurements, {});
  member.record = whole->record;
  whole->record.measurements = std::move(measurements);

  const Evidence evidence(whole->record);
  for (const Vital& vital : vitals()) {
    member.vitals.push_back(vital.measure(evidence));
  }
  for (std::size_t method = 0; method < methods.size(); ++method) {
    member.excess.at(method) = excess_of(evidence, methods.at(method).value);
  }
  member.results.reserve(whole->outcomes.size());

  const std::scoped_lock lock(mutex_);
  for (const Outcome& outcome : whole->outcomes) {
    keep(outcome, index, member);
  }
  for (const std::string& sentence : whole->overrides) {
    entry.overrides.push_back(intern(sentence));
  }
  for (const std::string& sentence : whole->warnings) {
    entry.warnings.push_back(intern(sentence));
  }
  member.whole = entries_.size() < most_whole ? whole : nullptr;
  entries_.emplace(index, std::move(entry));
}

void FleetBuilder::summarise(Fleet& fleet, const std::map<Kind, const Example*>& examples) {
  std::unordered_map<const std::string*, std::size_t> check_places;
  std::map<std::tuple<Verdict, bool, const std::string*>, std::size_t> cause_places;
  std::unordered_set<const Example*> seen;
  for (const Member& member : fleet.members) {
    for (const Result& result : member.results) {
      const Kind kind = kind_of(result);
      const Example* const example = examples.at(kind);
      const bool first_of_kind = seen.insert(example).second;
      const auto [place, new_check] = check_places.try_emplace(result.id, fleet.checks.size());
      CheckSummary& check = new_check ? fleet.checks.emplace_back() : fleet.checks[place->second];
      ++check.tally[result.verdict];
      if (first_of_kind) {
        add_to(check, example);
      }
      if (result.verdict == Verdict::pass) {
        continue;
      }
      check.troubled.push_back(&member);
      const std::string* const gist = std::get<3>(kind);
      const auto [slot, new_cause] =
          cause_places.try_emplace({result.verdict, result.required, gist}, fleet.causes.size());
      Cause& cause =
          new_cause ? fleet.causes.emplace_back(Cause{*result.cause}) : fleet.causes[slot->second];
      if (cause.text != *result.cause) {
        cause.text = *gist;
      }
      add_once(cause.members, member);
      if (first_of_kind) {
        add_to(cause, example);
      }
    }
  }
  std::ranges::sort(fleet.causes, {}, [](const Cause& cause) {
    return std::tuple{gravity(cause.tightest->outcome), -std::ssize(cause.members),
                      -std::ssize(cause.checks), std::string_view{cause.text}};
  });
}

Fleet FleetBuilder::finish(std::vector<BadInput> bad_inputs, const Expectations& expect,
                           Extent extent) && {
  Fleet fleet{.bad_inputs = std::move(bad_inputs)};
  fleet.members.reserve(entries_.size());
  std::map<std::size_t, const Member*> by_index;
  for (auto& [index, entry] : entries_) {
    Member& member = fleet.members.emplace_back(std::move(entry.member));
    by_index[index] = &member;
    if (entries_.size() > most_whole) {
      member.whole.reset();
    }
    const std::string& host = member.record.host.name;
    if (!member.record.fault.empty()) {
      note_finding(fleet.notices, "fault", fault_notice(member.record.fault), host);
    }
    for (const std::string* sentence : entry.overrides) {
      note_finding(fleet.notices, "override", *sentence, host);
    }
    for (const std::string* sentence : entry.warnings) {
      note_finding(fleet.notices, "warning", *sentence, host);
    }
  }
  std::map<Kind, const Example*> examples;
  storage_->examples.reserve(candidates_.size());
  for (auto& [kind, kept] : candidates_) {
    examples[kind] =
        &storage_->examples.emplace_back(Example{std::move(kept.outcome), by_index.at(kept.index)});
  }
  summarise(fleet, examples);

  Coverage coverage = find_coverage(fleet.members, expect, extent);
  fleet.shortfalls = std::move(coverage.shortfalls);
  fleet.notices.insert(fleet.notices.end(), coverage.warnings.begin(), coverage.warnings.end());
  fleet.outliers = find_outliers(fleet.members);
  fleet.storage = std::move(storage_);
  return fleet;
}

}  // namespace gputime
