// The command line. One table of options gives the parser and the help.
#pragma once

#include "reports/format.h"
#include "runner/run.h"

namespace cluster_check {

struct Option;

/// For the commands that deal with many nodes.
struct FleetOptions {
    Strings nodes;
    Strings exclude;
    std::string nodes_file;
    std::string via;
    std::optional<Duration> node_timeout;
    bool copy = false;
    std::string remote;
    std::string save;
    std::string print;
    bool all_nodes = false;
};

struct Options {
    Strings arguments;                                         ///< As they were given.
    std::vector<std::pair<const Option*, std::string>> given;  ///< Each with its value.
    Strings operands;
    Strings command;  ///< For `preflight`: its first operand, and all that follows.
    Request request;
    FleetOptions fleet;
    const Format* format = &find_format("text");
    std::string output;
    Style::Detail detail = Style::Detail::usual;
    std::optional<bool> color;  ///< Nothing means: if it is a terminal.
    bool strict = false;
    bool exec = false;
    bool dry_run = false;
    bool periodic = false;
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
    std::string_view only_for = {};  ///< The commands that take it, if not all do.
};

std::span<const Option> option_table();

/// `arguments` are those after the program's name. Throws BadInput.
Options parse_options(const Strings& arguments);

}  // namespace cluster_check
