#include "tests/support/support.h"

#include <filesystem>

#include "checks/catalog.h"
#include "runner/plan.h"
#include "sys/files.h"
#include "sys/state_folder.h"
#include "tests/support/scene.h"

namespace cluster_check {
namespace {

void check_obligations(const Check& check, const Result& result) {
    CHECK_MESSAGE(!result.summary.empty(), "a result needs a summary");
    for (const Finding& finding : result.findings) {
        INFO("finding ", finding.code);
        const auto is_it = [&](const Code& code) { return code.name == finding.code; };
        const bool declared =
            is_it(unreadable) || std::any_of(check.codes.begin(), check.codes.end(), is_it);
        CHECK(declared);
        CHECK(!finding.observed.empty());
        CHECK(!finding.expected.empty());
        for (const Remedy& remedy : finding.remedies) CHECK(!remedy.text.empty());
    }
}

}  // namespace

Result run_check(std::string_view id, const Node& node, const Strings& settings, const Job& job) {
    static const Catalog catalog{built_in_checks()};
    Selection selection{.checks = {std::string{id}}};
    for (const auto& setting : settings)
        selection.overrides.push_back(fmt::format("{}.{}", id, setting));
    const Instance instance = make_plan(catalog, {}, selection).at(0);
    Result result = evaluate({*instance.check, node, instance.settings, job});
    check_obligations(*instance.check, result);
    if (const char* const folder = std::getenv("CLUSTER_CHECK_SCENES");
        folder != nullptr && dynamic_cast<const FakeNode*>(&node) != nullptr) {
        const std::string scene = write_scene(id, selection.overrides, job, node);
        sys::write_whole(fmt::format("{}/{}", folder, sys::record_name(id, scene)), scene, 0644);
    }
    return result;
}

std::string verdict(const Result& result) {
    std::string text{name_of(result.status())};
    for (const Finding& finding : result.findings) {
        text += " " + finding.code + (finding.subject.empty() ? "" : "(" + finding.subject + ")");
    }
    return text;
}

std::string advice(const Result& result) {
    std::string text;
    for (const Finding& finding : result.findings) {
        for (const Remedy& remedy : finding.remedies) {
            text += fmt::format("{}: {} {}\n", name_of(remedy.who), remedy.text, remedy.command);
        }
    }
    return text;
}

std::string refusal(const std::function<void()>& action) {
    try {
        action();
    } catch (const BadInput& error) {
        return error.what();
    }
    return "accepted";
}

Scratch::Scratch() : folder_{"/tmp/cluster-check-test.XXXXXX"} {
    REQUIRE(::mkdtemp(folder_.data()) != nullptr);
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const {
    return name.empty() ? folder_ : fmt::format("{}/{}", folder_, name);
}

std::string Scratch::write(std::string_view name, std::string_view text, mode_t mode) const {
    std::string file = path(name);
    std::filesystem::create_directories(dir_name(file));
    REQUIRE(sys::write_whole(file, text, mode) == 0);
    return file;
}

std::ostream& operator<<(std::ostream& out, const Json& json) { return out << json.dump(); }
std::ostream& operator<<(std::ostream& out, Status status) { return out << name_of(status); }

}  // namespace cluster_check
