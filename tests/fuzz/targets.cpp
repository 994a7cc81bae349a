#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <set>

#include "checks/catalog.h"
#include "checks/license/seats.h"
#include "checks/mpi/hostfile_format.h"
#include "checks/mpi/timings.h"
#include "core/nodeset.h"
#include "core/result_json.h"
#include "fleet/listener.h"
#include "fleet/merger.h"
#include "nhc/import.h"
#include "node/elf.h"
#include "preflight/sizing.h"
#include "reports/format.h"
#include "runner/snapshot.h"
#include "sys/fd.h"
#include "tests/support/scene.h"

namespace cluster_check::fuzz {
namespace {

void insist(bool holds, const std::string& property) {
    if (!holds) throw std::logic_error{property};
}

const Catalog& catalog() {
    static const Catalog built_in{built_in_checks()};
    return built_in;
}

/// For parsers that open their own input.
struct MemoryFile {
    explicit MemoryFile(std::string_view bytes) {
        sys::write_all(fd.get(), bytes);
        ::lseek(fd.get(), 0, SEEK_SET);
    }
    sys::Fd fd{::memfd_create("fuzz", MFD_CLOEXEC)};
    std::string path = fmt::format("/proc/self/fd/{}", fd.get());
};

void node_set(std::string_view bytes) {
    std::ignore = HostPattern{bytes}.matches("cn017.example.org");
    const NodeSet set{bytes};
    if (bytes.find_first_of("*?") != std::string_view::npos) return;
    Strings names = set.names();
    names.resize(std::min<std::size_t>(names.size(), 200));
    if (names.empty()) return;
    insist(set.contains(names.back()), "a set contains its names");
    const Strings again = NodeSet{fold_names(names)}.names();
    insist(std::set(again.begin(), again.end()) == std::set(names.begin(), names.end()),
           "folding keeps the names");
}

void quantity(std::string_view bytes) {
    const std::function<std::string(std::string_view)> kinds[] = {
        [](auto text) { return format_count(parse_count(text)); },
        [](auto text) { return format_bytes(parse_bytes(text)); },
        [](auto text) { return format_duration(parse_duration(text)); },
        [](auto text) { return format_rate(parse_rate(text)); },
        [](auto text) { return std::to_string(parse_percent(text)); },
    };
    if (!bytes.empty()) kinds[static_cast<unsigned char>(bytes[0]) % 5](bytes.substr(1));
}

void text(std::string_view bytes) {
    const std::string shown = printable(bytes);
    insist(printable(shown) == shown, "printable text stays as it is");
    Json::parse(Json{bytes}.dump());
    const Strings argv = shell_split(plain_text(bytes));
    insist(printable(join(argv, "")) != join(argv, "") || shell_split(shell_join(argv)) == argv,
           "quoting keeps the words");
}

void host_file(std::string_view bytes) {
    for (const auto& host : mpi_hostfile::parse_host_file(bytes, "hosts").hosts) {
        insist(!host.name.empty() && !host.name.starts_with('-'), "a host is no option");
    }
}

void licence_file(std::string_view bytes) {
    flexlm::reduce_lmstat(bytes);
    FakeNode node = FakeNode::typical();
    node.file("/site.lic", bytes).variable("LM_LICENSE_FILE", "/site.lic");
    const Check& check = catalog().get("license.servers");
    evaluate({check, node, {}, {}});
}

void timing_table(std::string_view bytes) {
    const auto timings = mpi::parse_timings(bytes, "times");
    if (timings.size() >= 3) mpi::fit_curve(timings);
}

Config config_of(const std::string& text) {
    const ConfigFile file{"site.toml", text};
    Config config = parse_config({&file, 1}, catalog(), "cn017");
    make_plan(catalog(), config, {});
    return config;
}

void config(std::string_view bytes) { config_of(plain_text(bytes)); }

void nhc_conf(std::string_view bytes) {
    const std::string imported = nhc::import_config(bytes).config;
    try {
        config_of(imported);
    } catch (const BadInput& error) {
        insist(false, fmt::format("an import is a valid config: {}\n{}", error.what(), imported));
    }
}

void command_line(std::string_view bytes) {
    static const FakeNode node = FakeNode::typical();
    const auto command = words(bytes);
    plan_job(node, "cn017", {command.begin(), command.end()}, {}, {"cluster-check"});
}

void snapshot(std::string_view bytes) {
    const Snapshot snapshot{Snapshot::read(MemoryFile{bytes}.fd.get(), "snap", sys::never), "snap"};
    const Selection selection{.overrides = snapshot.overrides(), .recorded = snapshot.checks()};
    const Job job = snapshot.job();
    for (const Instance& instance : make_plan(catalog(), snapshot.config(catalog()), selection)) {
        if (snapshot.unfinished(instance)) continue;
        evaluate({*instance.check, *snapshot.node_for(&instance), instance.settings, job});
    }
}

void saved_report(std::string_view bytes) {
    const Report report = report_from_json(Json::parse(bytes));
    fleet::Merger merger{true};
    for (const char* node : {"cn1", "cn2", "cn3"}) merger.answer(node, bytes);
    merger.add(report);
    const Fleet fleet = std::move(merger).finish();
    for (const char* name : {"text", "json", "junit", "nagios", "prometheus", "html"}) {
        const Style style{Style::Detail::verbose};
        const std::string both =
            find_format(name).render(report, style) + find_format(name).render_fleet(fleet, style);
        insist(!contains(both, "\x1b"), fmt::format("no escape reaches the {} format", name));
    }
}

void launcher_output(std::string_view bytes) {
    if (bytes.empty()) return;
    const auto via = static_cast<fleet::Via>(static_cast<unsigned char>(bytes[0]) % 5);
    fleet::Listener listener{via, {"cn1", "cn2"}, [](const std::string& node, std::string_view) {
                                 insist(node == "cn1" || node == "cn2", "only nodes asked answer");
                             }};
    const auto [out, err] = cut(bytes.substr(1), '\x1e');
    listener.read_out(out.substr(0, out.size() / 2));
    listener.read_err(err);
    listener.read_out(out.substr(out.size() / 2));
}

void elf(std::string_view bytes) { read_binary(MemoryFile{bytes}.path, "MPI_Init"); }

void machine(std::string_view bytes) {
    const Scene scene = read_scene(bytes);
    Selection selection{.checks = {scene.check}, .overrides = scene.overrides};
    for (const Instance& instance : make_plan(catalog(), {}, selection)) {
        evaluate({*instance.check, scene.node, instance.settings, scene.job});
    }
}

constexpr Target all[] = {
    {"command-line", command_line},
    {"config", config},
    {"elf", elf},
    {"host-file", host_file},
    {"launcher-output", launcher_output},
    {"licence-file", licence_file},
    {"machine", machine},
    {"nhc-conf", nhc_conf},
    {"node-set", node_set},
    {"quantity", quantity},
    {"saved-report", saved_report},
    {"snapshot", snapshot},
    {"text", text},
    {"timing-table", timing_table},
};

}  // namespace

std::span<const Target> targets() { return all; }

void attempt(const Target& target, std::string_view bytes) {
    try {
        target.feed(bytes);
    } catch (const BadInput&) {
    } catch (const Unreadable&) {
    }
}

}  // namespace cluster_check::fuzz
