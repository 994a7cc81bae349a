#include "core/quantity.h"

#include "tests/support/support.h"

namespace cluster_check::quantity_test {
namespace {

TEST_CASE("quantities: every usual spelling") {
    CHECK(parse_count(" 4096 ") == 4096);
    CHECK(parse_count("64k") == 64000);
    CHECK(parse_count("Unlimited") == unlimited);
    CHECK(parse_count("18446744073708503040") == 18446744073708503040U);
    for (const auto* text :
         {"1536MiB", "1536 mb", "1.5G", "1.5 GiB", "1610612736", "1610612736B"}) {
        CHECK(parse_bytes(text) == 1536 * MiB);
    }
    for (const auto* text : {"120", "120s", "2m", "2 min", "120000ms"})
        CHECK(parse_duration(text) == 2min);
    for (const auto* text : {"200", "200Gb/s", "200 Gbps", "200 Gb/sec", "200000Mb/s"})
        CHECK(parse_rate(text) == 200);
    CHECK(parse_percent("12.5 %") == 0.125);
    CHECK(parse_flag("Yes"));
}

TEST_CASE("quantities: nothing doubtful is guessed at") {
    for (const auto* text :
         {"", "-1", "1.5", "12x", "1,024", "1e3", "18446744073709551616", "19e"}) {
        CHECK_THROWS_AS(parse_count(text), BadInput);
    }
    for (const auto* text : {"16EiB", "1.5", "MB", "4 quarts"})
        CHECK_THROWS_AS(parse_bytes(text), BadInput);
    for (const auto* text : {"5 parsecs", "-5s", "99999999999999999999d"})
        CHECK_THROWS_AS(parse_duration(text), BadInput);
    CHECK_THROWS_AS(parse_rate("25GB/s"), BadInput);
    CHECK_THROWS_AS(parse_percent("101%"), BadInput);
    CHECK_THROWS_AS(parse_number("nan"), BadInput);
}

TEST_CASE("quantities: as people read them") {
    CHECK(format_bytes(64 * KiB) == "64 KiB");
    CHECK(format_bytes(1536 * MiB) == "1.5 GiB");
    CHECK(format_duration(750ms) == "750 ms");
    CHECK(format_duration(90min) == "90 min");
    CHECK(format_rate(2.5) == "2.5 Gb/s");
    CHECK(format_rate(0.1) == "100 Mb/s");
}

TEST_CASE("quantities: sums stop instead of wrapping") {
    CHECK(capped_product(unlimited / 2, 3) == unlimited);
    CHECK(capped_sum(unlimited - 1, 2) == unlimited);
    CHECK(left_of(3, 5) == 0);
    CHECK(left_of(unlimited, 5) == unlimited);
}

}  // namespace
}  // namespace cluster_check::quantity_test
