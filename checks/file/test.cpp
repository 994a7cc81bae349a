#include <sys/stat.h>

#include "checks/file/attributes.h"
#include "checks/named_path.h"
#include "node/paths.h"
#include "node/users.h"

namespace cluster_check::file_test {
namespace {

struct Stamp {
    static constexpr std::string_view name = "modified or changed";
    static std::string_view parse(std::string_view text) {
        static constexpr std::string_view stamps[] = {"modified", "changed"};
        return stamps[choose("time stamp", text, stamps)];
    }
};

constexpr Param<Many<Path>> path{"path", "", "The file or folder.", ParamInfo::target};
constexpr Param<Flag> must_exist{"exists", "true", "If false, it must not be there."};
constexpr Param<FileKind> kind{"kind", "",
                               "file, directory, link, block, character, pipe or socket."};
constexpr Param<Flag> follow{"follow", "true",
                             "Judge what a link leads to, unless 'kind' is link."};
constexpr Param<Mode> mode{"mode", "", "Its permissions, exactly."};
constexpr Param<Mode> mode_has{"mode_has", "",
                               "Bits that must be set: 1000 is sticky, 4000 setuid."};
constexpr Param<Mode> mode_lacks{"mode_lacks", "", "Bits that must be clear."};
constexpr Param<Text> user{"user", "", "Its owner's name or number."};
constexpr Param<Text> group{"group", "", "Its group's name or number."};
constexpr Param<Flag> readable{"readable", "", "Whether the caller may read it."};
constexpr Param<Flag> writable{"writable", "", "Whether the caller may write to it."};
constexpr Param<Flag> executable{"executable", "", "Whether the caller may run or enter it."};
constexpr Param<Bytes> min_size{"min_size", "", "Its least size; 1 means not empty."};
constexpr Param<Bytes> max_size{"max_size", "", "Its greatest size."};
constexpr Param<Time> min_age{"min_age", "", "Its least age."};
constexpr Param<Time> max_age{"max_age", "", "Its greatest age."};
constexpr Param<Stamp> age_since{"age_since", "modified", "Whether ages are by mtime or by ctime."};
constexpr Param<Count> major_number{"major", "", "A device's major number."};
constexpr Param<Count> minor_number{"minor", "", "A device's minor number."};
constexpr Param<Count> on_device{"on_device", "", "The device that holds it, as from stat -c %d."};
constexpr Param<Flag> negate{"negate", "false", "It must be missing, or fail one of the tests."};
constexpr ParamInfo params[] = {
    path,    must_exist, kind,      follow,       mode,         mode_has,  mode_lacks,
    user,    group,      readable,  writable,     executable,   min_size,  max_size,
    min_age, max_age,    age_since, major_number, minor_number, on_device, negate};

constexpr Code present{"present", "the path should not be there"};
constexpr Code wrong_kind{"wrong-kind", "it is the wrong kind of file"};
constexpr Code wrong_mode{"wrong-mode", "its permissions are wrong"};
constexpr Code wrong_owner{"wrong-owner", "its owner is wrong"};
constexpr Code wrong_access{"wrong-access", "access to it is not as expected"};
constexpr Code wrong_size{"wrong-size", "its size is wrong"};
constexpr Code wrong_age{"wrong-age", "its age is wrong"};
constexpr Code wrong_device{"wrong-device", "its device number is wrong"};
constexpr Code codes[] = {path_missing, path_silent,  present,    wrong_kind, wrong_mode,
                          wrong_owner,  wrong_access, wrong_size, wrong_age,  wrong_device};

/// Compares one file with all that the settings ask of it.
class Comparison {
public:
    Comparison(const Context& context, const std::string& place, const Json& file)
        : node_{context.node}, settings_{context.settings}, place_{place}, file_{file} {}

    std::vector<Problem> problems() && {
        compare_mode();
        compare_owners();
        compare_access();
        compare_size_and_age();
        for (const auto& param : {major_number, minor_number, on_device}) {
            const auto found = file_[param.name].count();
            if (settings_.find(param).value_or(found) == found) continue;
            add(wrong_device, param, fmt::format("{} {}", param.name, found),
                format_count(settings_[param]), "See what replaced it.", "stat");
        }
        return std::move(problems_);
    }

private:
    /// `command` gets the path as its last word.
    void add(const Code& code, const ParamInfo& param, std::string observed,
             const std::string& expected, std::string advice, std::string_view command) {
        problems_.push_back({
            .code = code,
            .subject = place_,
            .observed = std::move(observed),
            .expected = expected + settings_.cite(param),
            .source = "stat",
            .remedies = {Who::admin, std::move(advice),
                         fmt::format("{} {}", command, shell_quote(place_))},
        });
    }

