#include <random>

#include "checks/catalog.h"
#include "hooks/consumers.h"
#include "runner/config.h"
#include "tests/support/support.h"

namespace cluster_check::hooks::adapters_test {
namespace {

using State = NodeStanding::State;

State in_slurm(const std::string& state, const char* reason) {
    return parse_sinfo(fmt::format("cn1|batch|{}|{}\n", state, reason)).at(0).state;
}

TEST_CASE("hooks: every state and suffix that Slurm prints") {
    const char* const ours = "cluster-check: fs.mounts /home: gone";
    for (const std::string suffix : {"", "*", "~", "#", "!", "%", "$", "@", "^", "-", "+"}) {
        CAPTURE(suffix);
        for (const char* word :
             {"idle", "alloc", "allocated", "mix", "MIXED", "completing", "maint", "reserved",
              "planned", "blocked", "unknown", "reboot", "novel"}) {
            CHECK(in_slurm(word + suffix, "none") == State::in_service);
            CHECK(in_slurm(word + suffix, "new kernel") ==
                  (word == std::string{"reboot"} ? State::untouchable : State::spoken_for));
        }
        for (const char* word : {"down", "fail", "failing", "inval", "future", "reboot"})
            CHECK(in_slurm(word + suffix, ours) == State::untouchable);
        const bool awaited = suffix.find_first_of("~!%@^") != std::string::npos;
        for (const char* word : {"drain", "drained", "draining", "drng"})
            CHECK(in_slurm(word + suffix, ours) == (awaited ? State::untouchable : State::drained));
    }
}

TEST_CASE("hooks: a node that Slurm merely lost sight of can be drained as it comes back") {
    CHECK(in_slurm("down*", "Not responding") == State::in_service);
    CHECK(in_slurm("down", "Node unexpectedly rebooted") == State::untouchable);
}

TEST_CASE("hooks: Slurm's own words are no administrator's") {
    CHECK(in_slurm("mixed@", "reboot requested") == State::in_service);
    const std::string ours =
        format_reason({.checks = {"a.b"}, .detail = ": x : y", .instance = digest("")});
    const auto read = [&](const char* state, const char* added) {
        return parse_sinfo(fmt::format("cn1|batch|{}|{}{}\n", state, ours, added)).at(0).reason;
    };
    CHECK(read("drained", " : Not responding : reboot issued") == ours);
    CHECK(read("drained", " : keep : reboot issued") == ours + " : keep");
    CHECK(read("mixed@", "").empty());
}

TEST_CASE("hooks: the seal is a stored format, and any change of words breaks it") {
    const std::string text = format_reason(
        {.checks = {"fs.mounts"}, .detail = " /home: gone", .instance = digest("/home")});
    CHECK(text == "cluster-check: fs.mounts /home: gone [4917c6]");
    CHECK(parse_reason(text)->instance == digest("/home"));
    for (std::size_t at = text.find("/home"); at <= text.size(); ++at)
        CHECK(!parse_reason(std::string{text}.insert(at, " keep "))->untouched());
    CHECK(!parse_reason("cluster-check: a.b")->untouched());
}

TEST_CASE("hooks: mode and fail_closed are read from a config that is no TOML") {
    const Catalog catalog{built_in_checks()};
    const ConfigFile file{"a.toml",
                          "[[check\r\n[hook.lsf]\r\nmode = \"observe\"\r\nfail_closed = true\r\n"};
    const Config config = parse_config({&file, 1}, catalog, "cn1", true);
    CHECK(config.flaws.at(0).doubts == "*");
    CHECK(config.hooks.of("lsf").observe);
    CHECK(config.hooks.of("lsf").fail_closed);
    CHECK(!config.hooks.of("pbs").fail_closed);
    CHECK_HAS(refusal([&] { parse_config({&file, 1}, catalog, "cn1"); }), "a.toml:1");
}

TEST_CASE("hooks: sinfo's folded nodes, and reasons with bars and lines") {
    const auto rows = parse_sinfo("cn[1-3]|a|idle|none\ncn4|a|drained|x | y\nsee [1|b|c|d\nz\n");
    REQUIRE(rows.size() == 4);
    CHECK(rows[3].reason == "x | y");
}

TEST_CASE("hooks: PBS's and Flux's states") {
    const auto in_pbs = [](const char* state) {
        const auto text = fmt::format("cn1\n     state = {}\n     comment = a = b\n\n", state);
        CHECK(parse_pbsnodes(text).at(0).reason == "a = b");
        return parse_pbsnodes(text).at(0).state;
    };
    CHECK(in_pbs("job-exclusive") == State::in_service);
    CHECK(in_pbs("offline,job-busy") == State::drained);
    CHECK(in_pbs("offline_by_mom") == State::untouchable);
    CHECK(in_pbs("state-unknown,down,offline") == State::untouchable);
    const auto rows = parse_flux_status("a|draining*|why\na,b|allocated|\nc|exclude|\n");
    REQUIRE(rows.size() == 3);
    CHECK(rows[0].reason == "why");
    CHECK(rows[1].state == State::in_service);
    CHECK(rows[2].state == State::untouchable);
}

TEST_CASE("hooks: whatever a node says, its reason is one short line that reads back") {
    const char* const pieces[] = {"\n", "; also ", "hold: ", "\"", "é", "\x1b[0m", "\xff",
                                  " ",  "x.y",     ",",      ":",  ";", "also"};
    std::mt19937 random{7};
    for (int round = 0; round < 2000; ++round) {
        Reason reason{.hold = random() % 2 == 0, .instance = digest(std::to_string(round))};
        for (auto n = random() % 12 + 1; n > 0; --n)
            reason.checks.push_back(fmt::format("area.check{}", n));
        for (auto n = random() % 60; n > 0; --n)
            reason.detail += pieces[random() % std::size(pieces)];
        const std::size_t longest = round % 2 == 0 ? 79 : usual_reason_length;
        const std::string text = format_reason(reason, longest);
        CAPTURE(text);
        REQUIRE(text.size() <= longest);
        REQUIRE(text.find_first_of("\n\"\x1b") == std::string::npos);
        const auto read = parse_reason(text);
        REQUIRE(read);
        REQUIRE(read->instance == reason.instance);
        REQUIRE(read->hold == reason.hold);
        const Strings cut_short{reason.checks[0], std::string{unnamed_checks}};
        REQUIRE((read->checks == reason.checks || read->checks == cut_short));
    }
}

TEST_CASE("hooks: each name in the config is a consumer") {
    for (const auto name : hook_names) CHECK(find_consumer(name) != nullptr);
    CHECK_HAS(refusal([] { as_periodic(*find_consumer("lsf")); }), "only for");
}

}  // namespace
}  // namespace cluster_check::hooks::adapters_test
