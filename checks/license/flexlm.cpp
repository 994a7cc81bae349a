#include "checks/license/flexlm.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>

#include "core/escape.h"
#include "core/input.h"
#include "core/lists.h"
#include "node/files.h"

namespace cluster_check::flexlm {
namespace {

using Words = std::vector<std::string_view>;

std::uint64_t port_in(std::string_view text) {
    const auto port = to_unsigned(text);
    if (!port || *port == 0 || *port > 65535) throw BadInput{"the port is not from 1 to 65535"};
    return *port;
}

std::string host_in(std::string_view text) {
    if (text.empty() || text.size() > 253 || text[0] == '-' || !is_alphanumeric(text, "-._:")) {
        throw BadInput{"the host's name is missing or has odd characters"};
    }
    return lowercase(text);
}

/// "27000@a", "@a" or "27000@a,27000@b,27000@c".
std::vector<Server> servers_in(std::string_view entry) {
    if (contains(entry, ";")) throw BadInput{"semicolons part entries only on Windows; use colons"};
    std::vector<Server> servers;
    for (const auto part : split(entry, ',')) {
        const auto [port, host] = cut(trim(part), '@');
        servers.push_back({host_in(host), port.empty() ? 0 : port_in(port)});
    }
    return servers;
}

/// Exactly three are a redundant set; any other number each stand alone.
void add_services(const Service& all, Entry& entry) {
    if (all.servers.size() == 1 || all.servers.size() == 3) return entry.services.push_back(all);
    for (const Server& server : all.servers) {
        entry.services.push_back({{server}, {}, all.origin});
    }
}

/// Tells "server lic1 0a1b2c3d 27000" from a title such as "Server licence for Acme".
bool looks_like_server_line(const Words& row) {
    return row[0] == "SERVER" ||
           (row.size() >= 3 && (contains(row[2], "=") || lowercase(row[2]) == "any" ||
                                (row[2].size() >= 8 && to_unsigned(row[2], 16))));
}

/// SERVER host hostid [port] [option=value...]
void read_server_line(const Words& row, Service& service) {
    if (row.size() < 3) throw BadInput{"a SERVER line needs a host and a host id"};
    // The host id may be a list in quotes.
    std::size_t next = 2;
    for (std::int64_t quotes = 0; next < row.size() && (next == 2 || quotes % 2 == 1); ++next) {
        quotes += std::count(row[next].begin(), row[next].end(), '"');
    }
    const bool has_port = next < row.size() && !contains(row[next], "=") &&
                          uppercase(row[next]) != "PRIMARY_IS_MASTER";
    const Server server{host_in(row[1]), has_port ? port_in(row[next]) : 0};
    // A placeholder, which only the server's own copy can make sense of.
    if (server.host == "this_host") return;
    add_once(service.servers, server);
}

/// VENDOR name [path] [[OPTIONS=]file] [[PORT=]port]
void read_vendor_line(const Words& row, Service& service) {
    for (std::size_t i = 2; i < row.size(); ++i) {
        const bool named = lowercase(row[i]).starts_with("port=");
        if (!named && (i != 4 || !to_unsigned(row[i]))) continue;
        const std::uint64_t port = port_in(row[i].substr(named ? 5 : 0));
        add_once(service.vendor_ports, port);
    }
}

void read_licence(const std::string& path, std::string_view bytes, Entry& entry) {
    std::string text = at_place(path, [&] { return plain_text(bytes); });
    // No-break spaces come with text that was copied from a mail or a web page.
    for (auto at = text.find("\xc2\xa0"); at != text.npos; at = text.find("\xc2\xa0", at)) {
        text[at] = text[at + 1] = ' ';
    }
    if (trim(text).empty()) throw BadInput{path + ": the file is empty"};
    const auto all = lines(text);
    Service service;
    for (std::size_t i = 0; i < all.size(); ++i) {
        const std::size_t number = i + 1;
        std::string line{trim(all[i])};
        while (line.ends_with('\\') && !line.starts_with('#') && i + 1 < all.size()) {
            line.back() = ' ';
            line += trim(all[++i]);
        }
        const Words row = words(cut(line, '#').first);
        const std::string keyword = row.empty() ? "" : uppercase(row[0]);
        try {
            if (keyword == "SERVER" && looks_like_server_line(row)) {
                if (service.servers.empty()) service.origin = fmt::format("{}:{}", path, number);
                read_server_line(row, service);
            } else if (keyword == "VENDOR" || keyword == "DAEMON") {
                read_vendor_line(row, service);
            }
        } catch (const BadInput& error) {
            throw BadInput{fmt::format("{}:{}: {}", path, number, error.what())};
        }
        if (service.servers.size() + service.vendor_ports.size() > 64) {
            throw BadInput{
                fmt::format("{}:{}: more than the limit of 64 servers and vendors", path, number)};
        }
    }
    add_services(service, entry);
}

Entry read_files(const Node& node, const std::string& path) {
    Entry entry;
    Strings files{path};
    if (const FileInfo info = node.stat(path); S_ISDIR(info.mode)) {
        const Listing listing = node.list(path);
        if (listing.error != 0) return {.unreadable = {path + ": " + error_text(listing.error)}};
        files.clear();
        for (const auto& name : listing.names) {
            if (name.ends_with(".lic")) files.push_back(path + "/" + name);
        }
    }
    entry.absent = true;
    for (const auto& file : files) {
        const Answer answer = node.read(file);
        if (is_absent(answer.error)) continue;
        entry.absent = false;
        if (answer.error != 0) entry.unreadable.push_back(file + ": " + error_text(answer.error));
        try {
            if (answer.error == 0) read_licence(file, answer.text, entry);
        } catch (const BadInput& error) {
            entry.malformed.emplace_back(error.what());
        }
    }
    return entry;
}

Reply read_files_in_probe(const ProbeCall& call) {
    const Entry entry = read_files(call.node, call.args[0]);
    Json services = Json::array();
    for (const Service& service : entry.services) {
        services.push(Json::object({
            {"servers", service.text()},
            {"vendor_ports",
             Json::array({service.vendor_ports.begin(), service.vendor_ports.end()})},
            {"origin", service.origin},
        }));
    }
    return {Json::object({{"services", services},
                          {"malformed", entry.malformed},
                          {"unreadable", entry.unreadable},
                          {"absent", entry.absent}})};
}

constexpr Probe files_probe{"license.files", Probe::Runs::isolated, read_files_in_probe, true};

Entry entry_of(const std::string& text, const Reply& reply) {
    if (reply.error != 0) return {.text = text, .untold = reply.why()};
    const Json& json = reply.value;
    Entry entry{
        text, {}, json["malformed"].texts(), json["unreadable"].texts(), json["absent"].flag()};
    for (const Json& one : json["services"].items()) {
        Service& service = entry.services.emplace_back(
            Service{servers_in(one["servers"].text()), {}, one["origin"].text()});
        for (const Json& port : one["vendor_ports"].items())
            service.vendor_ports.push_back(port.count());
    }
    return entry;
}

}  // namespace

std::string Server::text() const { return (port == 0 ? "" : std::to_string(port)) + "@" + host; }

std::string Service::text() const {
    Strings all;
    for (const Server& server : servers) all.push_back(server.text());
    return join(all, ",");
}

std::vector<Entry> read_search_path(const Node& node, std::string_view path, Duration timeout) {
    std::vector<Entry> entries;
    std::vector<Strings> files;
    for (const auto part : split(path, ':')) {
        const std::string text{trim(part)};
        if (text.empty()) continue;
        if (!contains(text, "@") || contains(text, "/")) {
            files.push_back({text});
            continue;
        }
        Entry& entry = entries.emplace_back(Entry{text});
        try {
            add_services({servers_in(text)}, entry);
        } catch (const BadInput& error) {
            entry.malformed.push_back(fmt::format("'{}': {}", shortened(text, 80), error.what()));
        }
    }
    const auto replies = node.probe_each(files_probe, files, timeout);
    for (std::size_t i = 0; i < files.size(); ++i)
        entries.push_back(entry_of(files[i][0], replies[i]));
    return entries;
}

}  // namespace cluster_check::flexlm
