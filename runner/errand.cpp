#include "runner/errand.h"

#include <fmt/core.h>

#include "core/input.h"
#include "sys/custody.h"
#include "sys/fd.h"
#include "sys/files.h"
#include "sys/pool.h"

namespace cluster_check {
namespace {

Reply attempt(const Errand& errand) {
    try {
        return {errand()};
    } catch (const BadInput& error) {
        return {error.what(), EINVAL};
    } catch (const std::exception& error) {
        return {error.what(), EIO};
    }
}

}  // namespace

std::vector<Reply> run_errands(std::span<const Errand> errands, Duration patience) {
    std::vector<sys::Task> tasks;
    for (const Errand& errand : errands) {
        tasks.push_back({[&](sys::Deadline) { return to_json(attempt(errand)).dump(); }, patience});
    }
    const sys::Custody custody;
    const auto outcomes = sys::run_isolated(tasks, sys::now() + patience);
    std::vector<Reply> replies;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
        switch (const auto& output = outcomes[i].output; outcomes[i].end) {
            case sys::Outcome::End::done:
                replies.push_back(reply_from_json(Json::parse(output)));
                break;
            case sys::Outcome::End::no_worker: replies.push_back(attempt(errands[i])); break;
            case sys::Outcome::End::crashed:
                replies.push_back({"a worker crashed: " + output, EIO});
                break;
            default: replies.push_back(Reply::expiry(patience));
        }
    }
    return replies;
}

std::string deliver(const std::string& path, std::string_view text, Duration patience) {
    const bool standard = path.empty() || path == "-";
    Reply reply;
    if (const auto fd = standard ? 1 : sys::descriptor_named(path)) {
        reply.error = sys::write_all(*fd, text);
    } else {
        const Errand write = [&] { return sys::write_whole(path, text, 0666); };
        reply = run_errands({&write, 1}, patience).front();
        if (reply.error == 0) reply = {.error = static_cast<int>(reply.value.integer())};
    }
    if (reply.error == 0) return "";
    if (reply.error == sys::foreign_link) reply.value = "it leads through another user's link";
    return fmt::format("cannot write {}: {}", standard ? "to stdout" : path, reply.why());
}

}  // namespace cluster_check
