#pragma once

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <string>

namespace gputime::cli {

/// CLI11 shows an option's C++ type, its validators and its exclusions. This shows only what a user
/// types: the name of the value, or its choices.
class HelpFormatter final : public CLI::Formatter {
 public:
  [[nodiscard]] std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional() || option->get_items_expected_max() == 0) {
      return "";
    }
    // Such as N:INT in [1 - 1024], or TEXT:{quick,full}.
    const std::string type = option->get_type_name();
    const std::size_t choices = type.find('{');
    return ' ' +
           (choices == std::string::npos ? type.substr(0, type.find(':')) : type.substr(choices));
  }

  [[nodiscard]] std::string make_option_desc(const CLI::Option* option) const override {
    const std::string usual = option->get_default_str();
    return option->get_description() + (usual.empty() ? "" : fmt::format("; {} by default", usual));
  }
};

}  // namespace gputime::cli
