#include "preflight/reading.h"

#include <fmt/core.h>

#include <algorithm>

#include "preflight/tool.h"

namespace cluster_check {
namespace {

struct Tool {
    std::string_view names;
    Words (*read)(Words, Reading&);
    bool profiles = false;
};

constexpr Tool tools[] = {
    {"mpirun mpirun.* mpiexec mpiexec.* orterun prterun", read_mpirun},
    {"srun", read_srun},
    {"perf perf_[0-9]*", read_perf, true},
    {"vtune amplxe-cl", read_vtune, true},
    {"likwid-perfctr", read_likwid, true},
    {"nsys", read_nsys, true},
    {"ncu nv-nsight-cu-cli", read_ncu, true},
    {wrapper_names, read_wrapper},
};

const Tool* tool_named(std::string_view word) {
    const auto* const found =
        std::find_if(std::begin(tools), std::end(tools),
                     [&](const Tool& tool) { return among(tool.names, base_name(word)); });
    return found == std::end(tools) ? nullptr : found;
}

/// Whether an argument, with what follows it, could start a launcher or a profiler. In
/// "-o perf -n 3" it is only a name.
bool starts_tool(std::string_view word, std::string_view next) {
    const Tool* const tool = tool_named(word);
    return tool != nullptr && tool->read != read_wrapper && !next.empty() &&
           !(tool->read == read_perf && next.starts_with('-'));
}

/// The first word that is no tool of ours is the application. It may yet be a tool of another's.
void take_program(Words words, Reading& reading) {
    reading.job.program.assign(words.begin(), words.end());
    for (std::size_t i = 1; i < words.size(); ++i) {
        // A whole command may be one argument, as after `sh -c`.
        const auto [first, more] = cut(trim(words[i]), ' ');
        const std::string_view next =
            more.empty() && i + 1 < words.size() ? std::string_view{words[i + 1]} : more;
        if (starts_tool(first, next)) {
            reading.not_understood.push_back(
                fmt::format("{} is an unknown program, so the {} among its arguments was not read",
                            words[0], first));
            reading.lost = true;
            return;
        }
    }
    if (reading.launch.name.empty() && !reading.job.profiled()) {
        reading.not_understood.push_back(words[0] +
                                         " is no known launcher or profiler; it is judged as the "
                                         "application, without whatever it may start");
    } else {
        reading.understood.push_back("the application is " + words[0]);
    }
}

}  // namespace

bool is_assignment(std::string_view word) {
    const auto name = cut(word, '=').first;
    return !name.empty() && name.size() < word.size() && is_alphanumeric(name, "_");
}

Reading read_command_line(const Strings& command) {
    Reading reading;
    Words rest = command;
    for (; !rest.empty() && is_assignment(rest[0]); rest = rest.subspan(1)) {
        reading.job.environment.push_back(rest[0]);
    }
    while (!rest.empty()) {
        const Tool* const tool = tool_named(rest[0]);
        if (tool == nullptr) {
            take_program(rest, reading);
            break;
        }
        if (tool->profiles) reading.profiler = rest[0];
        rest = tool->read(rest, reading);
    }
    if (!reading.launch.name.empty() && reading.job.program.empty() && !reading.job.profiled() &&
        reading.not_understood.empty()) {
        reading.not_understood.push_back(reading.launch.name + " is given no program");
    }
    return reading;
}

}  // namespace cluster_check
