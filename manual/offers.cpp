#include "manual/offers.h"

#include "cli/manual.h"
#include "core/lists.h"
#include "runner/hook_config.h"

namespace cluster_check::manual {
namespace {

bool accepts(const Option& option, std::string_view value) {
    try {
        Options scratch;
        option.apply(scratch, std::string{value});
        return true;
    } catch (const BadInput&) {
        return false;
    }
}

/// The words of its help that an option accepts, unless it accepts anything. So the choices need
/// no list of their own, and none is offered that would be refused.
Strings choices_of(const Option& option) {
    Strings choices;
    if (accepts(option, "no-such-choice")) return choices;
    for (auto word : words(option.help)) {
        word = word.substr(0, word.find_first_of(",;:"));
        if (accepts(option, word)) add_once(choices, word);
    }
    return choices;
}

}  // namespace

Offer offer_after(const Option& option, const Checks& checks) {
    if (option.value == "CHECK") return {"checks"};
    if (option.value == "ID.PARAM=VALUE") return {"parameters"};
    if (option.value == "FILE" || option.value == "PATH") return {"files"};
    if (option.value == "DIR") return {"folders"};
    if (option.value == "NODESET") return {"hosts"};
    Strings choices = choices_of(option);
    if (std::string_view{option.name} == "profile") {  // It takes any name: a config may add some.
        for (const Check* check : checks) add_once(choices, profile_of(*check));
    }
    return {choices.empty() ? "nothing" : "words", choices};
}

Offer offer_after(const Subcommand& command) {
    if (command.name == "hook") return {"words", {std::begin(hook_names), std::end(hook_names)}};
    if (contains(command.operands, "CHECK")) return {"checks"};
    if (contains(command.operands, "COMMAND")) return {"command"};
    return {command.operands.starts_with('-') ? "nothing" : "files"};
}

Strings check_names(const Checks& checks) {
    Strings names;
    for (const Check* check : checks) {
        add_once(names, area_of(check->id));
        names.emplace_back(check->id);
    }
    return names;
}

Strings parameter_names(const Checks& checks) {
    Strings names;
    for (const Check* check : checks) {
        for (const ParamInfo& param : check->params)
            names.push_back(fmt::format("{}.{}=", check->id, param.name));
    }
    return names;
}

}  // namespace cluster_check::manual
