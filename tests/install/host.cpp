// Sets one job up through the installed C++ API, and prints its jobinfo. usage: host SCRIPT
#include <client/client.hpp>
#include <protocol/base/json.hpp>

// Only to see that these are installed with all that they include.
#include <client/hres/controller.hpp>
#include <client/hres/node.hpp>
#include <protocol/settings/settings_file.hpp>

#include <cstdio>
#include <future>

int main(int count, char** arguments) {
    using namespace sluarun;
    ClientOptions options;
    options.settings.script = arguments[count - 1];
    JobRecord job;
    job.set("job_id", 7);
    job.set("network", "vni");

    std::promise<Jobinfo> jobinfo;
    const auto client = Client::open(options);
    if (!client)
        return 1;
    (*client)->start_job(job, [&](const StartResult& result) {
        jobinfo.set_value(result.jobinfo);
        return Disposition::done;
    });
    std::puts(to_json(jobinfo.get_future().get().value_or(Value())).c_str());
}
