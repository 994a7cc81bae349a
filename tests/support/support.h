// Everything a unit test needs.
#pragma once

#include <doctest/doctest.h>

#include <ostream>

#include "checks/check.h"
#include "tests/support/fake_node.h"

namespace cluster_check {

/// Runs a built-in check in this process. `settings` are "PARAM=VALUE", as after --set.
/// Also asserts what every result owes: declared codes, what was found and expected, a remedy.
Result run_check(std::string_view id, const Node& node, const Strings& settings = {},
                 const Job& job = {});

/// The status and each finding's code, with its subject if it has one: "fail port-down(mlx5_0:1)".
std::string verdict(const Result& result);

/// Every remedy's text and command, of all findings.
std::string advice(const Result& result);

/// Like CHECK(contains(text, part)), but a failure shows the text.
#define CHECK_HAS(text, part)                                  \
    do {                                                       \
        const std::string whole_text{text};                    \
        CHECK_MESSAGE(contains(whole_text, part), whole_text); \
    } while (false)

/// The message of the BadInput that `action` throws, or "accepted".
std::string refusal(const std::function<void()>& action);

/// A new folder that is removed at the end of the test.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] std::string path(std::string_view name = {}) const;
    /// Writes a file, with the folders above it, and returns its path.
    std::string write(std::string_view name, std::string_view text, mode_t mode = 0644) const;

private:
    std::string folder_;
};

std::ostream& operator<<(std::ostream& out, const Json& json);
std::ostream& operator<<(std::ostream& out, Status status);

}  // namespace cluster_check
