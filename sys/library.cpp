#include "sys/library.h"

namespace cluster_check::sys {

Library::Library(std::initializer_list<const char*> names, int flags) {
    for (const char* name : names) {
        name_ = name;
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
