// cluster-check hook NAME [CHECK...]
#include "cli/output.h"
#include "hooks/hook.h"
#include "runner/errand.h"
#include "sys/fd.h"
#include "sys/files.h"

namespace cluster_check {

int hook_command(const Options& options) {
    if (options.operands.empty()) {
        throw BadInput{"hook needs a name: " +
                       join(Strings(std::begin(hook_names), std::end(hook_names)), ", ")};
    }
    const auto name = hook_names[choose("hook", options.operands[0], hook_names)];
    hooks::Call call{*hooks::find_consumer(name), options.request};
    if (options.periodic) call.consumer = hooks::as_periodic(call.consumer);
    hooks::shed_loader_settings(call.consumer, options.arguments);
    call.dry_run = options.dry_run;
    call.request.selection.checks.assign(options.operands.begin() + 1, options.operands.end());

    SiteRequest& site = call.request.site;
    std::string output = options.output;
    for (std::string* path :
         {&site.config, &site.plugin_dir, &site.state_dir, &site.sysroot, &site.replay, &output}) {
        if (*path == "-" || sys::descriptor_named(*path))
            throw BadInput{fmt::format("a hook takes files, not the stream {}", *path)};
        if (!path->empty()) *path = sys::absolute_path(*path);
    }
    if (!output.empty()) {
        call.publish = [&](const Report& report) {
            return deliver(output, options.format->render(report, {options.detail}), 500ms);
        };
    }
    call.surroundings = hooks::leave_surroundings(call.consumer);
    return hooks::run_hook(call);
}

}  // namespace cluster_check
