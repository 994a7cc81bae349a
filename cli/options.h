// The command line. One table of options gives the parser and the help.
#pragma once

#include "reports/format.h"
#include "runner/run.h"

namespace cluster_check {

struct Options {
    Strings arguments;  ///< As they were given.
    Strings operands;
    Strings command;  ///< For `preflight`: its first operand, and all that follows.
    Request request;
    const Format* format = &find_format("text");
    std::string output;
    Style::Detail detail = Style::Detail::usual;
    std::optional<bool> color;  ///< Nothing means: if it is a terminal.
    bool strict = false;
    bool exec = false;
    bool help = false;
    bool version = false;
};

struct Option {
    std::string_view group;
    char letter;
    const char* name;
    std::string_view value;  ///< Its name in the help; empty if it takes none.
    std::string_view help;
    void (*apply)(Options&, const std::string& value);  ///< Throws BadInput.
};

std::span<const Option> option_table();

/// `arguments` are those after the program's name. Throws BadInput.
Options parse_options(const Strings& arguments);

}  // namespace cluster_check
