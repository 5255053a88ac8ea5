// The part of RunTable that lends numbers to runs. A run's leases are part of its row in the
// journal.
#include "protocol/base/text.hpp"
#include "runner/supervisor/switch/runs/run_table.hpp"

namespace sluarun {

LeaseAnswer RunTable::lease_into(Leases& held, const LeaseWish& wish) {
    if (const auto number = number_from(held, wish.pool))
        return {number};
    if (held.size() == max_leases_of_a_run)
        return {.refusal = formatted("a run can lease from at most {} pools", max_leases_of_a_run)};
    const auto number = pools_.take(wish);
    if (number)
        held.push_back({wish.pool, *number});
    return {number};
}

Lender RunTable::lender_for(Run& run) {
    return [this, &run](const LeaseWish& wish, const auto& answer) {
        if (const auto durable = number_from(run.durable_leases, wish.pool))
            return answer({durable});
        const LeaseAnswer given = lease_into(run.stored.leases, wish);
        if (!given.number)
            return answer(given);
        journal_.put(run.stored, [this, serial = run.serial, leases = run.stored.leases, given,
                                  answer](const Result<>& written) {
            if (Run* still_open = find(serial); still_open && written)
                still_open->durable_leases = leases;
            answer(written ? given : LeaseAnswer{.refusal = written.error().message});
        });
    };
}

Lender RunTable::lend_outside_a_run(Call& call) {
    if (!call.invocation.leases)
        return {};
    Leases& held = leases_without_run_[call.sluid];
    for (const Lease& given : *call.invocation.leases)
        if (!number_from(held, given.pool))
            pools_.hold(held.emplace_back(given));
    call.invocation.leases = held;
    if (call.invocation.function != switch_function::job_start)
        return {};
    return [this, sluid = call.sluid](const LeaseWish& wish, const auto& answer) {
        answer(lease_into(leases_without_run_[sluid], wish));
    };
}

void RunTable::take_on_leases(Run& run) {
    for (const Lease& lease : run.stored.leases)
        pools_.hold(lease);
    if (auto earlier = leases_without_run_.extract(run.stored.summary.sluid))
        run.stored.leases.append_range(earlier.mapped());
    run.durable_leases = run.stored.leases;
}

/// A number's next lease is written no earlier than this run's end, and is not told before that.
void RunTable::erase(Run& run) {
    for (const Lease& lease : std::exchange(run.stored.leases, {}))
        pools_.release(lease);
    journal_.erase(run.stored.summary.sluid, await_write(run));
}

} // namespace sluarun
