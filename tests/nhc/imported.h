// An nhc.conf, imported and then read as any config is.
#pragma once

#include "checks/catalog.h"
#include "nhc/import.h"
#include "runner/plan.h"
#include "tests/support/support.h"

namespace cluster_check::nhc {

/// What the profile runs on a host: "fs.space path=/ min_free=1%", with " | " between instances.
inline std::string planned(const std::string& text, std::string_view host = "cn05") {
    const Import import = import_config(text + "\n");
    if (import.tally.entries == 0) return "";
    static const Catalog catalog{built_in_checks()};
    const ConfigFile file{"nhc.toml", import.config};
    Strings all;
    for (const Instance& instance :
         make_plan(catalog, parse_config({&file, 1}, catalog, host), {.profile = "nhc"})) {
        std::string& line = all.emplace_back(instance.check->id);
        for (const ParamInfo& param : instance.check->params) {
            const Setting* const setting = instance.settings.lookup(param.name);
            if (setting != nullptr)
                line += fmt::format(" {}={}", param.name, join(setting->values, ","));
        }
        if (instance.handling.severity == Status::warn) line += " WARN";
        if (instance.handling.repair) line += " REPAIR " + join(*instance.handling.repair, ",");
    }
    return join(all, " | ");
}

/// The same for one command under the mask *.
inline std::string became(const std::string& command) { return planned("* || " + command); }

/// "LINE: text" of each mistake.
inline std::string mistakes_in(const std::string& text) {
    std::string all;
    for (const Remark& remark : import_config(text).remarks) {
        if (remark.kind == Remark::Kind::mistake)
            all += fmt::format("{}: {}\n", remark.line, remark.text);
    }
    return all;
}

/// The command that runs `code` in NHC, after the code `before`.
inline std::string nhc_argv(const std::string& code, const std::string& before = "") {
    return fmt::format(
        "nhc,-e,. $SYSCONFIGDIR/nhc 2>/dev/null; {}DETACHED_MODE=0 NHC_CHECK_ALL=0; "
        "{},-n,cluster-check",
        before, code);
}

inline std::string by_nhc(const std::string& code, const std::string& before = "") {
    return "command.run argv=" + nhc_argv(code, before) + " queue=nhc";
}

}  // namespace cluster_check::nhc
