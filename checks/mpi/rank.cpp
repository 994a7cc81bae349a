#include "checks/mpi/rank.h"

#include <fmt/core.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "checks/mpi/pairs_rank.h"
#include "checks/mpi/world.h"
#include "core/input.h"
#include "node/files.h"
#include "sys/fd.h"
#include "sys/files.h"
#include "sys/system.h"

namespace cluster_check::mpi {
namespace {

using TaskArguments = std::span<const std::string>;

std::string own_file(const std::string& name) {
    std::string text;
    sys::read_file("/proc/self/" + name, text, MiB);
    return text;
}

void sleep_for(Duration time) {
    timespec left{time / 1s, (time % 1s).count() * 1000};
    while (::nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

/// What the scheduler has counted for one thread.
struct ThreadTimes {
    std::string id;
    std::uint64_t cpu_ns = 0;
    std::uint64_t queued_ns = 0;  ///< Ready to run, while others had the CPU.
    std::uint64_t sleeps = 0;
};

/// The calling thread comes first.
std::vector<ThreadTimes> thread_times() {
    Strings ids;
    sys::list_folder("/proc/self/task", ids);
    const std::string own = std::to_string(::syscall(SYS_gettid));
    std::erase(ids, own);
    ids.insert(ids.begin(), own);
    std::vector<ThreadTimes> threads;
    for (const auto& id : ids) {
        const std::string status = own_file(fmt::format("task/{}/status", id));
        const std::string schedstat = own_file(fmt::format("task/{}/schedstat", id));
        auto columns = words(schedstat);
        columns.resize(2);
        threads.push_back({
            id,
            to_unsigned(columns[0]).value_or(0),
            to_unsigned(columns[1]).value_or(0),
            to_unsigned(field(status, "voluntary_ctxt_switches").value_or("")).value_or(0),
        });
    }
    // schedstat lags by up to a tick for a thread that is running, and some kernels lack it.
    threads[0].cpu_ns = sys::read_clock(CLOCK_THREAD_CPUTIME_ID).count();
    return threads;
}

/// Rank 1's side of the wait: what each of its threads did during one MPI_Recv.
Json await_message(const World& world) {
    char byte[1]{};
    sleep_for(1ms);  // A kernel that counts sleeps at all has now counted one.
    const sys::Deadline started = sys::now();
    const auto before = thread_times();
    world.send(byte, 0);
    world.receive(byte, 0);
    const auto after = thread_times();
    const Duration waited = sys::now() - started;

    Json threads = Json::array();
    for (const ThreadTimes& end : after) {
        const auto same = [&](const ThreadTimes& thread) { return thread.id == end.id; };
        const auto start = std::find_if(before.begin(), before.end(), same);
        if (start == before.end()) continue;
        threads.push(Json::object({{"cpu_us", (end.cpu_ns - start->cpu_ns) / 1000},
                                   {"queued_us", (end.queued_ns - start->queued_ns) / 1000},
                                   {"sleeps", end.sleeps - start->sleeps}}));
    }
    return Json::object({{"wait_us", waited.count()},
                         {"counts_sleeps", before[0].sleeps > 0},
                         {"threads", threads}});
}

/// Half the median round trip to a rank that runs `echo`, in microseconds.
double time_messages(const World& world, int peer) {
    std::vector<double> trips;
    const sys::Deadline enough = sys::now() + 50ms;
    for (char more[1]{1}; more[0] != 0;) {
        more[0] = trips.size() < 4 || (trips.size() < 1000 && sys::now() < enough) ? 1 : 0;
        const auto sent = std::chrono::steady_clock::now();
        world.send(more, peer);
        world.receive(more, peer);
        const std::chrono::duration<double, std::micro> trip =
            std::chrono::steady_clock::now() - sent;
        trips.push_back(trip.count());
    }
    std::sort(trips.begin(), trips.end());
    return trips[trips.size() / 2] / 2;
}

void echo(const World& world, int peer) {
    for (char more[1]{1}; more[0] != 0;) {
        world.receive(more, peer);
        world.send(more, peer);
    }
}

/// wait DURATION: rank 0 times small messages, and then keeps rank 1 waiting for one.
Json wait_task(const World& world, TaskArguments arguments) {
    if (world.size() < 2 || world.rank() > 1) return Json::object();
    if (world.rank() == 1) {
        echo(world, 0);
        return await_message(world);
    }
    const double latency = time_messages(world, 1);
    char byte[1]{};
    world.receive(byte, 1);
    sleep_for(parse_duration(arguments.empty() ? "" : arguments[0]));
    world.send(byte, 1);
    return Json::object({{"latency_us", latency}});
}

/// Over all of this process's TCP sockets. Asking the kernel works under every MPI.
std::uint64_t tcp_bytes_received() {
    Strings descriptors;
    sys::list_folder("/proc/self/fd", descriptors);
    std::uint64_t total = 0;
    for (const auto& name : descriptors) {
        tcp_info info{};
        socklen_t size = sizeof info;
        const int fd = static_cast<int>(to_signed(name).value_or(-1));
        if (::getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0) {
            total += info.tcpi_bytes_received;
        }
    }
    return total;
}

/// hello: a sum over all ranks, and a message round the ring whose way and content are checked.
Json hello_task(const World& world, TaskArguments) {
    std::string message(256 * KiB, '\0');
    for (std::size_t i = 0; i < message.size(); ++i) message[i] = static_cast<char>(i % 251);
    std::string received = world.size() > 1 ? std::string(message.size(), '\0') : message;

    const std::uint64_t tcp_before = tcp_bytes_received();
    // No rank has its sum, and so none sends, until all have read their counters.
    const int sum = world.sum(world.rank() + 1);
    if (world.size() > 1) {
        const int next = (world.rank() + 1) % world.size();
        if (world.rank() == 0) world.send(message, next);
        world.receive(received, (world.rank() + world.size() - 1) % world.size());
        if (world.rank() != 0) world.send(message, next);
    }
    return Json::object({
        {"sum", sum},
        {"intact", received == message},
        {"tcp", tcp_bytes_received() >= tcp_before + message.size()},
        {"cpus", field(own_file("status"), "Cpus_allowed_list").value_or("")},
    });
}

/// start: nothing but MPI_Init and MPI_Finalize, and of all ranks only the first speaks.
Json start_task(const World& world, TaskArguments) {
    return world.rank() == 0 ? Json::object() : Json{};
}

struct RankTask {
    std::string_view name;
    /// What this rank adds to its line, or null to print none.
    Json (*run)(const World&, TaskArguments);
};

constexpr RankTask rank_tasks[] = {
    {"wait", wait_task},
    {"hello", hello_task},
    {"start", start_task},
    {"pairs", mpi_pairs::pairs_task},
};

const RankTask& find_task(std::string_view name) {
    Strings known;
    for (const RankTask& task : rank_tasks) {
        if (task.name == name) return task;
        known.emplace_back(task.name);
    }
    throw unknown_name("task", name, known);
}

/// One write, so that the lines of different ranks do not mix.
void print_line(const Json& line) {
    sys::write_all(STDOUT_FILENO, fmt::format("{}{}\n", rank_mark, line.dump()));
}

void perform(const RankTask& task, const std::string& library, TaskArguments arguments) {
    const std::int64_t entered = rank_clock();
    World world{library};
    world.init();
    const std::int64_t ready = rank_clock();
    Json line = task.run(world, arguments);
    if (!line.is_null()) {
        char host[256]{};
        ::gethostname(host, sizeof host - 1);
        line.set("rank", world.rank());
        line.set("size", world.size());
        line.set("host", std::string{host});
        line.set("entered_us", entered);
        line.set("ready_us", ready);
        line.set("done_us", rank_clock());
        if (world.rank() == 0) {
            line.set("library", world.file());
            line.set("banner", world.banner());
        }
        print_line(line);
    }
    world.finalize();
}

}  // namespace

std::int64_t rank_clock() { return std::chrono::system_clock::now().time_since_epoch() / 1us; }

int run_as_rank(std::span<const std::string> words) {
    if (words.size() < 3) {
        throw BadInput{fmt::format("{} takes SECONDS LIBRARY TASK", rank_option)};
    }
    const RankTask& task = find_task(words[2]);
    // A launcher that is killed may leave its ranks behind, also on other nodes.
    ::alarm(static_cast<unsigned>(std::clamp<std::uint64_t>(parse_count(words[0]), 1, 86400)));
    try {
        perform(task, words[1] == "-" ? "" : words[1], words.subspan(3));
        return 0;
    } catch (const std::runtime_error& error) {
        print_line(Json::object({{"trouble", error.what()}}));
        return 1;
    }
}

}  // namespace cluster_check::mpi
