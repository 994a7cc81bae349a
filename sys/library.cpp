#include "sys/library.h"

#include <unistd.h>

#include <cstdlib>

#include "sys/trust.h"

namespace cluster_check::sys {
namespace {

/// The loader's own folders are root's; a path, or LD_LIBRARY_PATH, can lead anywhere.
std::string why_not_to_load(const std::string& name) {
    const char* const folders = std::getenv("LD_LIBRARY_PATH");
    if (folders == nullptr && name.find('/') == std::string::npos) return "";
    const std::string file = search_folders(name, folders == nullptr ? "" : folders, R_OK);
    return file.empty() ? "" : why_untrusted(file, Owners::system);
}

}  // namespace

Library::Library(std::initializer_list<const char*> names, int flags) {
    for (const char* name : names) {
        name_ = name;
        if (const std::string why = why_not_to_load(name_); !why.empty()) {
            error_ = name_ + " is not loaded as root, because " + why;
            absent_ = false;
            return;
        }
        handle_ = ::dlopen(name, flags);
        if (handle_ != nullptr) {
            absent_ = false;
            return;
        }
        // The message starts with the file that was not found: this one, or one that it needs.
        const std::string error = ::dlerror();
        const bool missing = error.starts_with(name_ + ": ") && error.ends_with("or directory");
        if (error_.empty() || (absent_ && !missing)) error_ = error;
        absent_ = absent_ && missing;
    }
}

}  // namespace cluster_check::sys
