// Shows a run's call to everyone who waits for it.
#pragma once

#include "runner/supervisor/hosts/requester.hpp"

#include <algorithm>

namespace sluarun {

class RunObserver final : public CallObserver {
public:
    using RetryDelay = std::function<std::optional<Duration>(const Outcome&)>;

    /// The run, and so `requesters`, outlives its call.
    explicit RunObserver(const std::vector<RequesterPointer>& requesters, RetryDelay delay = {})
        : requesters_(requesters), retry_delay_(std::move(delay)) {}

    bool watching() const override {
        return std::ranges::any_of(requesters_, &CallObserver::watching);
    }

    bool congested() const override {
        return std::ranges::any_of(requesters_, &CallObserver::congested);
    }

    void show(Progress progress) override {
        if (auto* ended = std::get_if<CallEnded>(&progress); ended && retry_delay_)
            ended->retry_in = retry_delay_(ended->outcome);
        for (const RequesterPointer& requester : requesters_)
            if (requester->watching())
                requester->show(progress);
    }

private:
    const std::vector<RequesterPointer>& requesters_;
    RetryDelay retry_delay_;
};

} // namespace sluarun
