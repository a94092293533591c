#include "cli/python_timers.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/failure.hpp"
#include "core/environment.hpp"
#include "core/errors.hpp"
#include "core/ranges.hpp"
#include "core/units.hpp"
#include "harness/system/child.hpp"
#include "harness/system/interrupt.hpp"

namespace gputime::cli {
namespace {

std::string python_program() { return variable_or("GPUTIME_PYTHON", "python3"); }

std::vector<AuditSubject> timers_in(const nlohmann::json& answer) {
  if (answer.contains("error")) {
    throw InputError(answer.at("error").get<std::string>());
  }
  std::ranges::for_each(answer.at("absent").get<std::vector<std::string>>(), tell);
  return mapped(answer.at("found"), [](const nlohmann::json& timer) {
    return AuditSubject{.name = timer.at("name"),
                        .claim = timer.at("claim"),
                        .version = timer.at("version"),
                        .unit = timer.at("unit")};
  });
}

}  // namespace

std::vector<std::string> audit_worker_command(const std::vector<std::string>& arguments) {
  std::vector<std::string> command{python_program(), "-m", "gputime._audit_worker"};
  append(command, arguments);
  // A child's program must be a path.
  if (command.front().find('/') == std::string::npos) {
    command.insert(command.begin(), "/usr/bin/env");
  }
  return command;
}

std::vector<AuditSubject> find_timers(const std::vector<std::string>& names, Nanoseconds limit) {
  constexpr std::string_view prefix = "gputime timers ";
  std::vector<std::string> command = audit_worker_command({"find"});
  append(command, names);
  Child worker(command.front(), {command.begin() + 1, command.end()}, {});
  const Deadline deadline = std::chrono::steady_clock::now() + limit;
  std::string last_words;
  while (const auto line = worker.read_line(deadline)) {
    if (line->starts_with(prefix)) {
      return timers_in(nlohmann::json::parse(line->substr(prefix.size())));
    }
    last_words = line->empty() ? last_words : line->substr(0, 300);
  }
  if (interrupted()) {
    throw std::runtime_error("interrupted");
  }
  if (const auto& ending = worker.ending()) {
    // These are Python's status for a module that it cannot find, and env's for a program.
    const bool never_started = worker.exit_status() == 1 || worker.exit_status() == 127;
    throw std::runtime_error(fmt::format(
        "{} {} while it loaded the timers: {}{}", python_program(), *ending, last_words,
        never_started ? "\nIt needs the gputime package, which `pip install .` installs from the "
                        "source; GPUTIME_PYTHON can name another Python."
                      : ""));
  }
  throw std::runtime_error(fmt::format("loading the timers was stopped after {}",
                                       format_duration(static_cast<double>(limit.count()))));
}

}  // namespace gputime::cli
