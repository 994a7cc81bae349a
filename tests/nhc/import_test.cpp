// Lines, masks, variables, and the mistakes that NHC keeps quiet about.
#include <random>

#include "tests/nhc/imported.h"

namespace cluster_check::nhc {
namespace {

/// Which of some hosts a mask selects.
std::string selected_by(const std::string& mask) {
    Strings hosts;
    for (const char* host : {"n1", "n3", "n05", "n13", "n13.example.org", "login"}) {
        if (!planned(mask + " || check_hw_eth lo", host).empty()) hosts.emplace_back(host);
    }
    return join(hosts, " ");
}

TEST_CASE("import: masks") {
    CHECK(selected_by("*") == "n1 n3 n05 n13 n13.example.org login");
    CHECK(selected_by("n?") == "n1 n3");
    CHECK(selected_by("n[13]") == "n1 n3");
    CHECK(selected_by("!n*") == "login");
    CHECK(selected_by("/3$/") == "n3 n13 n13.example.org");
    CHECK(selected_by("@(login|n0[!0-4])") == "n05 login");
    CHECK(selected_by("{n[10-1],n3}") == "n3 n05");
    CHECK(selected_by("{n1,login,n3}") == "n1");
    CHECK(selected_by("!{login}") == selected_by("*"));
    CHECK_HAS(planned("@gpu@ || check_hw_eth lo"), "if mcheck");
}

TEST_CASE("import: lines are read as NHC reads them") {
    CHECK(planned("*||check_hw_eth \\\n  lo # why") == "net.links interface=lo up=false");
    CHECK(became(R"(check_file_contents /a 'x\.y' "a   b" 'p\\*q' a#b)") ==
          R"(file.contents path=/a match=x.y,a b,p\*q,a#b)");
    const std::string config =
        import_config("# Our\tcluster\n\n* || check_hw_eth lo # why\n").config;
    CHECK_HAS(config, "# Our\tcluster\n\n# line 3: * || check_hw_eth lo # why\n[[check]]");
    CHECK_HAS(config, "[hook.slurm-health]\nprofile = \"nhc\"\nrepair = true\n# mode");
    CHECK_HAS(import_config("* || MARK_OFFLINE=0\n* || own\n", {"NHC_RM=lsf"}).config,
              "[hook.lsf]\nprofile = \"nhc\"\nrepair = true\nmode = \"observe\"");
}

TEST_CASE("import: variables and arithmetic") {
    CHECK(
        planned(
            "* || export N=2 P='1 2'\n* || N=$((N*(3+010)-2**2))\n* || check_ps_loadavg $P ${N}") ==
        "cpu.load max_1m=1 max_5m=2 max_15m=18");
    CHECK(planned("* || E=\n* || check_ps_loadavg \"$E\" $E ${E:-4} ${U-5}") ==
          "cpu.load max_5m=4 max_15m=5");
    CHECK(became("check_ps_loadavg $((2*HW_CORES)) $HW_THREADS 9") ==
          "cpu.load max_1m=2/core max_5m=1/thread max_15m=9");
    CHECK(became("check_ps_loadavg $((HW_CORES+2))") ==
          by_nhc("check_ps_loadavg $((HW_CORES+2))", "check_hw_cpuinfo; "));
    CHECK(became("check_ps_loadavg $((1/0))") == by_nhc("check_ps_loadavg $((1/0))"));
    CHECK(planned("* || A=$(id)\n* || check_hw_eth $A") == by_nhc("check_hw_eth $A", "A=$(id); "));
    CHECK_HAS(planned("* || A=1\n* || . /etc/x\n* || check_hw_eth $A"),
              by_nhc("check_hw_eth $A", "A=1; . /etc/x; "));
    CHECK_HAS(planned("* || A=1\n* || if x; then A=2; fi\n* || check_hw_eth $A"),
              by_nhc("check_hw_eth $A", "A=1; eval 'if x; then A=2; fi'; "));
    CHECK(import_config("* || check_hw_eth $A\n", {"A=eth0"}).tally.translated == 1);
}

TEST_CASE("import: a variable that is set under masks") {
    const std::string text = "* || N=1\ngpu* || N=2\n{cn[01-09]} || N=3\n";
    for (const auto& [host, load] : {std::pair{"login", "1"}, {"gpu7", "2"}, {"cn05", "3"}}) {
        CHECK(planned(text + "* || check_ps_loadavg $N", host) ==
              std::string{"cpu.load max_1m="} + load);
    }
    CHECK(planned(text + "gpu* || check_ps_loadavg $N", "gpu7") == "cpu.load max_1m=2");
    CHECK(planned(text + "{cn[05-20]} || check_ps_loadavg $N", "cn05") == "cpu.load max_1m=3");
    CHECK(planned(text + "{cn[05-20]} || check_ps_loadavg $N", "cn15") == "cpu.load max_1m=1");
    CHECK(planned(text + "{cn[05-20]} || check_ps_loadavg $N", "cn01").empty());
    CHECK_HAS(planned(text + "*7 || check_ps_loadavg $N", "gpu7"), "'gpu*'; then N=2; fi;");
}

TEST_CASE("import: mistakes are named") {
    const std::pair<const char*, const char*> cases[] = {
        {"\n* check_hw_eth lo\n", "2: it has no '||'"},
        {" || check_hw_eth lo\n", "1: one side"},
        {"# off \\\n* || check_hw_eth lo\n", "line 2 is part of it"},
        {"* || check_hw_eth lo", "without a newline"},
        {"* || check_fs_used / 100%\r\n", "CRLF"},
        {"* || check_hw_eth \u201clo\u201d\n", "typographic"},
        {"* || check_hw_eth 'lo\n", "left open"},
        {"* || check_fs_free /dev/sda1 10%\n", "a device name"},
        {"* || check_fs_free tmpfs 10%\n", "a device name"},
        {"* || check_fs_mount -f /dev/mapper/home\n", "no mount point"},
        {"* || export TIMEOUT=90\n", "watchdog"},
        {"* || DFI_FLAGS=-Tk\n", "without -i"},
        {"* || check_hw_physmem 1.5G 2G\n", "cannot read the number '1.5G'"},
        {"* || check_hw_physmem 1G\n", "missing maximum"},
        {"* || check_hw_mem_free 1024B\n", "as 1024 kB"},
        {"* || check_file_stat -m 666 /a\n", "as decimal"},
        {"* || check_ps_loadavg $((2*HW_CORES))\n", "are 0 until"},
        {"* || check_cmd_status 'id root'\n", "a program named"},
        {"{n[1-10]} || own\n", "as n[01-10]"},
        {"{n[01-03,05]} || own\n", "cannot read the mask"},
        {"n[01-10] || own\n", "without braces"},
    };
    for (const auto& [text, said] : cases) CHECK_HAS(mistakes_in(text), said);
    CHECK(mistakes_in(
              "* || check_hw_eth lo\n* || check_ps_loadavg $HW_CORES\n* || own '\u201c' # \u201d\n")
              .empty());
    CHECK(became("check_hw_eth \u201clo\u201d") == "net.links interface=lo up=false WARN");
    CHECK_HAS(import_config("* || TIMEOUT=35\n* || own\n").config, "deadline = \"35s\"");
}

TEST_CASE("import: the health check ends before Slurm kills it") {
    CHECK_HAS(import_config("* || TIMEOUT=300\n* || own\n").config, "deadline = \"40s\"");
}

TEST_CASE("import: what steered NHC's whole run is named") {
    const auto with = [](const std::string& line) {
        return import_config("* || A=1\n" + line + "\n* || check_hw_eth lo\n");
    };
    const auto is_lost = [](const Remark& remark) { return remark.kind == Remark::Kind::lost; };
    const auto observes = [](const Import& import) { return contains(import.config, "\nmode = "); };
    for (const std::string line :
         {"login* || exit 0", "* || [ -e /etc/maintenance ] && nhcmain_finish",
          "* || export OFFLINE_NODE=/opt/drain", "* || SLURM_SINFO=/opt/sinfo",
          "login* || export MARK_OFFLINE=0", "* || MARK_OFFLINE=$(cat /etc/mark)",
          "* || MARK_OFFLINE=0\n* || check_ps_loadavg 9\n* || MARK_OFFLINE=1"}) {
        CAPTURE(line);
        const Import import = with(line);
        CHECK(std::count_if(import.remarks.begin(), import.remarks.end(), is_lost) == 1);
        CHECK(observes(import) == contains(line, "MARK_OFFLINE"));
    }
    CHECK(with("* || export MARK_OFFLINE=1").remarks.empty());
    CHECK(!observes(with("* || export MARK_OFFLINE=1")));
}

TEST_CASE("import: input that is too much, or no text") {
    CHECK_HAS(refusal([] { import_config(std::string(most_bytes + 1, '#')); }), "4 MiB");
    CHECK_HAS(refusal([] { import_config("\n* || own \x1b\n"); }), "line 2: it has a control");
    std::string doubling = "* || A=\n";
    for (int i = 0; i < 30; ++i) doubling += "* || A=$A$A\n";
    CHECK(import_config(doubling + "* || check_hw_eth $A\n").tally.delegated == 1);
    CHECK(import_config("* || check_ps_loadavg $((" + std::string(100000, '(') + "\n")
              .tally.delegated == 1);
}

TEST_CASE("import: any lines give a valid config, and each is counted") {
    const Strings masks{"*", "n*", "!n?", "{n[1-9]}", "/a|b/", "[", "/(/", "@(a", "{}", "!*"};
    const Strings starts{"check_fs_mount",
                         "check_fs_used /",
                         "check_hw_physmem",
                         "check_ps_service",
                         "check_file_stat",
                         "check_file_test",
                         "check_cmd_output",
                         "check_ps_loadavg",
                         "check_ps_cpu",
                         "check_net_socket",
                         "check_dmi_data_match",
                         "check_ps_daemon",
                         "A=1",
                         "export",
                         "/bin/x",
                         "if"};
    const Strings parts{"/a", "1",  "5%", "9E",     "-f", "-m",   "-e",     "-r", "-u",
                        "-!", "''", "'",  "\"$A\"", "$A", "A=$A", "${A:-",  "}",  "$((A",
                        "))", "*",  "!",  "/(/",    ";",  "#",    "\u00e9", "0",  "\\\\\\\\."};
    std::mt19937 random{46};
    const auto pick = [&](const Strings& from) { return from[random() % from.size()]; };
    for (int round = 0; round < 300; ++round) {
        std::string text;
        for (int line = 0; line < 6; ++line) {
            text += pick(masks) + " || " + pick(starts);
            for (auto count = random() % 5; count > 0; --count) text += " " + pick(parts);
            text += "\n";
        }
        CAPTURE(text);
        const Tally tally = import_config(text).tally;
        CHECK(tally.translated + tally.delegated + tally.settings + tally.left_out == 6);
        CHECK(refusal([&] { planned(text, "n5"); }) == "accepted");
    }
}

}  // namespace
}  // namespace cluster_check::nhc
