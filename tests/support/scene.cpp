#include "tests/support/scene.h"

#include <fmt/core.h>

#include "core/job_json.h"
#include "node/caller.h"

namespace cluster_check {
namespace {

/// Each record is this mark, a letter for its kind, a name, a line feed and a value.
constexpr char record_mark = '\x1e';

std::string record(char kind, std::string_view name, std::string_view value = {}) {
    return fmt::format("{}{}{}\n{}", record_mark, kind, name, value);
}

void write_tree(const Node& node, const std::string& path, std::string& text) {
    if (const Answer link = node.readlink(path); link.error == 0) {
        text += record('l', path, link.text);
    } else if (const Listing folder = node.list(path); folder.error == 0) {
        if (folder.names.empty()) text += record('d', path);
        for (const auto& name : folder.names) {
            write_tree(node, fmt::format("{}/{}", path == "/" ? "" : path, name), text);
        }
    } else {
        text += record('f', path, node.read(path).text);
    }
}

}  // namespace

std::string write_scene(std::string_view check, const Strings& overrides, const Job& job,
                        const Node& node) {
    std::string text = record('c', check, to_json(job).dump());
    for (const auto& assignment : overrides) text += record('s', "", assignment);
    for (const auto& name : node.captured() ? Strings{} : variable_names(node, "*")) {
        text += record('v', name, find_variable(node, name).value_or(""));
    }
    write_tree(node, "/", text);
    return text;
}

Scene read_scene(std::string_view text) {
    Scene scene;
    for (const auto each : split(text, record_mark)) {
        if (each.empty()) continue;
        const std::string name{cut(each.substr(1), '\n').first};
        const std::string value{cut(each, '\n').second};
        const bool plain_path = name.starts_with('/') && name.size() < 200 && !contains(name, "/.");
        if (each[0] == 'c') {
            scene.check = name;
            scene.job = job_from_json(Json::parse(value));
        }
        if (each[0] == 's') scene.overrides.push_back(value);
        if (each[0] == 'v') scene.node.variable(name, value);
        if (each[0] == 'f' && plain_path) scene.node.file(name, value);
        if (each[0] == 'l' && plain_path) scene.node.link(name, value);
        if (each[0] == 'd' && plain_path) scene.node.folder(name);
    }
    return scene;
}

}  // namespace cluster_check
