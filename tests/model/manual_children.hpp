// Children whose calls end when, and as, the test says.
#pragma once

#include "runner/supervisor/calls/child_supply.hpp"

#include <list>

namespace sluarun::test {

class ManualChild final : public CallProcess {
public:
    bool usable() const override { return !is_calling() && !has_ended_; }

    void call(forkserver::CallTask given, const Script& /*script*/,
              CallHandlers handlers) override {
        task = std::move(given);
        done_ = std::move(handlers.done);
    }

    void stop(Ending ending, std::string message) override {
        end(Outcome::of(ending, std::move(message)));
    }

    bool is_calling() const { return done_ != nullptr; }

    void end(Outcome outcome = {Ending::returned}) {
        has_ended_ = task.last || outcome.ending != Ending::returned;
        std::exchange(done_, nullptr)(std::move(outcome));
    }

    void die() { has_ended_ = true; }

    forkserver::CallTask task;

private:
    bool has_ended_ = false;
    std::function<void(Outcome)> done_;
};

class ManualChildren final : public ChildSupply {
public:
    CallProcess* take() override { return shortage.empty() ? &all.emplace_back() : nullptr; }
    void release(CallProcess& /*child*/) override {}
    void demand(std::size_t /*waiting*/) override {}
    const std::string& problem() const override { return shortage; }

    /// The functions that are running, in the order of their children.
    std::vector<std::string> running() const {
        std::vector<std::string> functions;
        for (const ManualChild& child : all)
            if (child.is_calling())
                functions.push_back(child.task.invocation.function);
        return functions;
    }

    /// Throws if none is running it.
    ManualChild& in(std::string_view function) {
        for (ManualChild& child : all)
            if (child.is_calling() && child.task.invocation.function == function)
                return child;
        throw std::runtime_error("no child is in the function '" + std::string(function) + "'");
    }

    std::list<ManualChild> all;
    std::string shortage;
};

} // namespace sluarun::test
