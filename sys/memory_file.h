// A file for another program to open, that needs no disk and that nobody has to remove.
#pragma once

#include "sys/fd.h"

namespace cluster_check::sys {

class MemoryFile {
public:
    /// Throws std::runtime_error if there is no descriptor or memory left.
    explicit MemoryFile(std::string_view text);

    /// Under /proc. Processes of this user can open it for as long as the object lives.
    [[nodiscard]] std::string path() const;

private:
    Fd fd_;
};

}  // namespace cluster_check::sys
