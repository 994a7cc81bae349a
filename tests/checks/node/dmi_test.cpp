#include "tests/support/support.h"

namespace cluster_check::node_dmi {
namespace {

Result run_with(const Strings& settings,
                const Finished& dmidecode = exited(
                    0,
                    "# dmidecode 3.4\n\n"
                    "Handle 0x0000, DMI type 0, 26 bytes\nBIOS Information\n\tVersion: 2.1 "
                    "\n\tCharacteristics:\n\t\tPCI is supported\n\tBIOS Revision: 5.3\n\n"
                    "Handle 0x000D, DMI type 17, 92 bytes\nMemory Device\n\tSpeed: 4800 MT/s\n\n"
                    "Handle 0x000E, DMI type 17, 92 bytes\nMemory Device\n\tSpeed: 4400 MT/s\n")) {
    return run_check("node.dmi", FakeNode::typical().command("dmidecode", dmidecode), settings);
}

TEST_CASE("dmi: lines carry their headings") {
    CHECK(verdict(run_with({})) == "skip");
    for (const std::string line : {"Version: 2.1", "Version: 2.1 ",
                                   "Characteristics: PCI is supported", "BIOS Revision: 5.3"}) {
        CHECK(verdict(run_with({"match=BIOS Information: " + line})) == "pass");
    }
    const Result old = run_with({"match=BIOS Information: Version: 2.2"});
    REQUIRE(verdict(old) == "fail line-missing");
    CHECK(old.findings[0].observed == "BIOS Information: Version: 2.1");
    CHECK(verdict(run_with({"match=Version: 2.1"})) == "fail line-missing");
    CHECK(verdict(run_with({"match=Version: 2.1", "raw=true"})) == "pass");
}

TEST_CASE("dmi: records by type and handle") {
    CHECK(verdict(run_with({"match=!*4400*", "type=Memory Device"})) == "fail line-forbidden");
    CHECK(verdict(run_with({"match=!*4400*", "type=17", "handle=0x000D"})) == "pass");
    CHECK(verdict(run_with({"match=*4400*", "type=0"})) == "fail line-missing");
    CHECK(verdict(run_with({"match=!*4400*", "type=0", "handle=0x000D"})) == "fail no-record");
}

TEST_CASE("dmi: without the tables there is no verdict") {
    CHECK(verdict(run_with({"match=!x"}, exited(1, "", "Permission denied"))) ==
          "error unreadable");
    CHECK(verdict(run_with({"match=!x"}, exited(0, "# No SMBIOS nor DMI entry point found\n"))) ==
          "error unreadable");
}

}  // namespace
}  // namespace cluster_check::node_dmi
