// An LBNL NHC configuration as a config of ours. Nothing is read, run or looked up: the same text
// always gives the same result.
#pragma once

#include "core/quantity.h"
#include "core/text.h"

namespace cluster_check::nhc {

/// Something that the administrator should know about one line.
struct Remark {
    enum class Kind {
        delegated,  ///< It still needs NHC.
        mistake,    ///< It never did what its author meant.
        lost,       ///< What it did is not carried over.
    };

    Kind kind;
    std::size_t line;
    std::string text;
};

/// Every line that is neither blank nor a comment is counted as one of the first four.
struct Tally {
    std::size_t translated = 0;
    std::size_t delegated = 0;
    std::size_t settings = 0;
    std::size_t left_out = 0;
    std::size_t built_in = 0;  ///< Lines that call one of NHC's own checks.
    std::size_t built_in_delegated = 0;
    std::size_t entries = 0;
};

struct Import {
    std::string config;
    Tally tally;
    std::vector<Remark> remarks;
};

/// For the file, and for the config that it becomes.
inline constexpr std::uint64_t most_bytes = 4 * MiB;

/// `settings` are NAME=VALUE, as NHC has them from /etc/sysconfig/nhc or its command line.
/// Throws BadInput, with "line N: cause" where a line is to blame.
Import import_config(std::string_view bytes, const Strings& settings = {});

}  // namespace cluster_check::nhc
