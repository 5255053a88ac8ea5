// A RunTable on simulated time, whose calls end as the test says.
#pragma once

#include "protocol/kinds/switch/contract.hpp"
#include "runner/supervisor/switch/runs/run_requests.hpp"
#include "tests/model/manual_children.hpp"
#include "tests/model/simulated_site.hpp"

#include <gmock/gmock.h>

namespace sluarun::test {

using namespace std::chrono_literals;
using switch_function::job_complete;
using switch_function::job_start;

struct KeptAnswer final : Requester {
    bool watching() const override { return false; }
    bool congested() const override { return false; }
    void show(Progress /*progress*/) override {}
    void matched(Sluid /*sluid*/) override {}
    void waits(const CallWait& wait) override { waits_heard.push_back(wait); }
    void answer(Reply::Body given) override { body = std::move(given); }

    const StartResult& started() const { return std::get<StartResult>(body.value()); }
    const CompleteResult& completed() const { return std::get<CompleteResult>(body.value()); }

    std::optional<Reply::Body> body;
    std::vector<CallWait> waits_heard;
};

inline JobRecord job_on(std::uint32_t id, const char* nodes) {
    return *JobRecord::from_value(Dictionary{{"job_id", id}, {"nodes", nodes}});
}

inline Outcome returned(int code, Jobinfo jobinfo = {}) {
    return {.ending = Ending::returned,
            .code = code,
            .response = *encode_start_response({.jobinfo = std::move(jobinfo)})};
}

class RunTables : public ::testing::Test {
protected:
    explicit RunTables(bool has_health = false) {
        simulation.has_faults = false;
        simulation.script_text = "whole";
        runs.on_change = [](const auto&...) {};
        script.source().refresh([] {});
        settle();
        Dictionary functions{{std::string(job_start), 1}, {std::string(job_complete), 2}};
        if (has_health)
            functions.emplace_back(switch_function::health, 3);
        children.in("").end({.ending = Ending::returned, .value = functions});
        children.in("").end(); // Its finalizers.
    }

    void settle() { simulation.run_for(100ms); }

    void end(std::string_view function, Outcome outcome) {
        children.in(function).end(std::move(outcome));
        settle();
    }

    std::shared_ptr<KeptAnswer> start(const JobRecord& job) {
        auto answer = std::make_shared<KeptAnswer>();
        requests.start({job, Sluid{++last_sluid}}, answer);
        settle();
        return answer;
    }

    std::shared_ptr<KeptAnswer> complete(request::CompleteJob request) {
        auto answer = std::make_shared<KeptAnswer>();
        requests.complete(std::move(request), answer);
        settle();
        return answer;
    }

    void set_up(const JobRecord& job) {
        start(job);
        end(job_start, returned(0, Value(job.job_id())));
    }

    const std::vector<Argument>& teardown_arguments() {
        return children.in(job_complete).task.invocation.arguments;
    }

    Simulation simulation{0};
    Settings settings{.script = "switch.lua", .queue_timeout = 20s, .sync_timeout = 1h};
    const std::shared_ptr<SimulatedSite> site = std::make_shared<SimulatedSite>();
    std::uint64_t last_sluid = 0;
    Loop loop;
    Log log{loop, settings, std::nullopt, Log::Destination::person};
    Journal journal{loop, log, site};
    ManualChildren children;
    Dispatcher dispatcher{loop, settings, log, children};
    SiteScript script{loop, settings, dispatcher, log, journal, {}};
    RunTable runs{loop, settings, log, journal, dispatcher, script};
    RunRequests requests{settings, log, journal, runs};
};

} // namespace sluarun::test
