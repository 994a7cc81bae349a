// The one seam between checks and a machine: live, captured or faked.
//
// Failures are data, not exceptions, so that any of them can be faked. Parsers are free functions
// above this seam, so that every kind of node exercises them.
#pragma once

#include <cerrno>
#include <memory>
#include <stdexcept>

#include "core/json.h"
#include "sys/deadline.h"

namespace cluster_check {

namespace sys {
class StateFolder;
}
class Node;

/// Evidence is missing or malformed. The check ends as `error`, and keeps its findings so far.
struct Unreadable : std::runtime_error {
    using runtime_error::runtime_error;
};

/// The check does not apply here. It ends as `skip`, with the message as its summary.
struct Skip : std::runtime_error {
    using runtime_error::runtime_error;
};

struct Answer {
    std::string text;
    int error = 0;  ///< errno, or 0.
};

struct Listing {
    Strings names;  ///< In natural order.
    int error = 0;
};

struct FileInfo {
    std::uint32_t mode = 0;  ///< Kind and permissions, for S_ISDIR and the like.
    std::uint32_t uid = 0;
    std::uint32_t gid = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0;  ///< Seconds since 1970.
    int error = 0;
};

/// What a probe answered.
struct Reply {
    Json value;  ///< After an error: the reason in words, or null.
    int error = 0;

    /// It ran out of time, or is still stuck from an earlier run.
    static constexpr int expired = ETIME;
    /// A captured tree cannot answer this probe.
    static constexpr int not_captured = ENOMEDIUM;

    /// An expiry after `waited`. `stuck_pid` is set if an earlier run's process is still waiting.
    static Reply expiry(Duration waited, int stuck_pid = 0);
    /// For how long an expired probe has given no answer, counting earlier runs.
    [[nodiscard]] Duration waited() const;

    /// The error in words.
    [[nodiscard]] std::string why() const;
    /// The value. Otherwise throws Skip on a captured tree, or Unreadable "WHAT: why".
    [[nodiscard]] const Json& require(std::string_view what) const&;
    [[nodiscard]] Json require(std::string_view what) &&;
};

struct ProbeCall {
    const Node& node;  ///< Its reads are the probe's own affair; only the reply is evidence.
    const Strings& args;
    sys::Deadline deadline;   ///< When the probe will be killed.
    const std::string& root;  ///< The captured tree's folder; empty on a live node.
    const sys::StateFolder& state;
};

/// A question that reading files cannot answer: a system call, a library, another program. Also
/// one whose raw evidence may hold secrets, which the probe reduces to what the check needs.
/// Its name and arguments are the key of the answer, so arguments must not vary between runs.
struct Probe {
    enum class Runs {
        here,      ///< In the check's process. For what cannot block and changes nothing in it.
        watching,  ///< Likewise, for one that starts a program and gives it up by the deadline.
        isolated,  ///< In another process, which expires before the check does.
        together,  ///< The same, and every call of a batch starts at once in a new process.
    };

    std::string_view name;
    Runs runs;
    Reply (*run)(const ProbeCall&);  ///< May throw Unreadable.
    bool files_only = false;         ///< It needs only `node` or `root`, so a tree can answer it.
};

class Node {
public:
    virtual ~Node() = default;

    // These block if the path does, and then the check is an `error`. A relative path starts at
    // the working folder. All but `readlink` follow links.
    [[nodiscard]] virtual Answer read(const std::string& path) const = 0;
    [[nodiscard]] virtual Listing list(const std::string& path) const = 0;
    [[nodiscard]] virtual Answer readlink(const std::string& path) const = 0;
    [[nodiscard]] virtual FileInfo stat(const std::string& path) const = 0;

    /// One reply for each list of arguments. Isolated calls do not wait for one another, and
    /// expire after `timeout` or shortly before the check would, whichever is sooner.
    [[nodiscard]] virtual std::vector<Reply> probe_each(const Probe& probe,
                                                        std::span<const Strings> calls,
                                                        std::optional<Duration> timeout) const = 0;
    [[nodiscard]] Reply probe(const Probe& probe, const Strings& args = {},
                              std::optional<Duration> timeout = {}) const;

    /// Whether this is a captured tree, where a missing file was merely not captured.
    [[nodiscard]] virtual bool captured() const = 0;

    /// When the running check will be killed.
    [[nodiscard]] sys::Deadline deadline() const { return deadline_; }
    void set_deadline(sys::Deadline deadline) { deadline_ = deadline; }

    /// `gather(*this)`, worked out once for all the checks that this process runs.
    template <class T>
    const T& once(T (*gather)(const Node&)) const {
        const auto* const key = reinterpret_cast<const void*>(gather);
        for (const auto& [known, value] : gathered_) {
            if (known == key) return *static_cast<const T*>(value.get());
        }
        const auto value = std::make_shared<const T>(gather(*this));
        gathered_.emplace_back(key, value);
        return *value;
    }

    void forget_gathered() const { gathered_.clear(); }

private:
    sys::Deadline deadline_ = sys::never;
    mutable std::vector<std::pair<const void*, std::shared_ptr<const void>>> gathered_;
};

/// "name arg arg", with each argument quoted.
std::string probe_key(std::string_view name, const Strings& args);

/// Calls the probe in this process, and turns what it throws into a reply.
Reply call_probe(const Probe& probe, const ProbeCall& call);

Json to_json(const Reply& reply);
Reply reply_from_json(const Json& json);

}  // namespace cluster_check
