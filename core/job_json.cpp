#include "core/job_json.h"

namespace cluster_check {
namespace {

/// Calls `visit(key, member)` for each member, so that reading and writing share one list.
template <class SomeJob, class Visit>
void each_member(SomeJob& job, Visit visit) {
    visit("ranks", job.ranks);
    visit("threads", job.threads);
    visit("total_ranks", job.total_ranks);
    visit("nodes", job.nodes);
    visit("launcher", job.launcher);
    visit("hostfile", job.hostfile);
    visit("program", job.program);
    visit("environment", job.environment);
    auto& profiling = job.profiling;
    visit("profiler", profiling.tool);
    visit("events", profiling.events);
    visit("per_rank", profiling.per_rank);
    visit("system_wide", profiling.system_wide);
    visit("kernel", profiling.kernel);
    visit("hardware", profiling.hardware);
    visit("gpu_counters", profiling.gpu_counters);
    visit("attach", profiling.attach);
    visit("cpus", profiling.cpus);
    visit("buffer_bytes", profiling.buffer_bytes);
    visit("analysis", profiling.analysis);
    visit("optional_counters", profiling.optional_counters);
    visit("attach_threads", profiling.attach_threads);
    visit("per_thread", profiling.per_thread);
}

using Counts = std::vector<std::uint64_t>;

Json encoded(bool flag) { return flag; }
Json encoded(std::uint64_t count) { return count; }
Json encoded(const std::string& text) { return text; }
Json encoded(const Strings& texts) { return texts; }
Json encoded(Profiler tool) { return name_of(tool); }
Json encoded(std::optional<std::uint64_t> count) { return *count; }
Json encoded(const Counts& counts) { return Json::array({counts.begin(), counts.end()}); }

void decode(const Json& json, bool& flag) { flag = json.flag(); }
void decode(const Json& json, std::uint64_t& count) { count = json.count(); }
void decode(const Json& json, std::string& text) { text = json.text(); }
void decode(const Json& json, Strings& texts) { texts = json.texts(); }
void decode(const Json& json, Profiler& tool) { tool = parse_profiler(json.text()); }
void decode(const Json& json, std::optional<std::uint64_t>& count) { count = json.count(); }
void decode(const Json& json, Counts& counts) {
    for (const Json& item : json.items()) counts.push_back(item.count());
}

}  // namespace

Json to_json(const Job& job) {
    Json json = Json::object();
    each_member(job, [&]<class T>(const char* key, const T& member) {
        if (member != T{}) json.add(key, encoded(member));
    });
    return json;
}

Job job_from_json(const Json& json) {
    Job job;
    each_member(job, [&](const char* key, auto& member) {
        if (!json[key].is_null()) decode(json[key], member);
    });
    return job;
}

}  // namespace cluster_check
