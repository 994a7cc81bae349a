// What people type: refusing it helpfully, and reading it however it was saved.
#pragma once

#include <stdexcept>

#include "core/text.h"

namespace cluster_check {

/// Something that a person typed is wrong. Before any check has run, this is exit status 2.
struct BadInput : std::runtime_error {
    using runtime_error::runtime_error;
};

/// Calls `read`, and puts `place` ("site.toml:14") before the message of a BadInput from it.
template <class Read>
decltype(auto) at_place(std::string_view place, Read&& read) {
    try {
        return read();
    } catch (const BadInput& error) {
        throw BadInput{std::string{place} + ": " + error.what()};
    }
}

/// "unknown KIND 'NAME'; did you mean 'NEAREST'?", or the choices when none is near.
BadInput unknown_name(std::string_view kind, std::string_view name, const Strings& known);

/// The position of `name` among `names`, in any letter case. Throws unknown_name.
std::size_t choose(std::string_view kind, std::string_view name,
                   std::span<const std::string_view> names);

/// A saved file as UTF-8 with LF line ends: drops a byte order mark, and converts the UTF-16
/// that a mark announces. Throws BadInput if that UTF-16 is malformed.
std::string plain_text(std::string_view bytes);

}  // namespace cluster_check
