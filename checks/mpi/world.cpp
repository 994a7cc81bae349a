#include "checks/mpi/world.h"

#include <fmt/core.h>

#include <cstdlib>

namespace cluster_check::mpi {
namespace {

sys::Library load_mpi(const std::string& library) {
    // Global, because an MPI's own plugins expect to find its symbols.
    constexpr int flags = RTLD_NOW | RTLD_GLOBAL;
    if (!library.empty()) return sys::Library{{library.c_str()}, flags};
    if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) {
        return sys::Library{{"libmpi.so.40", "libmpi.so.20", "libmpi.so.12", "libmpi.so"}, flags};
    }
    return sys::Library{{"libmpich.so.12", "libmpi.so.12", "libmpi.so.0", "libmpi.so"}, flags};
}

void expect_success(const char* name, int code) {
    if (code != 0) throw std::runtime_error{fmt::format("{} gave error {}", name, code)};
}

}  // namespace

template <class... Args>
void World::call(const char* name, Args... args) const {
    expect_success(name, library_.get<int(Args...)>(name)(args...));
}

World::World(const std::string& library) : library_{load_mpi(library)} {
    send_ = library_.get<std::remove_pointer_t<decltype(send_)>>("MPI_Send");
    receive_ = library_.get<std::remove_pointer_t<decltype(receive_)>>("MPI_Recv");
    const auto address = [&](const char* name) {
        return reinterpret_cast<Handle>(library_.find<char>(name));
    };
    if (address("ompi_mpi_comm_world") != 0) {
        world_ = address("ompi_mpi_comm_world");
        byte_ = address("ompi_mpi_byte");
        int_ = address("ompi_mpi_int");
        sum_ = address("ompi_mpi_op_sum");
    } else if (base_name(file()).starts_with("libmpi_abi.")) {  // The standard ABI of MPI 5.
        world_ = 0x101;
        byte_ = 0x247;
        int_ = 0x209;
        sum_ = 0x21;
    } else {
        world_ = 0x44000000;
        byte_ = 0x4c00010d;
        int_ = 0x4c000405;
        sum_ = 0x58000003;
    }
}

void World::init() {
    call<int*, char***>("MPI_Init", nullptr, nullptr);
    call("MPI_Comm_rank", world_, &rank_);
    call("MPI_Comm_size", world_, &size_);
}

void World::finalize() const { call("MPI_Finalize"); }

std::string World::file() const {
    Dl_info info{};
    const bool known = ::dladdr(reinterpret_cast<void*>(send_), &info) != 0;
    return known && info.dli_fname != nullptr ? info.dli_fname : "";
}

std::string World::banner() const {
    auto* const get = library_.find<int(char*, int*)>("MPI_Get_library_version");
    std::string text(65536, '\0');
    int length = 0;
    if (get == nullptr || get(text.data(), &length) != 0) return {};
    text.resize(std::min(text.find_first_of(std::string_view{"\n,\0", 3}), std::size_t{80}));
    return text;
}

void World::send(std::span<const char> bytes, int to) const {
    expect_success("MPI_Send",
                   send_(bytes.data(), static_cast<int>(bytes.size()), byte_, to, 0, world_));
}

void World::receive(std::span<char> bytes, int from) const {
    std::uint64_t status[8];  // Larger than any MPI_Status.
    expect_success("MPI_Recv", receive_(bytes.data(), static_cast<int>(bytes.size()), byte_, from,
                                        0, world_, status));
}

int World::sum(int value) const {
    int total = 0;
    call("MPI_Allreduce", &value, &total, 1, int_, sum_, world_);
    return total;
}

}  // namespace cluster_check::mpi