    void compare_mode() {
        const auto whole = file_["mode"].count();
        if (const auto wanted = settings_.find(kind); wanted && *wanted != (whole & S_IFMT)) {
            add(wrong_kind, kind, std::string{FileKind::of(whole)},
                std::string{FileKind::of(*wanted)}, "See what replaced it, and restore it.",
                "stat");
        }
        const auto bits = whole & 07777;
        const auto has = settings_.find(mode_has).value_or(0);
        const auto lacks = settings_.find(mode_lacks).value_or(0);
        const auto right = settings_.find(mode).value_or((bits | has) & ~lacks);
        if (bits == right) return;
        const auto& broken = settings_.given(mode) ? mode
                             : (bits & has) != has ? mode_has
                                                   : mode_lacks;
        // With five digits, chmod also clears a folder's setuid and setgid bits.
        add(wrong_mode, broken, fmt::format("mode {:04o}", bits), fmt::format("{:04o}", right),
            "Set the mode.",
            fmt::format("sudo chmod {:0{}o}", right, (bits & ~right & 06000) != 0 ? 5 : 4));
    }

    void compare_owners() {
        if (const auto name = settings_.find(user)) {
            const auto uid = find_uid(node_, *name);
            if (!uid) {
                throw Unreadable{
                    fmt::format("there is no user '{}'{}", *name, settings_.cite(user))};
            }
            if (*uid != file_["uid"].count()) {
                add(wrong_owner, user, "owned by " + user_label(node_, file_["uid"].count()), *name,
                    "Change the owner.", "sudo chown " + shell_quote(*name));
            }
        }
        if (const auto name = settings_.find(group)) {
            const auto gid = find_gid(node_, *name);
            if (!gid) {
                throw Unreadable{
                    fmt::format("there is no group '{}'{}", *name, settings_.cite(group))};
            }
            if (*gid != file_["gid"].count()) {
                add(wrong_owner, group, fmt::format("group {}", file_["gid"].count()), *name,
                    "Change the group.", "sudo chgrp " + shell_quote(*name));
            }
        }
    }

    void compare_access() {
        for (const auto& param : {readable, writable, executable}) {
            const bool may = file_[param.name].flag();
            if (settings_.find(param).value_or(may) == may) continue;
            const auto said = [&](bool yes) {
                return fmt::format("{}{}", yes ? "" : "not ", param.name);
            };
            add(wrong_access, param, said(may), said(!may),
                "Look at the modes along the path, and for a read-only or noexec mount.",
                "namei -l");
        }
    }

    void compare_size_and_age() {
        const auto size = file_["size"].count();
        const auto bound_size = [&](const Param<Bytes>& bound, const char* side) {
            add(wrong_size, bound, format_bytes(size), side + format_bytes(settings_[bound]),
                "See what writes it.", "ls -ld");
        };
        if (size < settings_.find(min_size).value_or(0)) bound_size(min_size, "at least ");
        if (size > settings_.find(max_size).value_or(size)) bound_size(max_size, "at most ");

        // A server whose clock is ahead dates files in the future.
        const auto stamp = settings_[age_since];
        const Duration age = 1s * std::clamp<std::int64_t>(file_[stamp].integer(), 0, 1LL << 40);
        const auto bound_age = [&](const Param<Time>& bound, const char* side) {
            add(wrong_age, bound,
                fmt::format("{} {} ago", stamp, age < 1s ? "under 1 s" : format_duration(age)),
                fmt::format("{} {} ago", side, format_duration(settings_[bound])),
                "See whether what writes it runs as it should.", "stat");
        };
        if (age < settings_.find(min_age).value_or(age)) bound_age(min_age, "at least");
        if (age > settings_.find(max_age).value_or(age)) bound_age(max_age, "at most");
    }

