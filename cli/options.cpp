#include "cli/options.h"

#include <getopt.h>

namespace cluster_check {
namespace {

constexpr int first_long_option = 256;

BadInput unknown_option(std::string_view typed) {
    Strings known;
    for (const Option& option : option_table()) known.push_back(fmt::format("--{}", option.name));
    BadInput error = unknown_name("option", typed, known);
    if (contains(error.what(), "did you mean") && typed.size() > 2) return error;
    return BadInput{
        fmt::format("unknown option '{}'; see cluster-check --help", shortened(typed, 80))};
}

/// The option that getopt_long's `code` stands for, or null.
const Option* option_for(int code) {
    const auto table = option_table();
    if (code >= first_long_option)
        return &table[static_cast<std::size_t>(code - first_long_option)];
    const auto found = std::find_if(table.begin(), table.end(),
                                    [&](const Option& option) { return option.letter == code; });
    return code == 0 || found == table.end() ? nullptr : &*found;
}

}  // namespace

Options parse_options(const Strings& arguments) {
    std::string letters = "-:";  // Operands come back in order, and a missing value as ':'.
    std::vector<::option> names;
    for (const Option& option : option_table()) {
        const bool valued = !option.value.empty();
        if (option.letter != 0) letters.append(1, option.letter).append(valued ? ":" : "");
        names.push_back({option.name, valued ? required_argument : no_argument, nullptr,
                         first_long_option + static_cast<int>(names.size())});
    }
    names.push_back({});
    std::vector<char*> argv{const_cast<char*>("cluster-check")};
    for (const auto& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
    const int argc = static_cast<int>(argv.size());
    argv.push_back(nullptr);

    Options options{arguments};
    const auto takes_command = [&] {
        return !options.operands.empty() && options.operands[0] == "preflight";
    };
    for (optind = 0;;) {
        const char* const word = argv[static_cast<std::size_t>(std::max(optind, 1))];
        const int code = ::getopt_long(argc, argv.data(), letters.c_str(), names.data(), nullptr);
        if (code == -1) break;
        if (code == 1 && takes_command()) {
            --optind;
            break;
        }
        if (code == 1) {
            options.operands.emplace_back(optarg);
            continue;
        }
        const std::string typed{cut(word, '=').first};
        const Option* const option = option_for(code == '?' || code == ':' ? optopt : code);
        // An abbreviation that works today would stop working when an option is added.
        if (option == nullptr || (typed.starts_with("--") && typed.substr(2) != option->name)) {
            throw unknown_option(typed);
        }
        at_place(fmt::format("--{}", option->name), [&] {
            if (code == '?') throw BadInput{"takes no value"};
            const std::string value = optarg == nullptr ? "" : optarg;
            if (!option->value.empty() && (value.empty() || value.starts_with("--"))) {
                throw BadInput{fmt::format("needs a value: {}", option->value)};
            }
            option->apply(options, value);
            options.given.emplace_back(option, value);
        });
    }
    Strings& rest = takes_command() ? options.command : options.operands;
    rest.insert(rest.end(), argv.begin() + optind, argv.begin() + argc);
    return options;
}

}  // namespace cluster_check
