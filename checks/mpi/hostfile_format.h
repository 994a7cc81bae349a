// Machine files in the dialects of Open MPI, Hydra, MVAPICH, mpd and the schedulers, however they
// were saved. Text in, hosts out; no I/O.
#pragma once

#include "core/quantity.h"
#include "core/text.h"

namespace cluster_check::mpi_hostfile {

inline constexpr std::uint64_t largest_host_file = 64 * MiB;

struct Host {
    std::string name;  ///< In lower case. Like `user`, it never starts with a dash.
    std::string user;
    std::uint64_t slots = 0;  ///< The sum over its lines; one for each line that gives no count.
    /// Not if it is named once with no count: Open MPI then takes its cores, and Hydra one.
    bool counted = false;
};

/// A way of writing that some launcher does not understand.
enum class Form {
    utf16,
    byte_order_mark,
    carriage_return,  ///< Before a line feed, and outside a comment.
    bare_carriage_return,
    title,            ///< Or a row of column headings.
    decoration,       ///< Quotes, empty cells and no-break spaces, as from a spreadsheet.
    c_comment,        ///< // or /* */
    colon_count,      ///< cn1:4
    column_count,     ///< cn1 4
    several,          ///< cn1 cn2
    list,             ///< cn1,cn2 or cn[1-2] or cn1*4
    open_mpi_option,  ///< cn1 slots=4
    hydra_option,     ///< cn1 binding=rr
    other_option,     ///< cn1 ifhn=cn1-ib
    recounted,        ///< slots= for a host that an earlier line named.
    relative,         ///< +n0, which stands for a host of the allocation and is left out.
};

/// The first line of some form.
struct Quirk {
    Form form;
    std::uint64_t line;
    std::string text;
};

struct HostFile {
    std::vector<Host> hosts;  ///< Each once, in the order of the file.
    std::vector<Quirk> quirks;

    [[nodiscard]] std::uint64_t slots() const;
    /// In any letter case, with or without its domain; null if it is not there.
    [[nodiscard]] const Host* find(std::string_view name) const;
    /// Null if no line is of that form.
    [[nodiscard]] const Quirk* first(Form form) const;
};

/// Throws BadInput, "PATH:LINE: cause". `path` only labels that message.
HostFile parse_host_file(std::string_view bytes, std::string_view path);

/// Whether two names are equal but for letter case, or for a domain that only one has.
bool same_host(std::string_view one, std::string_view other);

}  // namespace cluster_check::mpi_hostfile
