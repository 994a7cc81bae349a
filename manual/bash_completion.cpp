// Completion for bash. It works with the bash-completion package and without.
#include "core/lists.h"
#include "manual/completions.h"
#include "manual/offers.h"

namespace cluster_check::manual {
namespace {

constexpr std::string_view bash_logic = R"sh(
    # Readline splits words at = : and @. Join them again.
    local words=() word glued='' i
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $word == [=:@] && ${words[*]: -1} != -? || $glued ]]; then words[-1]+=$word; else words+=("$word"); fi
        if [[ $word == [=:@] ]]; then glued=yes; else glued=''; fi
    done

    local current=${words[-1]} command='' option='' first=yes offer
    for ((i = 1; i < ${#words[@]}; i++)); do
        word=${words[i]}
        if [[ ! $option && $word != -* && $command && ${after_command[$command]} == command ]]; then
            _cluster_check_job "$((${#words[@]} - i))" "$2"
            return
        elif ((i == ${#words[@]} - 1)); then
            break
        elif [[ $option ]]; then
            option=''
        elif [[ $word == -* ]]; then
            if [[ ${after_option[$word]-} ]]; then option=$word; fi
        elif [[ $first ]]; then
            if [[ ${after_command[$word]-} ]]; then command=$word; fi
            first=''
        fi
    done
    if [[ ! $option && $current == --*=* ]]; then option=${current%%=*} current=${current#*=}; fi

    if [[ $option ]]; then
        offer=${after_option[$option]-nothing}
    elif [[ $current == -* ]]; then
        offer="words $options ${command:+${own_options[$command]}}"
    elif [[ $command ]]; then
        offer=${after_command[$command]}
    else
        offer="words $checks ${first:+${!after_command[*]}}"
    fi

    case $offer in
    checks) offer="words $checks" ;;
    parameters) offer="words $parameters" && compopt -o nospace ;;
    hosts) offer="words $(compgen -A hostname)" ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
    COMPREPLY=()
    if [[ $offer == words* && $current != *=* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${offer#words}" -- "$current")
    fi
}

# _cluster_check_job COUNT WORD: completes the last of the COUNT words of a job's command line.
_cluster_check_job() {
    COMPREPLY=()
    compopt -o default
    if (($1 == 1)) && [[ $2 != */* ]]; then mapfile -t COMPREPLY < <(compgen -c -- "$2"); fi
}

complete -F _cluster_check cluster-check
)sh";

std::string bash_entry(std::string_view key, const Offer& offer) {
    const auto value = fmt::format("{} {}", offer.kind, join(offer.words, " "));
    return fmt::format("        [{}]='{}'\n", key, trim(value));
}

/// The options that are only for `command`; for an empty one, those that are for all.
std::string bash_options(std::string_view command) {
    Strings names;
    for (const Option& option : option_table()) {
        const auto takers = words(option.only_for);
        if (command.empty() ? takers.empty() : is_among(command, takers))
            names.push_back(fmt::format("--{}", option.name));
    }
    return join(names, " ");
}

}  // namespace

std::string bash_completion(const Checks& checks) {
    std::string after_option;
    for (const Option& option : option_table()) {
        if (option.value.empty()) continue;
        const Offer offer = offer_after(option, checks);
        after_option += bash_entry(fmt::format("--{}", option.name), offer);
        if (option.letter != 0)
            after_option += bash_entry(fmt::format("-{}", option.letter), offer);
    }
    std::string after_command;
    std::string own_options;
    for (const Subcommand& command : subcommands().subspan(1)) {
        after_command += bash_entry(command.name, offer_after(command));
        own_options += bash_entry(command.name, {bash_options(command.name)});
    }
    return fmt::format(
        "# shellcheck shell=bash\n"
        "# Completion for cluster-check, generated from its tables.\n"
        "_cluster_check() {{\n"
        "    local options='{}'\n"
        "    local checks='{}'\n"
        "    local parameters='{}'\n"
        "    local -A after_option=(\n{}    )\n"
        "    local -A after_command=(\n{}    )\n"
        "    local -A own_options=(\n{}    )\n{}",
        bash_options(""), join(check_names(checks), " "), join(parameter_names(checks), " "),
        after_option, after_command, own_options, bash_logic);
}

}  // namespace cluster_check::manual
