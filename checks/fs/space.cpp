#include <sys/stat.h>
#include <sys/statvfs.h>

#include <cmath>

#include "checks/amount.h"
#include "checks/named_path.h"
#include "core/lists.h"
#include "node/paths.h"

namespace cluster_check::fs_space {
namespace {

constexpr Param<Many<Path>> path{"path", "", "Any file or folder on the file system to judge.",
                                 ParamInfo::target};
constexpr Param<BytesOrPercent> min_free{"min_free", "", "Space that users must have left."};
constexpr Param<BytesOrPercent> max_used{"max_used", "", "Space that may be in use."};
constexpr Param<Bytes> min_size{"min_size", "", "The least size of the file system."};
constexpr Param<Bytes> max_size{"max_size", "", "Its greatest size."};
constexpr Param<CountOrPercent> min_free_inodes{"min_free_inodes", "", "Inodes that must be left."};
constexpr Param<CountOrPercent> max_used_inodes{"max_used_inodes", "",
                                                "Inodes that may be in use."};
constexpr Param<Count> min_inodes{"min_inodes", "", "The least number of inodes in all."};
constexpr Param<Count> max_inodes{"max_inodes", "", "Their greatest number."};
constexpr ParamInfo params[] = {path,      min_free,        max_used,        min_size,
                                max_size,  min_free_inodes, max_used_inodes, min_inodes,
                                max_inodes};

constexpr Code low_space{"low-space", "too little free space"};
constexpr Code low_inodes{"low-inodes", "too few free inodes"};
constexpr Code wrong_size{"wrong-size", "the file system is not of the expected size"};
constexpr Code small_shm{"small-shm", "shared memory is too small for MPI and NCCL"};
constexpr Code codes[] = {low_space, low_inodes, wrong_size, small_shm, path_missing, path_silent};

constexpr Tolerance tolerances[] = {{"*.size_gib", Compare::majority, 0.05, 1}};

constexpr std::uint64_t least_shm = 256 * MiB;

Reply measure(const ProbeCall& call) {
    struct stat info {};
    struct statvfs space {};
    const char* const place = call.args[0].c_str();
    if (::statvfs(place, &space) != 0 || ::stat(place, &info) != 0) return {.error = errno};
    if (S_ISBLK(info.st_mode)) throw Unreadable{"it is a device; name the folder it is mounted on"};
    const auto bytes = [&](std::uint64_t blocks) { return capped_product(blocks, space.f_frsize); };
    return {Json::object({
        {"device", info.st_dev},
        {"read_only", (space.f_flag & ST_RDONLY) != 0},
        {"bytes", Json::array({bytes(space.f_blocks), bytes(left_of(space.f_blocks, space.f_bfree)),
                               bytes(space.f_bavail)})},
        {"inodes",
         Json::array({space.f_files, left_of(space.f_files, space.f_ffree), space.f_favail})},
    })};
}

constexpr Probe space_probe{"fs.space", Probe::Runs::isolated, measure};

/// Bytes or inodes of one file system.
struct Stock {
    explicit Stock(const Json& json)
        : total{json.items().at(0).count()},
          used{json.items().at(1).count()},
          free{json.items().at(2).count()} {}

    /// As in df, shares leave out what is reserved for root.
    [[nodiscard]] std::uint64_t usable() const { return capped_sum(used, free); }
    [[nodiscard]] double percent(std::uint64_t part) const {
        if (usable() == 0) return 0;
        return std::round(1000 * static_cast<double>(part) / static_cast<double>(usable())) / 10;
    }

    std::uint64_t total;
    std::uint64_t used;
    std::uint64_t free;
};

/// How bytes and inodes differ when they are judged.
template <class Part, class Whole>
struct Resource {
    const Param<Part>& least_free;
    const Param<Part>& most_used;
    const Param<Whole>& least;
    const Param<Whole>& most;
    Code low;
    std::uint64_t plenty;  ///< However small a share this is, it is no cause for a warning.
    std::string (*format)(std::uint64_t);
    std::string_view du_option;