    const Node& node_;
    const Settings& settings_;
    const std::string& place_;
    const Json& file_;
    std::vector<Problem> problems_;
};

void judge(const Context& context, const std::string& place, const Reply& reply, Verdict& verdict) {
    const Settings& settings = context.settings;
    const bool unwanted = !settings[must_exist] || settings[negate];
    if (is_absent(reply.error)) {
        if (!unwanted) verdict.fail(missing_path(place, settings.cite(path)));
        return;
    }
    if (!path_answered(place, reply, verdict)) return;
    auto problems = Comparison{context, place, reply.value}.problems();
    if (!unwanted) {
        for (Problem& problem : problems) verdict.fail(std::move(problem));
    } else if (problems.empty()) {
        const auto whole = reply.value["mode"].count();
        verdict.fail({
            .code = present,
            .subject = place,
            .observed = fmt::format("{}, mode {:04o}", FileKind::of(whole), whole & 07777),
            .expected = (settings[negate] ? "nothing that passes these tests" : "no such file") +
                        settings.cite(path),
            .source = "stat",
            .remedies = {Who::admin, "Find out why it is there, then change or remove it.",
                         "ls -ld " + shell_quote(place)},
        });
    }
}

void run(const Context& context, Verdict& verdict) {
    const Settings& settings = context.settings;
    const Strings places = settings.all(path);
    if (places.empty()) throw Skip{"no file is configured"};
    if (context.node.captured()) throw Skip{"needs a live node"};
    const bool follows = settings[follow] && settings.find(kind).value_or(0) != S_IFLNK;
    std::vector<Strings> calls;
    for (const auto& place : places) calls.push_back({place, follows ? "follow" : "link"});
    const auto replies = probe_paths(context.node, attributes_probe, calls);
    for (std::size_t i = 0; i < places.size(); ++i) {
        verdict.about(places[i], [&] { judge(context, places[i], replies[i], verdict); });
    }
    if (verdict.result().findings.empty()) verdict.summary(join_some(places, 3) + " as expected");
}

void validate(const Settings& settings) {
    for (const ParamInfo& param : params) {
        settings.require_for({param}, path);
        const bool applies =
            param.name == path.name || param.name == must_exist.name || param.name == follow.name;
        if (!settings[must_exist] && settings.given(param) && !applies) {
            throw BadInput{fmt::format("'{}' contradicts 'exists = false'", param.name)};
        }
    }
    if (settings.given(mode) && (settings.given(mode_has) || settings.given(mode_lacks))) {
        throw BadInput{"'mode' leaves nothing for 'mode_has' or 'mode_lacks' to say"};
    }
    if ((settings.find(mode_has).value_or(0) & settings.find(mode_lacks).value_or(0)) != 0) {
        throw BadInput{"'mode_has' and 'mode_lacks' share a bit"};
    }
    if (settings.given(max_size) && settings.find(min_size) > settings[max_size]) {
        throw BadInput{"'min_size' is above 'max_size'"};
    }
    if (settings.given(max_age) && settings.find(min_age) > settings[max_age]) {
        throw BadInput{"'min_age' is above 'max_age'"};
    }
}

constexpr Manual manual{
    .symptoms = R"(
Jobs fail on one node in odd ways: they cannot write to /tmp, /dev/null fills the disk, munge refuses
its key, or the node runs with last month's configuration.)",
    .cause = R"(
A script changed a mode or an owner, replaced a device with a plain file, or stopped running.)",
    .reads = R"(
stat of each path, and whether the caller may read, write and run it. Nothing is opened. Every test
applies to every path. A path that may depend on a server is asked in a process of its own, and
fails if it gives no answer.

    [[check]]
    id = "file.test"
    path = ["/tmp", "/var/tmp"]
    kind = "directory"
    mode = "1777"

Write modes in quotes; they are always octal. Root may read and write nearly anything, so say
what other users need with 'mode' or 'mode_has'.)",
    .cures = R"(
Each finding gives the chmod or chown to run. For what recurs, give the entry a 'repair' command.)",
};

}  // namespace

extern constexpr Check check{
    .id = "file.test",
    .summary = "A file has the right kind, mode, owner, size and age",
    .scope = Scope::node,
    .cost = Cost::passive,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
};

}  // namespace cluster_check::file_test
