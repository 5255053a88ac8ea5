// Makes the calls of HRES scripts, singly and in rounds. For the client's callbacks only.
#pragma once

#include "client/hres/options.hpp"
#include "protocol/kinds/hres/round.hpp"

namespace sluarun::hres {

using Judged = std::function<void(const Verdict&, const Outcome&)>;

/// Does one resource's part of a round. It may answer at once.
using Turn = std::function<void(std::size_t index, Done done)>;

void run_in_order(Round round, Turn turn, std::function<void(const Round&)> over);

Call call_for(const JobRecord& job, Invocation invocation);

/// An unreadable list is a failure of its own; an absent one is empty.
Result<std::vector<Prep>> preps_in(std::string_view packed);

class Caller : public std::enable_shared_from_this<Caller> {
public:
    Caller(Client& client, Options options) : client_(client), options_(std::move(options)) {}

    /// In `call.resident`, or else in a child of its own. The script is the config's `path`.
    void call(const std::string& resource, const Pairs& config, Call call, Judged done);

    /// The verdict on something that was not called, which is logged too.
    Verdict refuse(int code, const std::string& resource, std::string_view why) const;

    void log(LogLevel level, std::string_view resource, std::string_view text) const;

    Client& client() const { return client_; }
    std::uint32_t plugin_id() const { return options_.plugin_id; }

private:
    Client& client_;
    Options options_;
};

} // namespace sluarun::hres
