#include "checks/mpi/hostfile_source.h"

#include "checks/job_variable.h"

namespace cluster_check::mpi_hostfile {
namespace {

constexpr std::pair<const char*, mpi::Family> host_file_variables[] = {
    {"I_MPI_HYDRA_HOST_FILE", mpi::Family::intel},
    {"HYDRA_HOST_FILE", mpi::Family::mpich},
    {"OMPI_MCA_orte_default_hostfile", mpi::Family::open_mpi},
    {"PBS_NODEFILE", {}},
    {"PE_HOSTFILE", {}},
    {"LSB_DJOB_HOSTFILE", {}},
    {"SLURM_HOSTFILE", {}},
    {"LOADL_HOSTFILE", {}},
    {"OAR_NODEFILE", {}},
    {"COBALT_NODEFILE", {}},
};

Reply parse_in_probe(const ProbeCall& call) {
    const std::string& path = call.args[0];
    const auto refusal = [](const std::string& trouble, int error) {
        return Reply{Json::object({{"trouble", trouble}, {"error", error}})};
    };
    const std::uint64_t size = call.node.stat(path).size;
    const Answer answer = size > largest_host_file ? Answer{.error = EFBIG} : call.node.read(path);
    if (answer.error == EFBIG) return refusal(path + ": larger than the limit of 64 MiB", 0);
    if (answer.error != 0) return refusal(path + ": " + error_text(answer.error), answer.error);
    HostFile file;
    try {
        file = parse_host_file(answer.text, path);
    } catch (const BadInput& error) {
        return refusal(error.what(), 0);
    }
    // A line for each host: a million JSON arrays would take a gigabyte.
    std::string hosts;
    for (const Host& host : file.hosts) {
        hosts += fmt::format("{} {} {} {:d}\n", host.name, host.user, host.slots, host.counted);
    }
    Json quirks = Json::array();
    for (const Quirk& quirk : file.quirks) {
        quirks.push(Json::array({static_cast<int>(quirk.form), quirk.line, quirk.text}));
    }
    return {Json::object({{"hosts", hosts}, {"quirks", quirks}})};
}

constexpr Probe host_file_probe{"hostfile", Probe::Runs::isolated, parse_in_probe, true};

}  // namespace

std::optional<Source> find_host_file(const Context& context) {
    if (!context.job.hostfile.empty()) return Source{context.job.hostfile};
    for (const auto& [variable, reader] : host_file_variables) {
        const std::string path = context.variable(variable).value_or("");
        if (!path.empty() && path != "none") return Source{path, variable, reader};
    }
    return std::nullopt;
}

Reading read_host_file(const Node& node, const std::string& path) {
    const Json json = node.probe(host_file_probe, {path}, 5s).require("reading " + path);
    if (json["hosts"].is_null()) {
        return {{}, json["trouble"].text(), static_cast<int>(json["error"].integer())};
    }
    HostFile file;
    for (const auto line : lines(json["hosts"].text())) {
        const auto parts = split(line, ' ');
        file.hosts.push_back({std::string{parts.at(0)}, std::string{parts.at(1)},
                              to_unsigned(parts.at(2)).value(), parts.at(3) == "1"});
    }
    for (const Json& quirk : json["quirks"].items()) {
        const auto& parts = quirk.items();
        file.quirks.push_back(
            {static_cast<Form>(parts.at(0).integer()), parts.at(1).count(), parts.at(2).text()});
    }
    return {std::move(file)};
}

bool may_oversubscribe(const Node& node, const Job& job) {
    std::string said = join(job.launcher, " ");
    for (const char* name :
         {"OMPI_MCA_rmaps_base_mapping_policy", "PRTE_MCA_rmaps_default_mapping_policy"}) {
        said += " " + job_variable(node, job, name).value_or("");
    }
    said = lowercase(said);
    const auto flag = job_variable(node, job, "OMPI_MCA_rmaps_base_oversubscribe").value_or("0");
    return (contains(said, "oversubscribe") && !contains(said, "nooversubscribe")) ||
           (flag != "0" && flag != "false");
}

bool spans_nodes(const Context& context) {
    const Job& job = context.job;
    if (job.nodes) return *job.nodes > 1;
    return !job.hostfile.empty() && !context.node.captured() &&
           read_host_file(context.node, job.hostfile).file.hosts.size() > 1;
}

}  // namespace cluster_check::mpi_hostfile
