// check_cmd_*, and the checks that only run a vendor's tool.
#include "nhc/call.h"

namespace cluster_check::nhc {
namespace {

Strings split_at_blanks(std::string_view text) {
    const auto parts = words(text);
    return {parts.begin(), parts.end()};
}

Json& add_command(Call& call, Strings argv) {
    if (argv.empty()) throw NeedsNhc{"it names no command"};
    const Strings environment = call.environment();
    Json& entry = call.add("command.run", {{"argv", argv}});
    if (!environment.empty()) entry.add("environment", environment);
    return entry;
}

/// A program that has no limit in NHC but that of the whole run, and the node to itself.
void add_long_command(Call& call, Strings argv) {
    Json& entry = add_command(call, std::move(argv));
    entry.add("queue", "nhc");
    entry.add("timeout", call.setting("TIMEOUT").value_or(std::to_string(usual_seconds)) + "s");
}

}  // namespace

void translate_command(Call& call) {
    const Flags flags{call.args, call.name == "check_cmd_status" ? "t:r:" : "t:r:m:M:C:e:"};
    Strings argv = flags.operands;
    if (const auto line = flags.last("e")) {
        if (!argv.empty()) throw NeedsNhc{"it names two commands"};
        argv = split_at_blanks(*line);
    } else if (argv.empty() && call.name == "check_cmd_dmesg") {
        argv = {"dmesg"};
    } else if (argv.size() == 1 && contains(argv[0], " ")) {
        call.mistakes.push_back(fmt::format(
            "NHC looks for a program named '{}' and fails; it is split at its blanks now",
            argv[0]));
        argv = split_at_blanks(argv[0]);
    }
    Json& entry = add_command(call, argv);
    if (const auto name = flags.last("C")) entry.add("name", *name);
    if (const auto status = whole_number(flags.last("r").value_or("0"))) entry.add("exit", status);
    if (flags.has("m")) entry.add("output", one_or_many(to_patterns(flags.all("m"))));
    if (const auto messages = join(flags.all("M"), " ");
        !messages.empty() && !contains(messages, "%")) {
        entry.add("remedy", messages);
    }
    if (const auto seconds = whole_number(flags.last("t").value_or("0"))) {
        entry.add("timeout", fmt::format("{}s", seconds));
    }
}

void translate_gpu_tool(Call& call) {
    const bool smi = call.name == "check_nvsmi_healthmon";
    const std::string variable = smi ? "NVIDIA_SMI_HEALTHMON" : "NVIDIA_HEALTHMON";
    const auto program = call.setting(variable);
    const auto arguments = call.setting(variable + "_ARGS");
    if (smi && !program && !arguments) {
        call.add("gpu.health", {{"model", "*"}});
        call.notes.emplace_back("A model of * asks for at least one GPU. Give 'count' as well.");
        return;
    }
    add_long_command(
        call, split_at_blanks(program.value_or(smi ? "nvidia-smi" : "nvidia-healthmon") + " " +
                              arguments.value_or(smi ? "" : "-e -v")));
}

void translate_program(Call& call) {
    Strings argv = call.args;
    argv.insert(argv.begin(), call.name);
    add_long_command(call, std::move(argv));
}

}  // namespace cluster_check::nhc
