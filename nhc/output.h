// The text of an imported config: each old line as a comment, and its entries below it.
#pragma once

#include <map>
#include <set>

#include "core/json.h"
#include "core/quantity.h"

namespace cluster_check::nhc {

/// Throws BadInput once the config is larger than a config may be.
class Output {
public:
    /// Comments and blank lines, as they are.
    void keep(const Strings& written);

    /// Starts a rule. Its remarks come next, and then its entries.
    void quote(std::size_t number, const Strings& written);
    void remark(std::string_view text);
    /// Makes its name unique.
    void add(const Json& entry, const Strings& hosts);
    void end_rule();

    /// The whole config. `scheduler` is NHC_RM; with `observe`, hooks drain nothing.
    [[nodiscard]] std::string finish(std::string_view scheduler, bool observe) const;

private:
    void check_size() const;

    std::string text_;
    std::string entries_;  ///< Of the rule that is being written.
    std::set<std::string> ids_;
    Duration longest_{};  ///< Of the entries' time-outs.
    std::map<std::pair<std::string, std::string>, std::size_t> names_;
};

}  // namespace cluster_check::nhc
