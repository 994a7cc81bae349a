#include "preflight/reading.h"

#include "core/job_json.h"
#include "tests/support/support.h"

namespace cluster_check::reading_test {
namespace {

Reading read(const char* line) { return read_command_line(shell_split(line)); }

/// The job's JSON without its quotes, or why the line was not understood.
std::string job_of(const char* line) {
    const Reading reading = read(line);
    std::string text =
        reading.not_understood.empty() ? to_json(reading.job).dump() : reading.not_understood[0];
    std::erase(text, '"');
    return text;
}

TEST_CASE("reading: a launcher and a profiler, nested either way") {
    CHECK(job_of("mpirun -np 4 perf record -ge cs,faults -- ./a -n 9") ==
          "{launcher:[mpirun],program:[./a,-n,9],profiler:perf-record,events:2,per_rank:true}");
    CHECK(job_of("/usr/bin/perf stat -e cs srun -n4 ./a") ==
          "{launcher:[srun],program:[./a],profiler:perf-stat,events:1}");
    CHECK(job_of("A=1 timeout -k 5 60 env B=2 mpiexec.hydra -genv C 3 -env D=4 -x E=5 -x PATH "
                 "--mca btl self nice -n 1 a") ==
          "{launcher:[mpiexec.hydra],program:[a],environment:[A=1,B=2,C=3,D=4,E=5,OMPI_MCA_btl="
          "self]}");
}

TEST_CASE("reading: ranks, in each launcher's spelling") {
    CHECK(read("mpirun -n 1 a : -np 7 b").launch.total == 8);
    CHECK(read("mpirun --map-by ppr:6:node:PE=2 a").launch.per_node == 6);
    CHECK(read("mpirun --map-by socket:PE=2 a").launch.cpus_per_rank == 2);
    CHECK(read("mpiexec -ppn 3 -f hosts a").job.hostfile == "hosts");
    const Launch srun =
        read("srun -lN 2-4 --ntasks=16 --ntasks-per-node 8 -c4 --exclusive -K1 a").launch;
    CHECK(std::tuple{*srun.nodes, *srun.total, *srun.per_node, *srun.cpus_per_rank} ==
          std::tuple{2U, 16U, 8U, 4U});
}

TEST_CASE("reading: perf's events, and what they demand") {
    const auto profiling = [](const char* line) { return read(line).job.profiling; };
    CHECK(
        profiling("perf stat -e '{cs,faults}:u,cpu/event=0x3c,umask=0/' -e task-clock a").events ==
        4);
    CHECK(profiling("perf stat -e '{cs,faults}:k' a").kernel);
    CHECK(profiling("perf record -e sched:sched_switch a").kernel);
    CHECK(profiling("perf record -e instructions:u a").hardware);
    CHECK_FALSE(profiling("perf record -e cycles a").hardware);
    CHECK_FALSE(profiling("perf record -e cpu-clock:u a").kernel);
    CHECK(profiling("perf record -m 3M a").buffer_bytes == 4 * MiB);
    CHECK(profiling("perf record -C 0-3,8 a").cpus == 5);
    CHECK(profiling("perf record -p 12,34").attach == std::vector<std::uint64_t>{12, 34});
    CHECK(profiling("perf record").system_wide);
}

TEST_CASE("reading: VTune, LIKWID and Nsight") {
    CHECK(job_of("amplxe-cl -collect hotspots -r out a") ==
          "{program:[a],profiler:vtune,events:1,analysis:hotspots}");
    CHECK(read("vtune -c hotspots -knob sampling-mode=hw -- a").job.profiling.hardware);
    CHECK(read("vtune -collect-with runsa -k event-config=A,B,C a").job.profiling.events == 3);
    CHECK(job_of("likwid-perfctr -C S0:0-3@S1:0-3 -g A:PMC0,B:PMC1 -m a") ==
          "{program:[a],profiler:likwid,events:2,hardware:true,cpus:8}");
    CHECK_FALSE(read("nsys profile -t cuda,mpi --stats=true a").job.profiling.gpu_counters);
    CHECK(read("nsys profile --gpu-metrics-devices=all a").job.profiling.gpu_counters);
    CHECK(job_of("ncu --set full -fo out a") ==
          "{program:[a],profiler:nsight,events:0,gpu_counters:true}");
}

TEST_CASE("reading: what is unknown is reported, never guessed at") {
    const Reading lost = read("mpirun --frobnicate 3 perf record a");
    CHECK(lost.lost);
    CHECK(lost.job.program.empty());
    CHECK_HAS(lost.not_understood.at(0), "mpirun --frobnicate");
    for (const auto* line :
         {"srun --frobnicate=3 -n 2 a", "srun --frobnicate -n 2 a", "srun -n 2 -c many a"}) {
        const Reading reading = read(line);
        CHECK(reading.launch.total == 2);
        CHECK(reading.not_understood.size() == 1);
        CHECK_FALSE(reading.lost);
    }
    for (const auto* line : {"hpcrun mpirun -n 4 a", "sh -c 'mpirun -n 4 a'", "perf top"})
        CHECK(read(line).lost);
    for (const auto* line : {"mpirun a --mode perf", "a -o perf -n 3"})
        CHECK_FALSE(read(line).lost);
    CHECK_HAS(job_of("mpirun -n 2"), "no program");
    CHECK(job_of("perf stat record -e cs a") == "{program:[a],profiler:perf-stat,events:1}");
    CHECK_HAS(job_of("./a.out"), "no known launcher or profiler");
    CHECK_HAS(job_of("mpirun -np"), "its value is missing");
}

}  // namespace
}  // namespace cluster_check::reading_test
