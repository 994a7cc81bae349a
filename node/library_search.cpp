#include "node/library_search.h"

#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "core/quantity.h"
#include "sys/files.h"

namespace cluster_check {
namespace {

std::string loader_platform() {
    const auto* const name = reinterpret_cast<const char*>(::getauxval(AT_PLATFORM));
    return name != nullptr ? name : "";
}

/// The levels that this CPU reaches, the best first.
Strings hwcaps_levels() {
    Strings levels;
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return {};
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        levels.emplace_back("x86-64-v4");
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        levels.emplace_back("x86-64-v3");
    }
    levels.emplace_back("x86-64-v2");
#elif defined(__powerpc64__)
    if (__builtin_cpu_supports("arch_3_1")) levels.emplace_back("power10");
    if (__builtin_cpu_supports("arch_3_00")) levels.emplace_back("power9");
#endif
    return levels;
}

/// What the loader tries below each folder. glibc-hwcaps came with 2.33; the rest went with 2.37.
Strings loader_subfolders() {
    const std::string version = ::gnu_get_libc_version();
    Strings subfolders;
    if (!natural_less(version, "2.33")) {
        for (const auto& level : hwcaps_levels()) subfolders.push_back("glibc-hwcaps/" + level);
    }
    if (natural_less(version, "2.37")) {
        subfolders.insert(subfolders.end(), {"tls/" + loader_platform(), "tls", loader_platform()});
    }
    return subfolders;
}

/// The length of "$NAME" or "${NAME}" at the start of `text`, or 0.
std::size_t token_length(std::string_view text, std::string_view name) {
    if (text.starts_with(fmt::format("${{{}}}", name))) return name.size() + 3;
    if (!text.starts_with(fmt::format("${}", name))) return 0;
    const auto rest = text.substr(name.size() + 1);
    const bool goes_on =
        !rest.empty() && (std::isalnum(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '_');
    return goes_on ? 0 : name.size() + 1;
}

}  // namespace

Strings paths_in_loader_cache(std::string_view cache, std::string_view name) {
    const auto number = [&](std::size_t at) -> std::size_t {
        std::uint32_t value = 0;
        if (at + sizeof value <= cache.size()) std::memcpy(&value, &cache[at], sizeof value);
        return value;
    };
    const auto text = [&](std::size_t at) {
        return at < cache.size() ? cut(cache.substr(at), '\0').first : std::string_view{};
    };
    // Before glibc 2.32 a table in an older format came first.
    if (cache.starts_with("ld.so-1.7.0")) {
        cache.remove_prefix(std::min(cache.size(), (16 + 12 * number(12) + 7) / 8 * 8));
    }
    if (!cache.starts_with("glibc-ld.so.cache1.1")) return {};
    constexpr std::size_t header = 48;
    constexpr std::size_t entry = 24;
    const std::size_t end = std::min(cache.size(), header + entry * number(20));
    Strings paths;
    for (std::size_t at = header; at + entry <= end; at += entry) {
        if (text(number(at + 4)) == name) paths.emplace_back(text(number(at + 8)));
    }
    return paths;
}

std::string resolved_or_same(const std::string& path) {
    std::string resolved;
    const int error = sys::resolve_path(sys::absolute_path(path), sys::read_link, resolved);
    return error == 0 ? resolved : path;
}

LibrarySearch::LibrarySearch(Architecture architecture, const std::string& interpreter,
                             std::string symbol)
    : architecture_{architecture}, symbol_{std::move(symbol)} {
    if (architecture == Architecture::native()) subfolders_ = loader_subfolders();
    // The default folders are compiled into the loader, which itself lives in the first of them.
    lib_ = dir_name(resolved_or_same(interpreter));
    lib_.erase(0, lib_.starts_with("/usr/") ? 5 : 1);
    defaults_ = {"/" + lib_, "/usr/" + lib_};
    if (lib_ != "lib64") defaults_.insert(defaults_.end(), {"/lib", "/usr/lib"});
}

std::string LibrarySearch::expand(std::string_view path, std::string_view origin) const {
    const std::pair<std::string_view, std::string> tokens[] = {
        {"ORIGIN", std::string{origin}}, {"LIB", lib_}, {"PLATFORM", loader_platform()}};
    std::string expanded;
    while (!path.empty()) {
        std::size_t length = 0;
        for (const auto& [name, value] : tokens) {
            if (path[0] != '$' || length > 0) break;
            length = token_length(path, name);
            if (length > 0) expanded += value;
        }
        if (length == 0) expanded += path[length++];
        path.remove_prefix(length);
    }
    return expanded;
}

Strings LibrarySearch::folders(std::string_view list, std::string_view origin) const {
    if (list.empty()) return {};
    Strings all;
    for (const auto element : split(list, ':')) {
        std::string folder = element.empty() ? "." : expand(element, origin);
        while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
        all.push_back(std::move(folder));
    }
    return all;
}

std::optional<LibrarySearch::Found> LibrarySearch::at(const std::string& path) const {
    Binary binary = read_binary(path, symbol_);
    const bool foreign = binary.architecture.machine != 0 && binary.architecture != architecture_;
    if (binary.kind == FileKind::absent || binary.kind == FileKind::unreadable || foreign) {
        return std::nullopt;
    }
    return Found{path, std::move(binary)};
}

const Strings& LibrarySearch::variants_of(const std::string& folder) {
    const auto [known, fresh] = variants_.try_emplace(folder);
    if (!fresh || ::access(folder.c_str(), F_OK) != 0) return known->second;
    for (const auto& subfolder : subfolders_) {
        std::string path = fmt::format("{}/{}", folder, subfolder);
        if (::access(path.c_str(), F_OK) == 0) known->second.push_back(std::move(path));
    }
    known->second.push_back(folder);
    return known->second;
}

std::optional<LibrarySearch::Found> LibrarySearch::in_folders(const Strings& folders,
                                                              const std::string& name) {
    for (const auto& folder : folders) {
        for (const auto& variant : variants_of(folder)) {
            if (auto found = at(fmt::format("{}/{}", variant, name))) return found;
        }
    }
    return std::nullopt;
}

Strings LibrarySearch::cached_paths(std::string_view name) {
    if (!cache_) sys::read_file("/etc/ld.so.cache", cache_.emplace(), 64 * MiB);
    Strings paths = paths_in_loader_cache(*cache_, name);
    const auto rank = [&](const std::string& path) {
        return std::find_if(subfolders_.begin(), subfolders_.end(), [&](const std::string& below) {
            return dir_name(path).ends_with("/" + below);
        });
    };
    std::erase_if(paths, [&](const std::string& path) {
        return contains(path, "/glibc-hwcaps/") && rank(path) == subfolders_.end();
    });
    std::stable_sort(paths.begin(), paths.end(),
                     [&](auto& a, auto& b) { return rank(a) < rank(b); });
    return paths;
}

std::optional<LibrarySearch::Found> LibrarySearch::in_system(const std::string& name,
                                                             bool default_folders) {
    for (const auto& path : cached_paths(name)) {
        const auto holds_it = [&](const std::string& folder) {
            return path.starts_with(folder + "/");
        };
        if (!default_folders && std::any_of(defaults_.begin(), defaults_.end(), holds_it)) continue;
        if (auto found = at(path)) return found;
    }
    return default_folders ? in_folders(defaults_, name) : std::nullopt;
}

}  // namespace cluster_check
