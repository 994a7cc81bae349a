// A stand-in MPI for two ranks under MPICH's launcher, which does what no real one here does.
// Messages go through the FIFOs to-0 and to-1 of the working folder, so a waiting rank sleeps.
//
// TOY_MPI=spin polls instead, until MPIR_CVAR_ENABLE_HEAVY_YIELD is set; wrong-sum and corrupt
// spoil the data; hang never leaves MPI_Init.
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>

namespace {

int own_rank = 0;
int inbox = -1;
int outbox = -1;

std::string toy_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool in_mode(const char* mode) { return toy_variable("TOY_MPI") == mode; }

}  // namespace

extern "C" {

int MPI_Init(int*, char***) {
    while (in_mode("hang")) ::pause();
    own_rank = toy_variable("PMI_RANK") == "1" ? 1 : 0;
    const bool spin = in_mode("spin") && toy_variable("MPIR_CVAR_ENABLE_HEAVY_YIELD").empty();
    inbox = ::open(own_rank == 0 ? "to-0" : "to-1", O_RDWR | (spin ? O_NONBLOCK : 0));
    outbox = ::open(own_rank == 0 ? "to-1" : "to-0", O_WRONLY);
    return inbox < 0 || outbox < 0 ? 1 : 0;
}

int MPI_Finalize() { return 0; }

int MPI_Comm_rank(int, int* rank) {
    *rank = own_rank;
    return 0;
}

int MPI_Comm_size(int, int* size) {
    *size = 2;
    return 0;
}

int MPI_Get_library_version(char* text, int* length) {
    constexpr char banner[] = "MPICH Version: 0.1";
    std::memcpy(text, banner, sizeof banner);
    *length = sizeof banner - 1;
    return 0;
}

int MPI_Send(const void* bytes, int count, int, int, int, int) {
    return ::write(outbox, bytes, count) == count ? 0 : 1;
}

int MPI_Recv(char* bytes, int count, int, int, int, int, void*) {
    for (long got = 0; got < count;) got += std::max(::read(inbox, bytes + got, count - got), 0L);
    if (count > 1000 && in_mode("corrupt")) bytes[1000] ^= 1;
    return 0;
}

int MPI_Allreduce(const int* own, int* total, int, int, int, int) {
    MPI_Send(own, sizeof *own, 0, 0, 0, 0);
    MPI_Recv(reinterpret_cast<char*>(total), sizeof *total, 0, 0, 0, 0, nullptr);
    if (!in_mode("wrong-sum")) *total += *own;
    return 0;
}
}
