// What a program's or library's file says of itself, without running it. The file may be huge or
// hostile, so only small parts are read, and none is trusted. This can block: call it in a probe.
#pragma once

#include "core/text.h"

namespace cluster_check {

enum class FileKind {
    absent,
    unreadable,
    other,    ///< A folder, text with no #! line, another system's program, an object file, ...
    damaged,  ///< It starts as ELF, but is cut short or contradicts itself.
    script,
    elf,
};

struct Architecture {
    std::uint64_t machine = 0;  ///< EM_X86_64 and the like.
    bool wide = true;           ///< 64 bits.
    bool big_endian = false;

    /// This program's own.
    static Architecture native();
    /// "x86-64", "aarch64", ...
    [[nodiscard]] std::string name() const;
    /// Whether a kernel for this one usually runs programs for `other`, as x86-64 does i386's.
    [[nodiscard]] bool runs(const Architecture& other) const;
    bool operator==(const Architecture&) const = default;
};

struct VersionNeed {
    std::string library;
    std::string version;
};

struct Binary {
    FileKind kind = FileKind::absent;
    std::string
        trouble;  ///< What it is instead of a script or sound ELF, or why it cannot be read.
    /// ELF: the loader's path, if it has one. A script: its first line after "#!", with any CR.
    std::string interpreter;
    Architecture architecture;
    bool shared_object = false;       ///< It can be loaded as a library.
    bool no_default_folders = false;  ///< Linked with -z nodefaultlib.
    bool changes_identity = false;    ///< Set-uid or set-gid to someone other than the caller.
    bool has_symbol = false;          ///< It defines or uses the dynamic symbol asked about.
    std::string soname;
    Strings needed;
    std::optional<std::string> rpath;  ///< Nothing if there is a RUNPATH, which overrules it.
    std::optional<std::string> runpath;
    std::vector<VersionNeed> versions_needed;  ///< Without the weak ones.
    Strings versions_defined;
};

Binary read_binary(const std::string& path, std::string_view symbol = {});

}  // namespace cluster_check
