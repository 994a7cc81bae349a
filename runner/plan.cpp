#include "runner/plan.h"

#include <map>
#include <set>

namespace cluster_check {
namespace {

using CheckSet = std::set<const Check*>;

/// The instances of one check, as its entries build them up.
class Instances {
public:
    explicit Instances(const Check& check) : check_{check} {}

    void add_from_config(const Entry& entry) {
        // A bare entry's handling holds for every instance, so one line can switch a check off.
        if (entry.name.empty() && entry.target().empty()) common_.override_with(entry.handling);
        const bool one_more = entry.name.empty() && !entry.target().empty();
        apply(entry, one_more ? add(entry.target()) : named(entry.name));
    }

    void add_override(const Entry& entry) {
        const std::string name = entry.name.empty() ? entry.target() : entry.name;
        if (!name.empty() || list_.empty()) return apply(entry, named(name));
        for (Instance& instance : list_) apply(entry, instance);
    }

    [[nodiscard]] bool configured() const { return !list_.empty(); }

    std::vector<Instance> finish(std::vector<Flaw>* flaws) && {
        if (list_.empty()) add("");
        std::vector<Instance> valid;
        for (Instance& instance : list_) {
            Handling handling = common_;
            handling.repair.reset();  // A cure for one target is none for another.
            handling.override_with(instance.handling);
            instance.handling = handling;
            try {
                if (check_.validate != nullptr) check_.validate(instance.settings);
                valid.push_back(std::move(instance));
            } catch (const BadInput& error) {
                const auto why =
                    fmt::format("{}: {}: {}", instance.origin, check_.id, error.what());
                if (flaws == nullptr) throw BadInput{why};
                flaws->push_back({why});
            }
        }
        return valid;
    }

private:
    Instance& add(const std::string& wanted) {
        std::string name = wanted;
        while (!places_.emplace(name, list_.size()).second) {
            name = fmt::format("{} #{}", wanted, ++repeats_[wanted] + 1);
        }
        return list_.emplace_back(Instance{&check_, name});
    }

    Instance& named(const std::string& name) {
        const auto found = places_.find(name);
        return found == places_.end() ? add(name) : list_[found->second];
    }

    static void apply(const Entry& entry, Instance& instance) {
        for (const Setting& setting : entry.settings) instance.settings.set(setting);
        instance.settings.mark_configured();
        instance.handling.override_with(entry.handling);
        instance.origin = entry.origin;
    }

    const Check& check_;
    Handling common_;
    std::vector<Instance> list_;
    std::map<std::string, std::size_t> places_;
    std::map<std::string, std::size_t> repeats_;
};

CheckSet named_by(const Catalog& catalog, const Strings& names, bool from_config = false) {
    CheckSet chosen;
    for (const auto& name : names) {
        for (const Check* check : from_config ? catalog.all() : catalog.select(name)) {
            if (!from_config || names_check(name, check->id)) chosen.insert(check);
        }
    }
    return chosen;
}

CheckSet in_profile(const Catalog& catalog, const Config& config, const std::string& name,
                    const CheckSet& configured) {
    Strings known{"prolog", "default", "full"};  // In the order of Cost.
    const auto built_in = std::find(known.begin(), known.end(), lowercase(name)) - known.begin();
    for (const Profile& profile : config.profiles) {
        known.push_back(profile.name);
        if (profile.name != lowercase(name)) continue;
        CheckSet chosen = named_by(catalog, profile.checks, true);
        for (const Check* check : named_by(catalog, profile.skip, true)) chosen.erase(check);
        if (profile.configured_only) {
            std::erase_if(chosen, [&](const Check* check) { return !configured.contains(check); });
        }
        return chosen;
    }
    if (built_in > static_cast<int>(Cost::active)) throw unknown_name("profile", name, known);
    CheckSet chosen = configured;
    for (const Check* check : catalog.all()) {
        if (check->cost <= static_cast<Cost>(built_in)) chosen.insert(check);
    }
    return chosen;
}

CheckSet for_job(const Catalog& catalog, const Job& job, bool active_too,
                 const CheckSet& configured) {
    CheckSet chosen;
    for (const Check* check : catalog.all()) {
        const bool allowed =
            check->cost != Cost::active || active_too || configured.contains(check);
        if (allowed && check->preflight != nullptr && check->preflight(job)) chosen.insert(check);
    }
    return chosen;
}

CheckSet selected(const Catalog& catalog, const Config& config, const Selection& selection,
                  const CheckSet& configured) {
    const std::string profile =
        selection.profile.empty() ? "default" : lowercase(selection.profile);
    CheckSet chosen =
        at_place("--profile", [&] { return in_profile(catalog, config, profile, configured); });
    if (selection.preflight) {
        if (profile == "default" || profile == "full") chosen.clear();
        chosen.merge(for_job(catalog, *selection.preflight, profile == "full", configured));
        for (const Entry& entry : parse_overrides(selection.overrides, catalog))
            chosen.insert(entry.check);
    } else if (!selection.checks.empty() || !selection.recorded.empty()) {
        chosen =
            named_by(catalog, selection.checks.empty() ? selection.recorded : selection.checks);
    }
    chosen.merge(at_place("--with", [&] { return named_by(catalog, selection.with); }));
    for (const Check* check :
         at_place("--skip", [&] { return named_by(catalog, selection.skip); })) {
        chosen.erase(check);
    }
    if (selection.scope)
        std::erase_if(chosen, [&](const Check* check) { return check->scope != selection.scope; });
    return chosen;
}

}  // namespace

std::vector<Instance> make_plan(const Catalog& catalog, const Config& config,
                                const Selection& selection, std::vector<Flaw>* flaws) {
    std::map<const Check*, Instances> instances;
    for (const Check* check : catalog.all()) instances.emplace(check, *check);
    for (Entry entry : config.entries) {
        if (selection.timeout) entry.handling.timeout.reset();
        instances.at(entry.check).add_from_config(entry);
    }
    for (const Entry& entry : parse_overrides(selection.overrides, catalog)) {
        instances.at(entry.check).add_override(entry);
    }

    CheckSet configured;
    for (const auto& [check, each] : instances) {
        if (each.configured()) configured.insert(check);
    }
    const CheckSet chosen = selected(catalog, config, selection, configured);

    std::vector<Instance> plan;
    for (const Check* check : catalog.all()) {
        const Duration timeout = selection.timeout.value_or(
            std::max(config.timeout.value_or(usual_timeout), check->timeout));
        for (Instance& instance : std::move(instances.at(check)).finish(flaws)) {
            // One that is named but switched off stays, so that the report can say why.
            const bool wanted = instance.handling.enabled != false || !selection.checks.empty();
            if (!chosen.contains(check) || !wanted) continue;
            if (!instance.handling.timeout) instance.handling.timeout = timeout;
            plan.push_back(std::move(instance));
        }
    }
    return plan;
}

}  // namespace cluster_check
