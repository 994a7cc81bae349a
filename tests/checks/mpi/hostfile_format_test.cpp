#include "checks/mpi/hostfile_format.h"

#include <random>

#include "tests/support/support.h"

namespace cluster_check::mpi_hostfile {
namespace {

std::string hosts_in(std::string_view text) {
    Strings all;
    for (const Host& host : parse_host_file(text, "hosts").hosts) {
        all.push_back(fmt::format("{}:{}", host.name, host.slots));
    }
    return join(all, " ");
}

std::string refusal_of(std::string_view text) {
    return refusal([&] { parse_host_file(text, "hosts"); });
}

TEST_CASE("host file: every dialect gives the same hosts") {
    for (const std::string text : {
             "cn1 slots=2\ncn2 slots=2 max_slots=8\n",
             "cn1 cpu = 2 # first\n// spare\n/* cn3\ncn4 */\ncn2 max-slots=2",
             "cn1:2\ncn2:2 binding=user:0,2 user=ada\n",
             "cn1:2:mlx5_0\nada@cn2:2\n",
             "cn1\ncn1\ncn2\ncn2\n",
             "cn1 cn2 cn1 cn2\n",
             "cn1 2 all.q@cn1 UNDEFINED\ncn2 2 all.q@cn2 0,0:0,1\n",
             "cn1 ncpus=2 ifhn=cn1-ib\ncn2 2\n",
             "cn[1-2]:2\n",
             "cn1*2,cn2*2\n",
             "rank 0=cn1 slot=0\nrank 1=cn1 slot=1\ncn2 slots=2\n",
         }) {
        CHECK_MESSAGE(hosts_in(text) == "cn1:2 cn2:2", text);
    }
    CHECK(hosts_in("head\nalpha 4\n10.0.0.1:2\nfe80::1\n") ==
          "head:1 alpha:4 10.0.0.1:2 fe80::1:1");
}

TEST_CASE("host file: however it was saved, it reads the same and the form is noted") {
    const std::pair<std::string, Form> cases[] = {
        {"cn1:2\r\n\r\ncn2:2\r\n", Form::carriage_return},
        {"cn1:2\rcn2:2\r", Form::bare_carriage_return},
        {"\xef\xbb\xbf# hosts\ncn1:2\ncn2:2", Form::byte_order_mark},
        {"CN1 SLOTS=2\n\tCn2  Slots=2 \n", Form::other_option},
        {"Hosts for run 12\n\ncn1:2\ncn2:2\n", Form::title},
        {"host;slots\ncn1;2\n;\ncn2;2\n", Form::title},
        {"\"cn1\",\"2\",\ncn2\xc2\xa0slots=2\n", Form::decoration},
        {"cn1: 2\ncn2 : 2\n", Form::decoration},
    };
    for (const auto& [text, form] : cases) {
        CHECK(hosts_in(text) == "cn1:2 cn2:2");
        CHECK(parse_host_file(text, "hosts").first(form) != nullptr);
    }
    CHECK(hosts_in(std::string_view{"\xff\xfen\0001\0\n\0", 8}) == "n1:1");
    CHECK(parse_host_file("# all\n  cn1\n\ncn2 # spare\n", "hosts").quirks.empty());
}

TEST_CASE("host file: a spreadsheet's table is read by its headings") {
    for (const std::string text : {
             "Slots,Host\n2,cn1\n2,cn2\n",
             "host,slots,note\ncn1,2,checked\ncn2,2,\"slow, old\"\n",
             "sep=;\nnode;cores\ncn1;2.0\ncn2;2.0\nTotal;4\n",
             "rack\thost\tcpus\n\tcn1\t2\n7\tcn2\t2\n",
         }) {
        CHECK_MESSAGE(hosts_in(text) == "cn1:2 cn2:2", text);
    }
    CHECK(refusal_of("host,slots\nbig one,2\n") == "hosts:2: 'big one' is not a host's name");
    CHECK(refusal_of("host,slots\ncn1,NaN\n") == "hosts:2: 'NaN' is not a number of slots");
    CHECK(refusal_of("host,slots\ncn1,\n") == "hosts:2: '' is not a number of slots");
}

TEST_CASE("host file: a refusal names the line and the cause") {
    CHECK(refusal_of("cn1\ncn2 slots=many\n") == "hosts:2: 'many' is not a number of slots");
    CHECK(refusal_of("cn1:-4\n") == "hosts:1: '-4' is not a number of slots");
    CHECK(refusal_of("cn1:2 slots=2\n") == "hosts:1: two counts of slots for one host");
    CHECK(refusal_of("cn1 slots=4 max_slots=2\n") == "hosts:1: max_slots is less than slots");
    CHECK(refusal_of("cn1 slots 4\n") == "hosts:1: 'slots' is not a host's name");
    CHECK(refusal_of("# none\n\n") == "hosts: names no host");
    CHECK(refusal_of(std::string_view{"\177ELF\0\0", 6}) == "hosts:1: this is not a text file");
    CHECK_HAS(refusal_of("cn[1-99999999]\n"), "hosts:1: ");
    CHECK_HAS(refusal_of(std::string(largest_host_file + 1, 'x')), "64 MiB");
}

TEST_CASE("host file: no name or user can pass for an option") {
    CHECK_HAS(refusal_of("cn1\n-v\n"), "'-v' is not a host's name");
    CHECK_HAS(refusal_of("-v@cn1\n"), "'-v' is not a user's name");
    std::mt19937 random{1};
    const std::string_view letters = "--cn12 \n:=@,[]*.#/\"";
    for (int round = 0; round < 3000; ++round) {
        std::string text;
        for (auto left = random() % 12; left > 0; --left)
            text += letters[random() % letters.size()];
        if (refusal_of(text) != "accepted") continue;
        for (const Host& host : parse_host_file(text, "hosts").hosts) {
            REQUIRE_MESSAGE(!(host.name.starts_with('-') || host.user.starts_with('-')), text);
        }
    }
}

TEST_CASE("host file: a host is found with or without its domain") {
    const HostFile file = parse_host_file("cn1.example\ncn10 slots=4\n", "hosts");
    CHECK(file.slots() == 5);
    CHECK(!file.find("CN1")->counted);
    CHECK(file.find("cn10.example")->counted);
    CHECK(file.find("cn1.other") == nullptr);
}

}  // namespace
}  // namespace cluster_check::mpi_hostfile
