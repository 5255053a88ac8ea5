// HRES calls, which only the C++ API offers.
#include "client/hres/controller.hpp"
#include "tests/bench/report.hpp"
#include "tests/bench/samples.hpp"
#include "tests/support/scratch.hpp"

#include <future>
#include <thread>

namespace sluarun::bench {
namespace {

/// The seconds from `ask` to its answer.
template <typename Answer, typename Ask>
double time_of(Ask ask) {
    std::this_thread::sleep_for(pause_between_calls);
    const auto answered = std::make_shared<std::promise<int>>();
    std::future<int> code = answered->get_future();
    const Clock::time_point began = Clock::now();
    ask([answered](const Answer& answer) { answered->set_value(answer.verdict.code); });
    if (code.get() != hres::code::success)
        throw std::runtime_error("an HRES call failed");
    return seconds_since(began);
}

} // namespace

double hres_prerun_time(unsigned resource_count) {
    std::string script;
    for (const ScriptFunction& function : hres::contract.functions)
        if (function.role == ScriptFunction::Role::required)
            script += "function " + std::string(function.name) + "() return 0, 'payload' end\n";
    const test::Scratch scratch;
    const std::string path = scratch.write("hres.lua", script);
    std::vector<hres::Resource> resources;
    std::vector<hres::Prep> preps;
    while (resources.size() < resource_count) {
        resources.push_back({"r" + std::to_string(resources.size()), {{"path", path}}});
        preps.push_back({resources.back().name});
    }

    const auto client = *Client::open({});
    const auto controller = hres::Controller::make(*client);
    time_of<hres::Creation>(
        [&](const auto& done) { controller->create_contexts(resources, done); });
    Samples samples;
    for (JobRecord job; samples.size() < 100;) {
        job.set("job_id", samples.size() + 1);
        samples.push_back(time_of<hres::Preparation>(
            [&](const auto& done) { controller->prerun(job, preps, done, done); }));
    }
    return samples.median();
}

} // namespace sluarun::bench
