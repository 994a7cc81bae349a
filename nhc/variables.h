// The one shell that all lines of an nhc.conf share: what earlier lines have set, and for whom.
#pragma once

#include <map>
#include <set>

#include "nhc/hosts.h"

namespace cluster_check::nhc {

/// Thrown when an answer differs between the hosts that match `pattern` and the others.
struct DependsOnHost : std::exception {
    explicit DependsOnHost(std::string hosts) : pattern{std::move(hosts)} {}
    std::string pattern;
};

class Variables {
public:
    /// What a line does to the shell.
    enum class Effect {
        none,
        only_sets,  ///< It assigns, and does nothing else.
        also_sets,
    };

    /// Takes note of whatever `line` sets for later ones.
    Effect record(const ShellLine& line, const Mask& mask);

    /// Nothing if no line sets it. Throws NeedsNhc and DependsOnHost.
    [[nodiscard]] std::optional<std::string> value(const std::string& name,
                                                   const Hosts& hosts) const;
    /// Those that commands inherit, but for NHC's own.
    [[nodiscard]] const std::set<std::string>& exported() const { return exported_; }
    [[nodiscard]] bool defines_function(const std::string& name) const {
        return history_.contains(name + "()");
    }

private:
    struct Assignment {
        std::size_t order;
        Mask mask;
        std::optional<std::string> raw;  ///< Nothing if only a shell can tell.
    };

    void assign(std::string_view name, const Mask& mask, std::optional<std::string> raw = {});
    Effect record_command(const Strings& command, const Mask& mask, bool simple);
    [[nodiscard]] const Assignment* latest(const std::string& name, const Hosts& hosts,
                                           std::size_t before) const;
    [[nodiscard]] std::optional<std::string> value_before(const std::string& name,
                                                          const Hosts& hosts, std::size_t before,
                                                          int depth) const;

    std::map<std::string, std::vector<Assignment>> history_;  ///< "*" stands for any name.
    std::size_t count_ = 0;
    std::set<std::string> exported_;
    /// A few lines can ask for endless work, as A=$A$A does. Past this, NHC gets to do it.
    mutable std::int64_t budget_ = 2'000'000;
};

}  // namespace cluster_check::nhc
