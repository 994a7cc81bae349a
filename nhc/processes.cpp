// check_ps_*.

#include "core/escape.h"
#include "core/lists.h"
#include "core/pattern.h"
#include "nhc/call.h"

namespace cluster_check::nhc {
namespace {

void add_service_action(Call& call, const Flags& flags, const std::string& service, Json& entry) {
    const auto control = [&](const char* verb) { return Strings{"/sbin/service", service, verb}; };
    if (flags.all("SrceskE").size() > 1) throw NeedsNhc{"it has two actions"};
    if (flags.has("S")) entry.add("repair", control("start"));
    if (flags.has("r")) entry.add("repair", control("restart"));
    if (flags.has("s")) entry.add("repair", control("stop"));
    if (flags.has("c")) {
        entry.add("repair", Strings{"sh", "-c",
                                    shell_join(control("stop")) + "; sleep 2; " +
                                        shell_join(control("start"))});
    }
    if (const auto action = flags.last("E")) entry.add("repair", action_words(*action));
    call.repaired_by_nhc = flags.has("k");
}

/// "2m30s", "2m", "30s" or "30".
std::uint64_t read_cpu_seconds(std::string_view text) {
    const auto [minutes, rest] =
        contains(text, "m") ? cut(text, 'm') : decltype(cut(text, 'm')){"0", text};
    const auto seconds = rest.substr(0, rest.size() - (rest.ends_with('s') ? 1 : 0));
    return 60 * whole_number(minutes) + (seconds.empty() ? 0 : whole_number(seconds));
}

/// NHC matches the first word of a command line. A name is quicker to read, where it will do.
void select_program(Json& entry, std::string_view match) {
    const std::string pattern = to_pattern(match);
    const std::string bang = match.starts_with('!') ? "!" : "";
    match.remove_prefix(bang.size());
    const bool regex = Pattern{match}.is_regex();
    if (!contains(regex ? match.substr(1, match.size() - 2) : match, "/")) {
        return entry.add("process", pattern);
    }
    if (regex) throw NeedsNhc{"its regex is for a program's path"};
    entry.add("command", bang + "/^" + glob_to_regex(match) + "( |$)/");
}

}  // namespace

void translate_service(Call& call) {
    const Flags flags{call.args, "0fu:d:m:Srce:skE:vV"};
    if (flags.operands.size() != 1) throw NeedsNhc{"it does not name one service"};
    const std::string& service = flags.operands[0];
    const std::string match =
        to_pattern(flags.last("m").value_or("*" + flags.last("d").value_or(service)));
    Json& entry =
        call.add("daemon.running", {{"name", service}, {"process", flags.has("f") ? "*" : match}});
    if (flags.has("f")) entry.add("args", match);
    if (const auto user = flags.last("u")) entry.add("user", to_pattern(*user));
    if (flags.has("skE")) entry.add("running", false);
    add_service_action(call, flags, service, entry);
    call.handle(flags);
}

void translate_daemon(Call& call) {
    if (call.arg(0).empty()) throw NeedsNhc{"it names no program"};
    std::string wanted = call.args[0];
    for (std::size_t i = 2; i < call.args.size(); ++i) wanted += " " + call.args[i];
    Json& entry = call.add(
        "daemon.running",
        {{"name", call.args[0]}, {"process", "*"}, {"args", glob_to_pattern("*" + wanted + "*")}});
    if (!call.arg(1).empty()) entry.add("user", to_pattern(call.arg(1)));
    if (call.name == "check_ps_blacklist") entry.add("running", false);
}

void translate_usage(Call& call) {
    const Flags flags{call.args, "0aAflsKkm:u:r:e:"};
    if (flags.operands.size() != 1) throw NeedsNhc{"it does not give one limit"};
    const std::string& limit = flags.operands[0];
    Json& entry = call.add("process.usage", {{"name", call.name}});
    if (const auto match = flags.last("m"); match && flags.has("f")) {
        entry.add("command", to_pattern(*match));
    } else if (match) {
        select_program(entry, *match);
    }
    if (const auto user = flags.last("u")) entry.add("user", to_pattern(*user));
    entry.add("system_users", flags.has("A"));
    const auto percent = call.percent(limit);
    if (call.name == "check_ps_cpu") {
        entry.add("max_cpu", fmt::format("{}%", percent ? *percent : whole_number(limit)));
    } else if (call.name == "check_ps_time") {
        entry.add("max_cpu_time", fmt::format("{}s", read_cpu_seconds(limit)));
    } else {
        entry.add(call.name == "check_ps_mem" ? "max_virtual" : "max_memory",
                  percent ? fmt::format("{}%", *percent) : spell_kib(call.size(limit)));
    }
    call.handle(flags);
    call.repaired_by_nhc = flags.has("kKr");
}

void translate_load(Call& call) {
    Json& entry = call.add("cpu.load");
    constexpr const char* bounds[] = {"max_1m", "max_5m", "max_15m"};
    for (std::size_t i = 0; i < 3; ++i) {
        const std::string limit = call.arg(i);
        if (limit.empty()) continue;
        if (contains(limit, ".")) {
            call.mistakes.push_back(
                fmt::format("NHC cannot read the load {}; it counts now", limit));
        }
        entry.add(bounds[i], to_unsigned(limit) ? Json{whole_number(limit)} : Json{limit});
    }
}

void translate_strays(Call& call) {
    const Flags flags{call.args, "c:u:n:"};
    Json& entry = call.add("process.strays", {{"max", 0}});
    Strings users = flags.all("un");
    const std::string authorised = call.setting("NHC_AUTH_USERS").value_or("");
    for (const auto user : words(authorised)) users.emplace_back(user);
    if (!users.empty()) entry.add("allow_users", users);
    Strings programs;
    for (const auto& program : flags.all("c")) {
        programs.push_back("*" + literal_pattern(base_name(program).substr(0, 15)) + "*");
    }
    if (!programs.empty()) entry.add("allow_processes", programs);
    if (const auto uid = call.setting("MAX_SYS_UID")) entry.add("min_uid", whole_number(*uid) + 1);
    if (call.name == "check_ps_userproc_lineage") {
        entry.add("by_user", false);
        if (const auto match = call.setting("RM_DAEMON_MATCH"))
            entry.add("job_parent", to_pattern(*match));
    }
    const auto acts = [&](const char* action) { return is_among(action, flags.operands); };
    if (!flags.operands.empty() && !acts("die")) entry.add("severity", "warn");
    call.repaired_by_nhc = acts("kill");
}

}  // namespace cluster_check::nhc
