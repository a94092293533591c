#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

/// A command that fails must say so in its `-o` file too, or an earlier pass would still stand
/// there.
namespace gputime::cli {

/// The `-o` and `--format` among a command's arguments, whatever is wrong with the others. Throws
/// InputError if that file is also another argument, or one of those `passed_on` to a program.
[[nodiscard]] RenderOptions output_among(std::vector<std::string> arguments,
                                         const std::vector<std::string>& passed_on);

/// Prints each line on standard error, the first after "gputime: ".
void tell(const std::string& message);

/// Writes the cause to the output file, or else removes that file. Leaves alone a stream, and any
/// file that a report must not replace.
void report_failure(const std::string& command, const RenderOptions& render, ExitCode code,
                    const std::string& cause);

}  // namespace gputime::cli
