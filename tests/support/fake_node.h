// A machine in memory, described inside the test that needs it.
#pragma once

#include <functional>
#include <map>

#include "node/commands.h"
#include "node/node.h"

namespace cluster_check {

class FakeNode : public Node {
public:
    using Prober = std::function<Reply(const Strings& args)>;

    /// Empty but for "/" and an empty environment.
    FakeNode();
    /// A healthy machine with `cpus` CPUs and 64 GiB, seen by an ordinary user with usual limits.
    static FakeNode typical(unsigned cpus = 4);

    // Folders above a path appear with it.
    FakeNode& file(const std::string& path, std::string_view text, std::uint32_t mode = 0644);
    FakeNode& folder(const std::string& path);
    FakeNode& link(const std::string& path, const std::string& target);
    /// Something that is there but cannot be read or listed.
    FakeNode& broken(const std::string& path, int error);
    FakeNode& remove(const std::string& path);
    /// What `stat` says of something that is already there.
    FakeNode& info(const std::string& path, FileInfo info);

    FakeNode& variable(const std::string& name, const std::string& value);
    /// A row of /proc/self/limits, such as "open files".
    FakeNode& limit(const std::string& name, std::uint64_t soft, std::uint64_t hard);
    /// A line of /proc/self/status, such as "CapEff".
    FakeNode& status(const std::string& name, const std::string& value);
    FakeNode& root();
    FakeNode& mount(const std::string& path, const std::string& type,
                    const std::string& source = "none", const std::string& options = "rw");
    FakeNode& process(int pid, const std::string& name, std::uint64_t uid = 0, char state = 'S',
                      std::uint64_t threads = 1);

    /// The reply to a probe. One with no reply runs if it needs only files, and otherwise fails.
    FakeNode& answer(std::string_view probe, Reply reply);
    FakeNode& answer(std::string_view probe, Prober prober);
    /// How the command ends whose words, joined by blanks, match `glob`. The latest match wins.
    FakeNode& command(const std::string& glob, Finished finished);
    FakeNode& as_captured();

    [[nodiscard]] Answer read(const std::string& path) const override;
    [[nodiscard]] Listing list(const std::string& path) const override;
    [[nodiscard]] Answer readlink(const std::string& path) const override;
    [[nodiscard]] FileInfo stat(const std::string& path) const override;
    [[nodiscard]] std::vector<Reply> probe_each(const Probe& probe, std::span<const Strings> calls,
                                                std::optional<Duration> timeout) const override;
    [[nodiscard]] bool captured() const override { return captured_; }

private:
    struct Item {
        FileInfo info;
        std::string text;
        int error = 0;
    };

    FakeNode& put(const std::string& path, Item item);
    /// Replaces the line of a file that starts with `start`, or adds one.
    FakeNode& put_line(const std::string& path, const std::string& start, const std::string& rest);
    [[nodiscard]] Answer locate(std::string_view path) const;
    [[nodiscard]] Reply reply_to(const Probe& probe, const Strings& args) const;

    std::map<std::string, Item> items_;
    std::map<std::string, std::string> variables_;
    std::map<std::string, Prober, std::less<>> probers_;
    std::vector<std::pair<std::string, Finished>> commands_;
    mutable std::map<std::string, Json> records_;  ///< What checks remember, from run to run.
    int mounts_ = 0;
    bool captured_ = false;
};

/// A command that exited with `status`.
Finished exited(int status, std::string out = {}, std::string err = {});

}  // namespace cluster_check
