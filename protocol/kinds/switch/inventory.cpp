#include "protocol/kinds/switch/inventory.hpp"

#include "protocol/base/text.hpp"

#include <cmath>

namespace sluarun {
namespace {

/// A script that parses a file or a JSON reply easily ends up with a string or a float.
std::optional<std::uint32_t> job_id_from(const Value& value) {
    if (const auto* text = value.as<std::string>())
        return parse_number<std::uint32_t>(*text);
    const auto* integer = value.as<std::int64_t>();
    const auto* real = value.as<double>();
    const double number = integer ? static_cast<double>(*integer) : real ? *real : -1;
    if (number < 0 || number > UINT32_MAX || number != std::floor(number))
        return std::nullopt;
    return static_cast<std::uint32_t>(number);
}

Result<Inventory::Entry> entry_from(const Value& value) {
    // An empty Lua table arrives as a list.
    if (!value.as<Dictionary>() && value != Value(List{}))
        return Error{"is not a table of sluid, job_id, nodes and jobinfo"};
    Inventory::Entry entry;
    if (const auto* sluid = value.at("sluid").as<std::string>())
        entry.sluid = parse_sluid(*sluid).value_or(Sluid::none);
    if (const auto* nodes = value.at("nodes").as<std::string>())
        entry.nodes = *nodes;
    if (!value.at("jobinfo").is_null())
        entry.jobinfo = value.at("jobinfo");
    const auto job_id = job_id_from(value.at("job_id"));
    entry.job_id = job_id.value_or(0);
    if (entry.sluid == Sluid::none)
        return entry;
    if (!job_id && !value.at("job_id").is_null())
        return Error{"has a job_id that is not one"};
    if (const auto frame = pack_jobinfo_frame(entry.jobinfo); !frame)
        return Error{"cannot be torn down: " + frame.error().message};
    return entry;
}

} // namespace

Result<Inventory> read_inventory(const Outcome& outcome) {
    Inventory inventory;
    if (outcome.ending == Ending::undefined)
        return inventory;
    if (outcome.ending != Ending::returned || outcome.code != 0 || !outcome.message.empty())
        return Error{"sluarun_inventory failed: " + describe(outcome)};

    const Value& entries = outcome.value.at("entries");
    const bool is_table = outcome.value.as<Dictionary>() || outcome.value == Value(List{});
    if (!is_table || (!entries.is_null() && !entries.as<List>()))
        return Error{"sluarun_inventory must return a code and {entries = {...}}"};
    if (const auto* list = entries.as<List>())
        for (const Value& value : *list) {
            auto entry = entry_from(value);
            if (!entry)
                return Error{formatted("entry {} of sluarun_inventory {}",
                                       inventory.entries.size() + 1, entry.error().message)};
            inventory.entries.push_back(std::move(*entry));
        }
    if (const auto* bad = outcome.value.at("bad_nodes").as<Dictionary>())
        for (const auto& [name, reason] : *bad)
            if (const auto* text = reason.as<std::string>(); reason != Value(false))
                inventory.bad_nodes.push_back({name, text ? *text : "no reason given"});
    return inventory;
}

} // namespace sluarun
