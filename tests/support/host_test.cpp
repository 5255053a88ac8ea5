#include "tests/support/host_test.hpp"

namespace sluarun::test {
namespace {

// On one line, so that a script's line numbers are its own.
constexpr const char* prelude =
    "function note(...) local words = table.pack(...) "
    "for i = 1, words.n do words[i] = tostring(words[i]) end "
    "local file = io.open('notes', 'a') file:write(table.concat(words, ' ') .. '\\n') file:close() "
    "end "
    "function exists(name) local file = io.open(name) return file and file:close() end "
    "function await(name) while not exists(name) do os.execute('sleep 0.005') end end ";

} // namespace

JobRecord make_job(std::uint32_t id, const std::string& nodes) {
    JobRecord job;
    job.set("job_id", id);
    job.set("network", "test");
    job.set("nodes", nodes.empty() ? "node" + std::to_string(id) : nodes);
    return job;
}

HostTest::HostTest() {
    options.settings.script = scratch.path("switch.lua");
    options.settings.timeout = 2 * patience;
    options.settings.retry_interval = std::chrono::milliseconds(1);
    options.directory = scratch.folder();
    options.hooks.log = [this](LogLevel, std::string_view line) {
        const std::lock_guard lock(log_mutex_);
        log_.append(line).push_back('\n');
    };
}

void HostTest::write_script(const std::string& text) {
    scratch.write("switch.lua", prelude + text);
}

void HostTest::open() {
    client.reset();
    client = *Client::open(options);
}

void HostTest::open(const std::string& script) {
    client.reset();
    write_script(script);
    open();
}

void HostTest::open_with(const std::string& setup, const std::string& teardown,
                         const std::string& rest) {
    open("function slurm_switch_job_start(job) " + setup + " end\n" +
         "function slurm_switch_job_complete(job, jobinfo) " + teardown + " end\n" + rest);
}

Pending<StartResult> HostTest::start(const JobRecord& job) {
    Pending<StartResult> pending;
    pending.ticket = client->start_job(job, pending.callback(), pending.watcher());
    return pending;
}

Pending<CompleteResult> HostTest::complete(const JobRecord& job) {
    Pending<CompleteResult> pending;
    const Completion completion = client->complete_job(job, pending.callback(), pending.watcher());
    pending.ticket = completion.ticket;
    pending.mode = completion.mode;
    return pending;
}

Pending<Outcome> HostTest::call(Call call) {
    Pending<Outcome> pending;
    pending.ticket = client->call(std::move(call), pending.callback(), pending.watcher());
    return pending;
}

bool HostTest::noted(const std::string& line) const {
    return eventually([&] { return std::ranges::contains(notes(), line); });
}

std::vector<RunDetail> HostTest::runs() const {
    return client->status()->runs;
}

std::string HostTest::log() const {
    const std::lock_guard lock(log_mutex_);
    return log_;
}

bool HostTest::logged(const std::string& part) const {
    return eventually([&] { return log().contains(part); });
}

pid_t HostTest::process_named(const std::string& name) {
    std::vector<pid_t> found;
    if (!eventually([&] { return (found = descendants_named(name)).size() == 1; }))
        throw std::runtime_error("there is not exactly one " + name);
    return found.front();
}

} // namespace sluarun::test
