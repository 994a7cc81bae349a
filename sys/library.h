// Libraries are loaded when a probe needs them: one binary must start on nodes that lack them,
// and on nodes where a stand-in for one is the very fault to diagnose.
#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <stdexcept>
#include <string>

namespace cluster_check::sys {

/// Never unloaded: the probe's process ends instead.
class Library {
public:
    /// Loads the first of `names` that it can.
    explicit Library(std::initializer_list<const char*> names, int flags = RTLD_NOW | RTLD_LOCAL);

    explicit operator bool() const { return handle_ != nullptr; }
    /// The loader's words for why none could be loaded.
    [[nodiscard]] const std::string& error() const { return error_; }
    /// Whether none is installed, as opposed to one being there and broken.
    [[nodiscard]] bool absent() const { return absent_; }

    /// The function or object, or null.
    template <class T>
    [[nodiscard]] T* find(const char* name) const {
        return handle_ == nullptr ? nullptr : reinterpret_cast<T*>(::dlsym(handle_, name));
    }

    /// Like `find`, but throws std::runtime_error.
    template <class T>
    [[nodiscard]] T* get(const char* name) const {
        if (T* const found = find<T>(name)) return found;
        throw std::runtime_error{handle_ == nullptr ? error_ : name_ + " has no " + name};
    }

private:
    void* handle_ = nullptr;
    bool absent_ = true;
    std::string name_;
    std::string error_;
};

/// A function of `library`, with the type that its header declares.
#define LIBRARY_FUNCTION(library, name) (library).get<decltype(::name)>(#name)

}  // namespace cluster_check::sys
