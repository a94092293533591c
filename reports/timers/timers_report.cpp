#include "reports/timers/timers_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "reports/common/json_parts.hpp"
#include "reports/common/phrases.hpp"
#include "reports/run/sections.hpp"

namespace gputime::accuracy {
namespace {

std::string percent(double share) { return fmt::format("{:.3g}%", 100 * share); }

std::string shortest(const Errors& errors, double share) {
  const double duration = errors.shortest_within(share);
  return std::isfinite(duration) ? format_duration(duration) : "none";
}

std::string error_at(const Errors& errors, const Question& question) {
  return format_quantity(100 * errors.bound_at(question.duration) / question.duration,
                         Unit::percent);
}

Section errors_section(const std::vector<Assessment>& assessments,
                       const std::optional<Question>& question) {
  Table table{
      "lrrrrrrl",
      {"method", "offset", "spread", "rate error", "resolution", "1% from", "5% from", "checks"}};
  if (question) {
    table.alignment += 'r';
    table.header.push_back("at " + format_duration(question->duration));
  }
  for (const auto& [rating, errors] : assessments) {
    const Text method{std::string{rating.method->name}, Tone::code};
    if (errors) {
      table.rows.push_back(
          {method, signed_duration(errors->offset), "± " + format_duration(errors->spread),
           rating.method->clock == Clock::host ? "reference"
                                               : format_quantity(1e6 * errors->rate, Unit::ppm),
           format_duration(errors->resolution), shortest(*errors, 0.01), shortest(*errors, 0.05),
           status_of(rating)});
      if (question) {
        table.rows.back().emplace_back(error_at(*errors, *question));
      }
    } else {
      auto& row = table.rows.emplace_back(table.header.size(), "-");
      row.at(0) = method;
      row.at(7) = rating.method->value == Method::host ? Text{"times no kernel", Tone::faint}
                                                       : Text{"not measured", Tone::doubtful};
    }
  }
  const Facts key{{
      {"offset", "The reading less the kernel's own time, by its own stamps."},
      {"spread", "Holds 19 readings in 20."},
      {"from", "The shortest kernel whose raw reading is that near to its own time."},
  }};
  return {"Each method's error", {table, Text{}, key}};
}

Section meanings() {
  Table table{"ll", {"method", "times"}};
  for (const MethodInfo& method : methods) {
    table.rows.push_back({{std::string{method.name}, Tone::code}, std::string{method.measures}});
  }
  return {"What each method measures", {table}};
}

std::vector<std::string> names_of(const std::vector<Method>& chosen) {
  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const Method method : chosen) {
    names.emplace_back(name(method));
  }
  return names;
}

/// The figures of JSON and CSV, with their keys.
std::vector<std::pair<std::string_view, double>> figures(const Errors& errors) {
  return {{"offset_ns", errors.offset},
          {"worst_offset_ns", errors.worst_offset},
          {"spread_ns", errors.spread},
          {"rate_error_ppm", 1e6 * errors.rate},
          {"resolution_ns", errors.resolution},
          {"shortest_within_1_percent_ns", errors.shortest_within(0.01)},
          {"shortest_within_5_percent_ns", errors.shortest_within(0.05)}};
}

}  // namespace

ExitCode TimersReport::exit_code() const {
  const bool whole = std::ranges::all_of(assessments_, [](const Assessment& each) {
    return each.errors || each.rating.method->value == Method::host;
  });
  return worse(fleet_.exit_code(), whole ? ExitCode::pass : ExitCode::unfinished);
}

std::string TimersReport::summary() const {
  const auto best = std::ranges::find_if(assessments_, &Assessment::usable);
  const std::optional<Errors> errors = best == assessments_.end() ? std::nullopt : best->errors;
  if (!errors) {
    return "no method can be recommended, as none has passed its checks";
  }
  const std::string_view method = best->rating.method->name;
  if (!question_) {
    return fmt::format("{} is the most accurate, at {}: within 1% from {}", method,
                       signed_duration(errors->offset), shortest(*errors, 0.01));
  }
  const std::string asked = fmt::format(
      "a kernel of {} within {}", format_duration(question_->duration), percent(question_->share));
  std::vector<std::string> good = names_of(good_enough(assessments_, *question_));
  if (good.empty()) {
    return fmt::format(
        "no method is good enough for {}; {} may be {} off. gputime::measure takes the offset out",
        asked, method, error_at(*errors, *question_));
  }
  const std::string first = good.front();
  good.erase(good.begin());
  return fmt::format("for {}, use {}{}", asked, first,
                     good.empty() ? "" : "; also good enough: " + first_few(good, methods.size()));
}

Document TimersReport::document() const {
  const Judgement& judgement = *fleet_.only();
  Record set_up = fleet_.members.front().record;
  // That only some checks ran is this command's way, and no news.
  set_up.selection.clear();
  Document document{
      .title = title_of(set_up),
      .code = exit_code(),
      .banner = exit_code() == ExitCode::pass ? Text{"TIMERS"} : Text{},
      .summary = summary(),
      .context = circumstances(set_up),
      .sections = {meanings(), errors_section(assessments_, question_),
                   section::accuracy(Evidence{judgement.record}),
                   judgement.exit_code() == ExitCode::pass ? Section{} : section::causes(fleet_)}};
  for (const std::string& disturbance : judgement.disturbances) {
    document.context.emplace_back(disturbance, Tone::doubtful);
  }
  return document;
}

void TimersReport::rows(const RowSink& sink) const {
  std::vector<Field> header{"method", "standing"};
  for (const auto& [key, value] : figures({})) {
    header.emplace_back(key);
  }
  sink(header);
  for (const auto& [rating, errors] : assessments_) {
    std::vector<Field> row{rating.method->name, name(rating.standing)};
    for (const auto& [key, value] : figures(errors.value_or(Errors{}))) {
      row.push_back(errors ? Field{value} : Field{});
    }
    sink(row);
  }
}

void TimersReport::json(std::ostream& out) const {
  const Record& record = fleet_.members.front().record;
  Json json = json_heading("gputime.timers", report_format_version, exit_code(), summary());
  json["host"] = record.host;
  json["gpu"] = record.gpu;
  json["software"] = record.software;
  for (const auto& [rating, errors] : assessments_) {
    Json each = {{"method", rating.method->name},
                 {"measures", rating.method->measures},
                 {"standing", name(rating.standing)}};
    for (const auto& [key, value] : figures(errors.value_or(Errors{}))) {
      each[std::string{key}] = errors ? Json(value) : Json{};
    }
    json["methods"].push_back(std::move(each));
  }
  if (question_) {
    json["question"] = {{"duration_ns", question_->duration},
                        {"within_percent", 100 * question_->share},
                        {"good_enough", names_of(good_enough(assessments_, *question_))}};
  }
  out << dump(json, 1) << '\n';
}

}  // namespace gputime::accuracy
