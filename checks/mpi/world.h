// The few MPI calls that a rank of ours makes, on whichever library the node has. Nothing of MPI
// is needed to build this: the three ABIs in use differ only in their handles.
#pragma once

#include "core/text.h"
#include "sys/library.h"

namespace cluster_check::mpi {

/// MPI_COMM_WORLD. Whatever fails throws std::runtime_error.
class World {
public:
    /// Loads `library`, or without one the usual library of the launcher that started us.
    explicit World(const std::string& library);

    void init();
    void finalize() const;

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    /// The file that was loaded.
    [[nodiscard]] std::string file() const;
    /// The start of what MPI_Get_library_version says; empty before MPI 3.
    [[nodiscard]] std::string banner() const;

    void send(std::span<const char> bytes, int to) const;
    void receive(std::span<char> bytes, int from) const;
    /// The sum of every rank's `value`.
    [[nodiscard]] int sum(int value) const;

private:
    /// A pointer or an int. Both travel in one register.
    using Handle = std::uintptr_t;

    template <class... Args>
    void call(const char* name, Args... args) const;

    sys::Library library_;
    Handle world_ = 0;
    Handle byte_ = 0;
    Handle int_ = 0;
    Handle sum_ = 0;
    // Looked up once, because they are timed.
    int (*send_)(const void*, int, Handle, int, int, Handle) = nullptr;
    int (*receive_)(void*, int, Handle, int, int, Handle, void*) = nullptr;
    int rank_ = 0;
    int size_ = 0;
};

}  // namespace cluster_check::mpi
