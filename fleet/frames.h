// How a report travels through a launcher: in lines so short that none cuts them, and so plain that
// none alters them.
//
//     cluster-check:1 TAG INDEX COUNT BASE64 .
//
// TAG is a random word that the node picks, and that no other node sees. Frame 0 greets with the
// program's version; frames 1 to COUNT hold the report.
#pragma once

#include "core/text.h"

namespace cluster_check::fleet {

inline constexpr std::string_view frame_mark = "cluster-check:1 ";
/// The last line of a node's shell, before the program's exit status.
inline constexpr std::string_view exit_mark = "cluster-check:exit ";
/// The report's bytes in one frame. srun cuts lines at 1024 bytes.
inline constexpr std::size_t frame_bytes = 690;

struct Frame {
    std::string_view tag;
    std::uint64_t index = 0;
    std::uint64_t count = 0;
    std::string data;
};

std::string greeting_frames(std::string_view tag, std::string_view version);
std::string report_frames(std::string_view tag, std::string_view report);

/// Nothing unless all of `text` is one whole frame.
std::optional<Frame> parse_frame(std::string_view text);

/// The alphabet for URLs, without padding: no shell and no launcher gives it a meaning.
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace cluster_check::fleet
