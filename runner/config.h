// The config, as far as it concerns this host. Entries for other hosts are validated and dropped.
#pragma once

#include "runner/catalog.h"
#include "runner/entry.h"
#include "runner/hook_config.h"

namespace cluster_check {

struct Waiver {
    std::string check;  ///< An id, an area or a glob.
    std::optional<Pattern> name;
    std::optional<Pattern> code;
    std::optional<Pattern> subject;
    std::string until;  ///< The last day, as 2027-01-31; empty for no end.
    std::string reason;
    std::string origin;
};

struct Profile {
    std::string name;
    Strings checks;
    Strings skip;
    bool configured_only = false;  ///< Leave out a check that has no entry for this host.
};

/// A part of a config that was not understood, and that a lenient reading left out.
struct Flaw {
    std::string message;  ///< "FILE:LINE: cause".
    /// The checks whose failures it may have been meant to excuse: an id, area or glob; or empty.
    std::string doubts;
};

struct Config {
    std::optional<Duration> timeout;
    std::optional<Duration> deadline;
    std::vector<Entry> entries;
    std::vector<Waiver> waivers;
    std::vector<Profile> profiles;
    HookConfig hooks;
    std::vector<Flaw> flaws;
};

struct ConfigFile {
    std::string path;
    std::string text;
};

inline constexpr int config_format_version = 1;

/// Later files add to and override earlier ones. Throws BadInput with "FILE:LINE: cause", or if
/// `lenient` notes a flaw and goes on.
Config parse_config(std::span<const ConfigFile> files, const Catalog& catalog,
                    std::string_view host, bool lenient = false);

/// The entries that a list of "ID.PARAM=VALUE" makes. Throws BadInput.
std::vector<Entry> parse_overrides(const Strings& assignments, const Catalog& catalog);

}  // namespace cluster_check
