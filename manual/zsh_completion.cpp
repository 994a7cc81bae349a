// Completion for zsh, with each option's, command's and check's help beside it.
#include "manual/completions.h"
#include "manual/offers.h"

namespace cluster_check::manual {
namespace {

/// With a backslash before what would end a description in a spec of _arguments.
std::string zsh_escaped(std::string_view text) {
    std::string out;
    for (const char c : text) {
        if (contains("\\[]:$`", {&c, 1})) out += '\\';
        out += c;
    }
    return out;
}

std::string zsh_action(const Offer& offer) {
    if (offer.kind == "words") return fmt::format("({})", join(offer.words, " "));
    if (offer.kind == "checks") return "{_describe check checks}";
    if (offer.kind == "parameters") return "{compadd -S \"\" -a parameter_names}";
    if (offer.kind == "files") return "_files";
    if (offer.kind == "folders") return "_files -/";
    return offer.kind == "hosts" ? "_hosts" : " ";
}

std::string zsh_option(const Option& option, const Checks& checks) {
    const bool valued = !option.value.empty();
    std::string rest = fmt::format("[{}]", zsh_escaped(option.help));
    if (valued)
        rest += fmt::format(":{}:{}", option.value, zsh_action(offer_after(option, checks)));
    Strings specs{fmt::format("*--{}{}{}", option.name, valued ? "=" : "", rest)};
    if (option.letter != 0)
        specs.push_back(fmt::format("*-{}{}{}", option.letter, valued ? "+" : "", rest));

    const auto takers = words(option.only_for);
    const auto only =
        fmt::format("[[ $command == ({}) ]] && ", join(Strings(takers.begin(), takers.end()), "|"));
    return fmt::format("{}specs+=({})\n", takers.empty() ? "" : only, shell_join(specs));
}

std::string zsh_operands(const Subcommand& command) {
    const Offer offer = offer_after(command);
    const std::string specs =
        offer.kind == "command"
            ? "'(-)1:command: _command_names -e' '*::argument: _normal'"
            : shell_quote(fmt::format("*:{}:{}", command.operands, zsh_action(offer)));
    return fmt::format("{}) specs+=({}) ;;\n", command.name, specs);
}

}  // namespace

std::string zsh_completion(const Checks& checks) {
    const auto described = [](std::string_view name, std::string_view help) {
        return fmt::format("    {}\n", shell_quote(fmt::format("{}:{}", name, help)));
    };
    std::string commands;
    std::string operands;
    for (const Subcommand& command : subcommands().subspan(1)) {
        commands += described(command.name, command.help);
        operands += zsh_operands(command);
    }
    std::string names;
    for (const auto& name : check_names(checks)) {
        const auto check = std::find_if(checks.begin(), checks.end(),
                                        [&](const Check* each) { return each->id == name; });
        names +=
            described(name, check == checks.end() ? "Every check of this area" : (*check)->summary);
    }
    std::string options;
    for (const Option& option : option_table()) options += zsh_option(option, checks);

    return fmt::format(R"sh(#compdef cluster-check
# Completion for cluster-check, generated from its tables.
local -a specs subcommands checks parameter_names typed
subcommands=(
{})
checks=(
{})
parameter_names=({})

typed=(${{words[2,CURRENT-1]}})
local -a command_names=(${{subcommands%%:*}})
local command=${{${{typed:*command_names}}[1]}}
if [[ -n $command ]]; then
    words[${{typed[(ie)$command]}}+1]=()
    (( CURRENT-- ))
fi
{}
case $command in
{}*) specs+=('1:command or check:{{_describe command subcommands -- checks}}' '*:check:{{_describe check checks}}') ;;
esac
_arguments -s -S $specs
)sh",
                       commands, names, shell_join(parameter_names(checks)), options, operands);
}

}  // namespace cluster_check::manual
