#include "checks/catalog.h"
#include "runner/policy.h"
#include "tests/support/support.h"

namespace cluster_check::config_test {
namespace {

const Catalog& catalog() {
    static const Catalog with_plugin{built_in_checks(), Strings{"/p/scratch"}};
    return with_plugin;
}

Config config_of(const std::string& text) {
    const ConfigFile file{"site.toml", text};
    return parse_config({&file, 1}, catalog(), "cn017");
}

std::vector<Instance> plan_of(const std::string& text, const Selection& selection) {
    return make_plan(catalog(), config_of(text), selection);
}

/// "id(name) id ..."
std::string ids(const std::string& text, const Selection& selection) {
    Strings all;
    for (const Instance& each : plan_of(text, selection)) {
        all.push_back(std::string{each.check->id} +
                      (each.name.empty() ? "" : "(" + each.name + ")"));
    }
    return join(all, " ");
}

std::string value(const Instance& instance, const char* name) {
    const Setting* const setting = instance.settings.lookup(name);
    return setting == nullptr ? "none" : join(setting->values, "|");
}

TEST_CASE("config: each mistake names its line, and the nearest right name") {
    const std::pair<const char*, const char*> cases[] = {
        {"\ntimout = '2s'", "site.toml:2: unknown key 'timout'; did you mean 'timeout'?"},
        {"[[check]]\nid = 'fabric.port'",
         "site.toml:2: unknown check 'fabric.port'; did you mean 'fabric.ports'?"},
        {"[[check]]\nid = 'fabric.ports'\nmin_rat = 1",
         "site.toml:3: unknown fabric.ports parameter 'min_rat'; did you mean 'min_rate'?"},
        {"[[check]]\nid = 'fabric.ports'\nhosts = 'other'\nmin_rate = 'fast'",
         "site.toml:4: fabric.ports.min_rate: 'fast' is not a rate"},
        {"[[check]]\nid = 'limits.files'\nmin = [1]",
         "site.toml:3: limits.files.min: takes one value"},
        {"[[check]]\nid = 'limits.files'\naction = 'drian'", "did you mean 'drain'?"},
        {"[[check]]\nid = 'limits.files'\nhosts = 'cn[1-'",
         "site.toml:3: hosts: a [ is never closed"},
        {"[[check]]\nid = 'limits.files'\nmin = 1\nMIN = 2", "site.toml:4: 'min' is given twice"},
        {"[[check]]\nid = 'fs.mounts'\ntype = 'nfs'",
         "site.toml:1: fs.mounts: 'type' means nothing without 'path'"},
        {"[[check]]\nid = 'plugin.scrach'", "did you mean 'plugin.scratch'?"},
        {"[[check]]\nmin = 1", "site.toml:1: this [[check]] has no id"},
        {"timeout = 2s", "need quotes"},
        {"timeout = “2s”", "straight quotes"},
        {"timeout = '0s'", "must be longer than 0"},
        {"version = 2", "this program reads version 1"},
        {"[[waiver]]\ncheck = 'fabric'", "needs a check and a reason"},
        {"[[waiver]]\ncheck = 'fabric.ports'\ncode = 'port-dwon'\nreason = 'r'",
         "site.toml:3: unknown fabric.ports code"},
        {"[[waiver]]\ncheck = 'fs'\nreason = 'r'\nuntil = '01/02/2027'",
         "site.toml:4: until: '01/02/2027' is not a date"},
        {"[profile.quick]\nchecks = ['deamon']", "did you mean 'daemon'?"},
    };
    for (const auto& mistake : cases)
        CHECK_HAS(refusal([&] { plan_of(mistake.first, {}); }), mistake.second);
}

TEST_CASE("config: deep nesting is refused, and dots in text are not nesting") {
    std::string key = "a";
    for (int i = 0; i < 200'000; ++i) key += ".a";
    CHECK_HAS(refusal([&] { config_of(key + " = 1"); }),
              "site.toml:1: nested deeper than the limit of 32");
    CHECK_HAS(refusal([&] { config_of("a = " + std::string(200'000, '[')); }), "32");
    CHECK(refusal([&] { config_of(fmt::format("title = '''{0}\n{0}''' # {0}", key)); }) ==
          "accepted");
}

TEST_CASE("config: letter case, dashes and quotes round a number make no difference") {
    const auto plan = plan_of("Title = 'Site'\n[[Check]]\nID = 'Fabric.Ports'\nMin-Active = '2'",
                              {.checks = {"fabric.ports"}});
    CHECK(value(plan.at(0), "min_active") == "2");
}

TEST_CASE("config: later entries override, and other hosts' do not count") {
    const auto plan = plan_of(R"(check = [
        {id = 'limits.files', min = 1, max = 9},
        {id = 'limits.files', hosts = ['cn*', '!cn001'], min = 2},
        {id = 'limits.files', hosts = ['cn*', '!cn017'], min = 3},
        {id = 'plugin.elsewhere', hosts = 'gpu*'}])",
                              {.checks = {"limits.files"}});
    REQUIRE(plan.size() == 1);
    CHECK(value(plan[0], "min") == "2");
    CHECK(value(plan[0], "max") == "9");
}

TEST_CASE("config: a target or a name makes one more instance") {
    const std::string text = R"(check = [
        {id = 'fs.mounts', path = '/a'}, {id = 'fs.mounts', path = '/a'},
        {id = 'fs.mounts', name = 'b', path = '/b'}, {id = 'fs.mounts', name = 'b', type = 'nfs'}])";
    CHECK(ids(text, {.checks = {"fs.mounts"}}) == "fs.mounts(/a) fs.mounts(/a #2) fs.mounts(b)");
    CHECK(value(plan_of(text, {.checks = {"fs.mounts"}})[2], "type") == "nfs");
    CHECK_FALSE(contains(ids(text + "\n", {.skip = {"fs"}}), "fs."));
}

TEST_CASE("--set: it overrides every instance, or names a target of its own") {
    const std::string text = "check = [{id = 'fs.mounts', path = '/a', type = 'nfs'}]";
    const auto with = [&](const Strings& sets) {
        return plan_of(text, {.checks = {"fs.mounts"}, .overrides = sets});
    };
    CHECK(value(with({"fs.mounts.type=xfs"}).at(0), "type") == "xfs");
    const auto plan =
        with({"fs.mounts.path=/b", "fs.mounts.options=['rw', 'a,b']", "fs.mounts.path=/c"});
    REQUIRE(plan.size() == 3);
    CHECK(value(plan[0], "options") == "none");
    CHECK(value(plan[1], "options") == "rw|a,b");
    CHECK(plan[2].name == "/c");
    CHECK_HAS(refusal([&] { with({"fs.mounts=1"}); }), "CHECK.PARAMETER=VALUE");
    CHECK_HAS(refusal([&] { with({"limits.files.mni=1"}); }), "--set limits.files.mni=1: unknown");
}

TEST_CASE("selection: profiles, names, and what the config has an entry for") {
    const auto runs = [](const std::string& text, const Selection& selection, const char* id) {
        return contains(ids(text, selection), id);
    };
    CHECK(ids("", {.profile = "prolog"}) ==
          "clock.sync fabric.errors fabric.ports fs.mounts fs.space memory.ecc memory.size");
    CHECK(runs("", {}, "plugin.scratch"));
    CHECK_FALSE(runs("", {}, "udev.scan"));
    CHECK(runs("", {.profile = "full"}, "udev.scan"));
    CHECK(runs("[[check]]\nid = 'udev.scan'", {.profile = "prolog"}, "udev.scan"));
    CHECK(
        ids("", {.checks = {"limits", "*.scan"}, .profile = "prolog", .skip = {"limits.[mt]*"}}) ==
        "limits.files udev.scan");
    CHECK(ids("[profile.quick]\nchecks = ['daemon']\n[[check]]\nid = 'udev.scan'",
              {.profile = "quick"}) == "daemon.reachable daemon.running");
    CHECK_FALSE(
        runs("check = [{id = 'fs.mounts', path = '/a'}, {id = 'fs.mounts', enabled = false}]", {},
             "fs.mounts"));
    CHECK_HAS(refusal([] { ids("", {.profile = "prologue"}); }), "did you mean 'prolog'?");
}

TEST_CASE("selection: the command line's time-out outranks the config's") {
    const std::string text = "timeout = '2s'\n[[check]]\nid = 'limits.files'\ntimeout = '3s'";
    CHECK(plan_of(text, {.checks = {"limits.threads"}})[0].handling.timeout == 2s);
    CHECK(plan_of(text, {.checks = {"limits.files"}})[0].handling.timeout == 3s);
    CHECK(plan_of(text, {.checks = {"limits.files"}, .timeout = 1s})[0].handling.timeout == 1s);
}

TEST_CASE(
    "policy: a waiver holds through its last day, for what it names, and never for an error") {
    const Config config = config_of(
        "[[waiver]]\ncheck = 'fabric'\nsubject = 'mlx5_1:*'\nuntil = 2027-01-31\nreason = 'on "
        "order'");
    const auto judged = [&](Status status, const char* subject, const char* today,
                            const Handling& handling = {}) {
        Result result{
            .check = "fabric.ports",
            .findings = {{.status = status, .subject = subject, .action = Action::drain}}};
        apply_policy(result, handling, config.waivers, today);
        return result;
    };
    CHECK(judged(Status::fail, "mlx5_1:1", "2027-01-31").status() == Status::pass);
    CHECK(judged(Status::fail, "mlx5_1:1", "2027-01-31").findings[0].waived == "on order");
    CHECK(judged(Status::fail, "mlx5_1:1", "2027-02-01").notes.at(0) ==
          "the waiver at site.toml:1 ended on 2027-01-31");
    CHECK(judged(Status::fail, "mlx5_0:1", "2027-01-01").status() == Status::fail);
    CHECK(judged(Status::error, "mlx5_1:1", "2027-01-01", {.severity = Status::warn}).status() ==
          Status::error);
    CHECK(judged(Status::fail, "x", "", {.severity = Status::warn}).findings[0].action ==
          std::nullopt);
    CHECK(judged(Status::fail, "x", "", {.action = Action::hold}).findings[0].action ==
          Action::hold);
}

TEST_CASE("config: an empty list of targets is refused") {
    CHECK_HAS(refusal([] { config_of("[[check]]\nid = 'fs.space'\npath = []"); }),
              "fs.space.path: the list is empty");
}

}  // namespace
}  // namespace cluster_check::config_test
