#include "node/elf.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "core/input.h"
#include "node/files.h"
#include "sys/fd.h"

// The linker's name for this program's own ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace cluster_check {
namespace {

/// Reads through the program headers, as the loader does: section headers may be stripped.
/// Throws BadInput on damage, and Unreadable if a read fails.
class ElfReader {
public:
    ElfReader(int fd, std::uint64_t size, Binary& binary) : fd_{fd}, size_{size}, binary_{binary} {}

    void read(std::string_view symbol) {
        const std::string header = bytes(0, sizeof(Elf32_Ehdr));
        const auto is_known = [](char code) { return code == 1 || code == 2; };
        if (!is_known(header[EI_CLASS]) || !is_known(header[EI_DATA])) {
            throw BadInput{"not valid ELF"};
        }
        binary_.architecture.wide = header[EI_CLASS] == ELFCLASS64;
        binary_.architecture.big_endian = header[EI_DATA] == ELFDATA2MSB;
        binary_.architecture.machine = number(header, 18, 2);
        word_ = binary_.architecture.wide ? 8 : 4;
        const std::uint64_t type = number(header, 16, 2);
        if (type != ET_EXEC && type != ET_DYN) {
            binary_.kind = FileKind::other;
            binary_.trouble = type == ET_REL ? "an object file that is not linked" : "a core dump";
            return;
        }
        read_segments();
        binary_.shared_object = type == ET_DYN && (tag(DT_FLAGS_1).value_or(0) & DF_1_PIE) == 0;
        binary_.no_default_folders = (tag(DT_FLAGS_1).value_or(0) & DF_1_NODEFLIB) != 0;
        if (!tag(DT_STRTAB)) return;
        strings_ = offset_of(*tag(DT_STRTAB));
        read_names();
        read_versions_needed();
        read_versions_defined();
        if (symbol.empty()) return;
        const std::string names = bytes(strings_, std::min(tag(DT_STRSZ).value_or(0), most_bytes));
        binary_.has_symbol = contains(names, std::string{symbol} + '\0');
    }

private:
    /// Of one file, all told. The largest real tables are a hundredth of this.
    static constexpr std::uint64_t most_bytes = 16 * MiB;

    struct Segment {
        std::uint64_t offset;
        std::uint64_t address;
        std::uint64_t size;
    };

    void require_inside(std::uint64_t offset, std::uint64_t count) const {
        if (offset <= size_ && count <= size_ - offset) return;
        throw BadInput{
            fmt::format("cut short: {} bytes of at least {}", size_, capped_sum(offset, count))};
    }

    std::string bytes(std::uint64_t offset, std::uint64_t count) {
        require_inside(offset, count);
        spent_ += std::max<std::uint64_t>(count, 256);
        if (spent_ > 2 * most_bytes) throw BadInput{"damaged: its tables are impossibly large"};
        std::string text(count, '\0');
        const long got = ::pread(fd_, text.data(), count, static_cast<off_t>(offset));
        if (std::cmp_not_equal(got, count)) throw Unreadable{error_text(got < 0 ? errno : EIO)};
        return text;
    }

    [[nodiscard]] std::uint64_t number(std::string_view record, std::size_t at,
                                       std::size_t size) const {
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < size; ++i) {
            const std::size_t place = binary_.architecture.big_endian ? i : size - 1 - i;
            value = value << 8 | static_cast<unsigned char>(record.at(at + place));
        }
        return value;
    }

    std::string text_at(std::uint64_t index) {
        const std::uint64_t offset = capped_sum(strings_, index);
        for (const std::uint64_t most : {std::uint64_t{256}, 16 * KiB, MiB}) {
            std::string text = bytes(offset, std::min(most, left_of(size_, offset)));
            if (const auto end = text.find('\0'); end != std::string::npos) return text.erase(end);
        }
        throw BadInput{"damaged: a name has no end"};
    }