    [[nodiscard]] bool bounded(const Settings& settings) const {
        return settings.given(least_free) || settings.given(most_used) || settings.given(least) ||
               settings.given(most);
    }
};

std::string format_inodes(std::uint64_t count) { return plural(count, "inode"); }

constexpr Resource<BytesOrPercent, Bytes> space{min_free,  max_used, min_size,     max_size,
                                                low_space, 10 * GiB, format_bytes, "-h"};
constexpr Resource<CountOrPercent, Count> inodes{min_free_inodes, max_used_inodes, min_inodes,
                                                 max_inodes,      low_inodes,      1'000'000,
                                                 format_inodes,   "--inodes"};

void judge_total(const auto& kind, const Stock& stock, const std::string& place,
                 const Settings& settings, Verdict& verdict) {
    const bool small = stock.total < settings.find(kind.least).value_or(0);
    if (!small && stock.total <= settings.find(kind.most).value_or(unlimited)) return;
    const auto& bound = small ? kind.least : kind.most;
    verdict.fail({
        .code = wrong_size,
        .subject = place,
        .observed = kind.format(stock.total) + " in all",
        .expected = fmt::format("at {} {}{}", small ? "least" : "most",
                                kind.format(settings[bound]), settings.cite(bound)),
        .source = "statvfs",
        .remedies = {Who::admin, "See whether the right file system is mounted there.",
                     "findmnt --df --target " + shell_quote(place)},
    });
}

void judge_free(const auto& kind, const Stock& stock, const std::string& place, bool read_only,
                const Settings& settings, Verdict& verdict) {
    const auto report = [&](Status status, std::uint64_t part, std::string_view what,
                            const std::string& expected) {
        verdict.report(
            status, {
                        .code = kind.low,
                        .subject = place,
                        .observed = fmt::format("{} {} ({}% of {})", kind.format(part), what,
                                                stock.percent(part), kind.format(stock.usable())),
                        .expected = expected,
                        .source = "statvfs",
                        .remedies = {Who::admin,
                                     "Remove what finished jobs left behind. The largest folders:",
                                     fmt::format("sudo du -x -d 2 {} {} | sort -h | tail",
                                                 kind.du_option, shell_quote(place))},
                    });
    };
    const auto shown = [&](const Amount& amount) {
        return amount.share ? fmt::format("{:g}%", *amount.share * 100) : kind.format(amount.count);
    };
    const auto least = settings.find(kind.least_free);
    const auto most = settings.find(kind.most_used);
    if (least && stock.free < least->of(stock.usable())) {
        report(Status::fail, stock.free, "free",
               fmt::format("at least {} free{}", shown(*least), settings.cite(kind.least_free)));
    } else if (most && stock.used > most->of(stock.usable())) {
        report(Status::fail, stock.used, "used",
               fmt::format("at most {} used{}", shown(*most), settings.cite(kind.most_used)));
    } else if (!least && !most && !read_only &&
               stock.free < std::min(stock.usable() / 20, kind.plenty)) {
        report(Status::warn, stock.free, "free", "at least 5% free");
    }
}

void judge_shm(const Stock& stock, Verdict& verdict) {
    if (stock.total >= least_shm) return;
    verdict.warn({
        .code = small_shm,
        .subject = "/dev/shm",
        .observed = format_bytes(stock.total) + " in all",
        .expected = "at least " + format_bytes(least_shm),
        .source = "statvfs",
        .remedies = {Remedy{Who::user, "In a container, ask for more: docker run --shm-size=8g."},
                     Remedy{Who::admin, "On a host, enlarge it.",
                            "sudo mount -o remount,size=50% /dev/shm"}},
    });
}

/// Returns a few words for the summary.
std::string judge(const std::string& place, const Json& found, const Settings& settings,
                  Verdict& verdict) {
    const Stock bytes{found["bytes"]};
    const Stock files{found["inodes"]};
    const bool read_only = found["read_only"].flag();
    if (bytes.total == 0) {
        if (!space.bounded(settings) && !inodes.bounded(settings)) {
            return place + " has no set size";
        }
        throw Unreadable{"its file system reports no size, so no bound can be judged"};
    }
    verdict.fact(place + ".size_gib", (bytes.total / MiB + 512) / 1024);
    verdict.metric(place + ".free_bytes", bytes.free);
    verdict.metric(place + ".used_percent", bytes.percent(bytes.used));
    judge_total(space, bytes, place, settings, verdict);
    judge_free(space, bytes, place, read_only, settings, verdict);
    if (place == "/dev/shm" && !settings.given(min_size)) judge_shm(bytes, verdict);
    if (files.total != 0) {
        verdict.metric(place + ".free_inodes", files.free);
        judge_total(inodes, files, place, settings, verdict);
        judge_free(inodes, files, place, read_only, settings, verdict);
    } else if (inodes.bounded(settings)) {
        verdict.note(place + " makes inodes as it needs them, so their bounds do not apply");
    }
    return fmt::format("{} {} free", place, format_bytes(bytes.free));
}

void run(const Context& context, Verdict& verdict) {
    if (context.node.captured()) throw Skip{"needs a live node"};
    const Settings& settings = context.settings;
    const bool named = settings.given(path);
    std::string temporary = named ? "" : context.variable("TMPDIR").value_or("");
    temporary = temporary.starts_with('/') ? Path::parse(temporary) : "/tmp";
    std::vector<Strings> calls;
    for (const auto& place : named ? settings[path] : Strings{"/", "/dev/shm", temporary}) {
        calls.push_back({place});
    }

    const auto replies = probe_paths(context.node, space_probe, calls);
    Strings summaries;
    std::vector<Json> devices;
    for (std::size_t i = 0; i < calls.size(); ++i) {
        const std::string& place = calls[i][0];
        verdict.about(place, [&] {
            if (is_absent(replies[i].error)) {
                if (named) return verdict.fail(missing_path(place, settings.cite(path)));
                return verdict.note(place + " does not exist");
            }
            if (!path_answered(place, replies[i], verdict, named ? Action::drain : Action::none)) {
                return;
            }
            const Json& device = replies[i].value["device"];
            if (!named && is_among(device, devices)) return;
            devices.push_back(device);
            summaries.push_back(judge(place, replies[i].value, settings, verdict));
        });
    }
    verdict.summary(join(summaries, ", "));
}

void validate(const Settings& settings) {
    if (settings.find(min_size).value_or(0) > settings.find(max_size).value_or(unlimited)) {
        throw BadInput{"'min_size' is above 'max_size'"};
    }
    if (settings.find(min_inodes).value_or(0) > settings.find(max_inodes).value_or(unlimited)) {
        throw BadInput{"'min_inodes' is above 'max_inodes'"};
    }
}

constexpr Manual manual{
    .symptoms = R"(
Jobs stop with 'No space left on device', sometimes while df shows room. Compilers and MPI
launchers cannot make their temporary files. NCCL fails to create a shared memory segment, or ranks
die of SIGBUS.)",
    .cause = R"(
Earlier jobs left files in /tmp or /dev/shm, a log has filled the root disk, or many small files
have used up the inodes. Docker gives a container only 64 MiB of /dev/shm.)",
    .reads = R"(
statvfs of each path, which need not be a mount point. With no path: /, /dev/shm, and $TMPDIR or
else /tmp. A path that may depend on a server is asked in a process of its own, and fails if it
gives no answer.

Free space is what an ordinary user can have, and shares are of used plus free, as in df. Reaching
a bound exactly passes; going beyond it fails. Without a bound there is only a warning: when under
5% is free and that is less than 10 GiB or a million inodes, and when /dev/shm is smaller than
256 MiB.)",
    .cures = R"(
Remove the leftovers, and have the epilogue do so. If du finds less than df reports, a process holds
a deleted file open:

    sudo lsof +L1

Slurm's job_container/tmpfs plugin gives each job a /tmp and /dev/shm that end with it.)",
};

}  // namespace

extern constexpr Check check{
    .id = "fs.space",
    .summary = "File systems have space and inodes left",
    .scope = Scope::node,
    .cost = Cost::prolog,
    .manual = manual,
    .params = params,
    .codes = codes,
    .run = run,
    .validate = validate,
    .preflight = for_any_job,
    .tolerances = tolerances,
};

}  // namespace cluster_check::fs_space
