// This program as one node of a fleet: cluster-check --fleet-order=ORDER
#include <sys/random.h>
#include <unistd.h>

#include "cli/fleet_run.h"
#include "core/result_json.h"
#include "fleet/frames.h"
#include "fleet/nodes.h"
#include "fleet/order.h"
#include "preflight/preflight.h"
#include "runner/errand.h"
#include "sys/memory_file.h"
#include "sys/system.h"

namespace cluster_check {
namespace {

bool is_order_word(const std::string& word) { return word.starts_with(fleet::order_option); }

std::string random_tag() {
    char bytes[12];
    if (::getrandom(bytes, sizeof bytes, GRND_NONBLOCK) == sizeof bytes) {
        return fleet::to_base64({bytes, sizeof bytes});
    }
    return fmt::format("{}-{}", ::getpid(), sys::now().time_since_epoch().count());
}

std::string shipped_configs(const fleet::Order& order, Duration patience) {
    if (order.config_bytes == 0) return order.configs;
    std::string input;
    const int error = sys::read_all(STDIN_FILENO, input, GiB, sys::now() + patience);
    if (error != 0 || input.size() < order.config_bytes) {
        throw BadInput{"the config did not arrive on stdin: " +
                       (error != 0 ? error_text(error) : "something else has read it")};
    }
    return input.substr(input.size() - order.config_bytes);
}

/// A worker tries first, because the path may be on a dead mount.
bool is_reachable(const std::string& path, int mode, Duration patience) {
    const Errand look = [&] { return ::access(path.c_str(), mode) == 0; };
    return run_errands({&look, 1}, std::min<Duration>(patience, 2s)).front().value == true;
}

}  // namespace

bool is_fleet_order(const Strings& arguments) {
    const auto end = std::find(arguments.begin(), arguments.end(), "--");
    return std::any_of(arguments.begin(), end, is_order_word);
}

int run_fleet_order(const Strings& arguments) {
    const std::string tag = random_tag();
    sys::write_all(STDOUT_FILENO, fleet::greeting_frames(tag, program_version()));

    // A site's wrapper script may add options of its own.
    const fleet::Order order =
        fleet::parse_order(*std::find_if(arguments.begin(), arguments.end(), is_order_word));
    Strings all = arguments;
    std::erase_if(all, is_order_word);
    all.insert(all.end(), order.arguments.begin(), order.arguments.end());
    const Options options = parse_options(all);
    const bool preflight = !order.arguments.empty() && order.arguments[0] == "preflight";
    Request request = options.request;
    if (const auto text = shipped_configs(order, request.deadline.value_or(1min)); !text.empty()) {
        request.site.shipped = fleet::unpack_configs(text);
    }

    // In the caller's folder, fs.workdir shows whether all nodes have the same one. Only a job
    // cannot do without it.
    const Duration patience = request.patience();
    if (!is_reachable(order.folder, X_OK, patience) || ::chdir(order.folder.c_str()) != 0) {
        if (preflight) request.selection.overrides.push_back("fs.workdir.path=" + order.folder);
    }
    sys::change_environment(order.environment);
    std::optional<sys::MemoryFile> hostfile;
    if (const auto& name = order.hostfile_variable;
        !name.empty() && !is_reachable(sys::own_variable(name.c_str()), R_OK, patience)) {
        sys::change_environment({name + "=" + hostfile.emplace(order.hostfile).path()});
    }

    if (!preflight) request.selection.checks = options.operands;
    const Report report = preflight
                              ? Preflight{request, options.command, {"cluster-check"}}.report()
                              : Run{request}.report();
    const int error =
        sys::write_all(STDOUT_FILENO, fleet::report_frames(tag, to_json(report).dump()));
    return error == 0 ? exit_ok : exit_untold;
}

}  // namespace cluster_check
