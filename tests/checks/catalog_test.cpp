#include "checks/catalog.h"

#include <set>

#include "runner/entry.h"
#include "tests/support/support.h"

namespace cluster_check::catalog_test {
namespace {

static_assert(!std::is_default_constructible_v<Remedies>, "a finding needs a remedy");

TEST_CASE("catalogue: every declaration is complete") {
    std::set<std::string_view> ids;
    for (const Check* check : built_in_checks()) {
        INFO(check->id);
        CHECK(ids.insert(check->id).second);
        CHECK(Pattern{"/^[a-z]+\\.[a-z-]+$/"}.matches(check->id));
        const Manual& manual = check->manual;
        for (const auto text :
             {check->summary, manual.symptoms, manual.cause, manual.reads, manual.cures})
            CHECK(!trim(text).empty());
        CHECK(!check->codes.empty());
        for (const ParamInfo& param : check->params) {
            INFO(param.name);
            CHECK(!param.help.empty());
            CHECK_FALSE(
                Pattern{"/^(id|name|hosts|enabled|timeout|severity|action|repair)$/"}.matches(
                    param.name));
            if (!param.fallback.empty())
                CHECK_NOTHROW(param.validate({.values = {std::string{param.fallback}}}));
        }
    }
}

TEST_CASE("catalogue: an empty tree is no ground for a verdict") {
    for (const Check* check : built_in_checks()) {
        INFO(check->id);
        CHECK(verdict(run_check(check->id, FakeNode{}.as_captured())) == "skip");
    }
}

}  // namespace
}  // namespace cluster_check::catalog_test