    [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const {
        for (const Segment& load : loads_) {
            if (address >= load.address && address - load.address < load.size) {
                return load.offset + (address - load.address);
            }
        }
        throw BadInput{"damaged: a table lies outside its segments"};
    }

    [[nodiscard]] std::optional<std::uint64_t> tag(std::uint64_t wanted) const {
        for (const auto& [name, value] : tags_) {
            if (name == wanted) return value;
        }
        return std::nullopt;
    }

    void read_segments() {
        const bool wide = binary_.architecture.wide;
        const std::string header = bytes(0, wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
        const std::size_t each = wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
        if (number(header, 30 + 3 * word_, 2) != each) throw BadInput{"not valid ELF"};
        const std::string table =
            bytes(number(header, 24 + word_, word_), number(header, 32 + 3 * word_, 2) * each);
        for (std::size_t at = 0; at < table.size(); at += each) {
            const Segment segment{number(table, at + word_, word_),
                                  number(table, at + 2 * word_, word_),
                                  number(table, at + 4 * word_, word_)};
            const std::uint64_t type = number(table, at, 4);
            if (type == PT_LOAD && segment.size > 0) {
                require_inside(segment.offset, segment.size);
                loads_.push_back(segment);
            } else if (type == PT_INTERP) {
                const std::string path = bytes(segment.offset, std::min(segment.size, 4 * KiB));
                binary_.interpreter = cut(path, '\0').first;
            } else if (type == PT_DYNAMIC) {
                read_tags(bytes(segment.offset, std::min(segment.size, MiB)));
            }
        }
        if (loads_.empty()) throw BadInput{"damaged: it has nothing to load"};
    }

    void read_tags(std::string_view table) {
        for (; table.size() >= 2 * word_; table.remove_prefix(2 * word_)) {
            if (number(table, 0, word_) == DT_NULL) return;
            tags_.emplace_back(number(table, 0, word_), number(table, word_, word_));
        }
    }

    void read_names() {
        for (const auto& [name, value] : tags_) {
            if (name == DT_NEEDED) binary_.needed.push_back(text_at(value));
            if (name == DT_SONAME) binary_.soname = text_at(value);
            if (name == DT_RPATH) binary_.rpath = text_at(value);
            if (name == DT_RUNPATH) binary_.runpath = text_at(value);
        }
        if (binary_.runpath) binary_.rpath.reset();
    }

    /// Visits a chain of records, whose last four bytes give the distance to the next.
    template <class Visit>
    void walk(std::uint64_t offset, std::size_t size, Visit&& visit) {
        for (std::uint64_t step = 1; step != 0; offset += step) {
            const std::string record = bytes(offset, size);
            visit(record, offset);
            step = number(record, size - 4, 4);
        }
    }

    // The records of versions are alike in 32 and 64 bits.
    void read_versions_needed() {
        if (!tag(DT_VERNEED)) return;
        walk(offset_of(*tag(DT_VERNEED)), sizeof(Elf64_Verneed), [&](auto& need, auto offset) {
            const std::string library = text_at(number(need, 4, 4)).substr(0, 4 * KiB);
            walk(offset + number(need, 8, 4), sizeof(Elf64_Vernaux), [&](auto& version, auto) {
                if ((number(version, 4, 2) & VER_FLG_WEAK) != 0) return;
                binary_.versions_needed.push_back({library, text_at(number(version, 8, 4))});
            });
        });
    }

    void read_versions_defined() {
        if (!tag(DT_VERDEF)) return;
        walk(offset_of(*tag(DT_VERDEF)), sizeof(Elf64_Verdef), [&](auto& definition, auto offset) {
            const std::string name = bytes(offset + number(definition, 12, 4), 4);
            binary_.versions_defined.push_back(text_at(number(name, 0, 4)));
        });
    }

    int fd_;
    std::uint64_t size_;
    Binary& binary_;
    std::size_t word_ = 8;
    std::uint64_t spent_ = 0;
    std::uint64_t strings_ = 0;
    std::vector<Segment> loads_;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> tags_;
};

std::string describe_other_file(std::string_view start) {
    if (start.empty()) return "an empty file";
    if (start.starts_with("\xef\xbb\xbf#!") || start.starts_with("\xff\xfe#")) {
        return "a script with a byte order mark before its #!";
    }
    if (start.starts_with("\xcf\xfa\xed\xfe")) return "a macOS program";
    if (start.find('\0') == std::string_view::npos) return "text with no #! line";
    return start.starts_with("MZ") ? "a Windows program" : "not a program";
}

}  // namespace

Architecture Architecture::native() {
    return {__ehdr_start.e_machine, sizeof(void*) == 8, std::endian::native == std::endian::big};
}

std::string Architecture::name() const {
    switch (machine) {
        case EM_X86_64: return wide ? "x86-64" : "x32";
        case EM_386: return "i386";
        case EM_AARCH64: return "aarch64";
        case EM_ARM: return "arm";
        case EM_PPC64: return big_endian ? "ppc64" : "ppc64le";
        case EM_PPC: return "ppc";
        case EM_RISCV: return wide ? "riscv64" : "riscv32";
        case EM_S390: return wide ? "s390x" : "s390";
        case EM_IA_64: return "ia64";
        default: return fmt::format("ELF machine {}", machine);
    }
}

bool Architecture::runs(const Architecture& other) const {
    return *this == other || (machine == EM_X86_64 && other == Architecture{EM_386, false, false});
}

Binary read_binary(const std::string& path, std::string_view symbol) {
    const auto failure = [] {
        return Binary{is_absent(errno) ? FileKind::absent : FileKind::unreadable,
                      error_text(errno)};
    };
    // Merely opening a device can do things.
    struct stat info {};
    if (::stat(path.c_str(), &info) != 0) return failure();
    if (!S_ISREG(info.st_mode)) {
        return {FileKind::other, S_ISDIR(info.st_mode) ? "a folder" : "not a plain file"};
    }
    const sys::Fd file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    char buffer[256];  // As much of a #! line as the kernel reads.
    const long got = file ? ::pread(file.get(), buffer, sizeof buffer, 0) : -1;
    if (got < 0) return failure();
    const std::string_view start{buffer, static_cast<std::size_t>(got)};
    if (start.starts_with("#!")) {
        return {FileKind::script, "", std::string{cut(start.substr(2), '\n').first}};
    }
    if (!start.starts_with(ELFMAG)) return {FileKind::other, describe_other_file(start)};

    Binary binary{FileKind::elf};
    binary.changes_identity = ((info.st_mode & S_ISUID) != 0 && info.st_uid != ::getuid()) ||
                              ((info.st_mode & S_ISGID) != 0 && info.st_gid != ::getgid());
    try {
        ElfReader{file.get(), static_cast<std::uint64_t>(info.st_size), binary}.read(symbol);
    } catch (const BadInput& damage) {
        return {FileKind::damaged, damage.what(), "", binary.architecture};
    } catch (const Unreadable& error) {
        return {FileKind::unreadable, error.what()};
    }
    return binary;
}

}  // namespace cluster_check
