#include "nhc/hosts.h"

#include "core/lists.h"
#include "core/nodeset.h"

namespace cluster_check::nhc {
namespace {

Strings listed(const std::string& pattern) {
    if (pattern.empty() || pattern.find_first_of("*?/") != std::string::npos) return {};
    static const Pattern large{"/\\[[0-9]{5}/"};
    return large.matches(pattern) ? Strings{} : NodeSet{pattern}.names();
}

Strings matching(Strings names, const std::string& pattern) {
    const HostPattern wanted{pattern};
    std::erase_if(names, [&](const std::string& name) { return !wanted.matches(name); });
    return names;
}

/// What every name that matches begins with.
std::string stem_of(const std::string& pattern) {
    if (contains(pattern, ",")) return "";
    return lowercase(pattern.substr(0, pattern.find_first_of("*?/[")));
}

}  // namespace

Hosts::Hosts(const Mask& mask) {
    if (mask.kind != Mask::Kind::some) return;
    *this = mask.negated ? without(mask.hosts) : within(mask.hosts);
}

std::optional<bool> Hosts::match(const std::string& pattern) const {
    if (pattern == include_) return true;
    if (is_among(pattern, exclude_)) return false;
    if (!names().empty()) {
        const auto count = matching(names(), pattern).size();
        return count == 0 || count == names().size() ? std::optional{count != 0} : std::nullopt;
    }
    const std::string ours = stem_of(include_);
    const std::string theirs = stem_of(pattern);
    if (!ours.starts_with(theirs) && !theirs.starts_with(ours)) return false;
    if (pattern == theirs + "*" && ours.starts_with(theirs)) return true;
    return std::nullopt;
}

Hosts Hosts::within(const std::string& pattern) const {
    Hosts part;
    part.include_ = pattern;
    part.exclude_ = exclude_;
    const std::string stem = stem_of(include_);
    if (include_.empty() || (include_ == stem + "*" && stem_of(pattern).starts_with(stem))) {
        return part;
    }
    part.names_ = names().empty() ? matching(part.names(), include_) : matching(names(), pattern);
    if (part.names_->empty()) throw NeedsNhc{"its variables are set under masks that may overlap"};
    part.include_ = fold_names(*part.names_);
    return part;
}

Hosts Hosts::without(const std::string& pattern) const {
    Hosts part = *this;
    part.exclude_.push_back(pattern);
    part.names_.reset();
    return part;
}

const Strings& Hosts::names() const {
    if (names_) return *names_;
    names_ = listed(include_);
    for (const auto& pattern : exclude_) names_ = matching(std::move(*names_), "!" + pattern);
    return *names_;
}

Strings Hosts::patterns() const {
    Strings all;
    if (!include_.empty()) all.push_back(include_);
    for (const auto& pattern : exclude_) all.push_back("!" + pattern);
    return all;
}

}  // namespace cluster_check::nhc
