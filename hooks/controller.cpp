#include "hooks/controller.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "node/files.h"
#include "sys/command.h"
#include "sys/files.h"

namespace cluster_check::hooks {
namespace {

class FileController : public Controller {
public:
    FileController(std::string node, std::string path)
        : node_{std::move(node)}, path_{std::move(path)} {}

    std::vector<NodeStanding> list(bool) override {
        std::string text;
        const int error = sys::read_file(path_, text, 64 * KiB);
        if (is_absent(error)) return {{.node = node_}};
        require(error, "read");
        return {{node_, "", NodeStanding::State::drained, std::string{cut(trim(text), '\n').first},
                 "marked in " + path_}};
    }

    void drain(const std::string& reason, bool) override {
        ::mkdir(std::string{dir_name(path_)}.c_str(), 0700);
        require(sys::write_whole(path_, reason + "\n", 0644), "write");
    }

    void resume() override { require(::unlink(path_.c_str()) == 0 ? 0 : errno, "remove"); }

private:
    void require(int error, std::string_view verb) const {
        if (error != 0)
            throw Unreachable{fmt::format("cannot {} {}: {}", verb, path_, error_text(error))};
    }

    std::string node_;
    std::string path_;
};

}  // namespace

std::unique_ptr<Controller> file_controller(std::string node, std::string path) {
    return std::make_unique<FileController>(std::move(node), std::move(path));
}

std::string ask_scheduler(const Access& access, Strings argv, Strings environment) {
    const std::string name = argv[0];
    if (access.bin_dir.empty()) {
        environment.push_back(
            fmt::format("PATH={}:/opt/slurm/bin:/opt/pbs/bin", sys::default_path));
    } else {
        argv[0].insert(0, access.bin_dir + "/");
    }
    sys::Finished finished =
        sys::run_command({std::move(argv), std::move(environment)}, access.deadline);
    if (finished.succeeded()) return std::move(finished.out);
    const bool missing = finished.end == sys::Finished::End::not_started && finished.code == ENOENT;
    throw Unreachable{fmt::format("{} {}{}", name, finished.complaint(),
                                  missing ? "; set bin_dir in the config's [scheduler]" : "")};
}

std::vector<std::string_view> bar_fields(std::string_view line, std::size_t count) {
    std::vector<std::string_view> fields;
    while (fields.size() + 1 < count) {
        if (!contains(line, "|")) return {};
        const auto [first, rest] = cut(line, '|');
        fields.push_back(trim(first));
        line = rest;
    }
    fields.push_back(trim(line));
    return fields;
}

}  // namespace cluster_check::hooks
