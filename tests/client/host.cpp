#include "tests/client/host.hpp"

#include <algorithm>

namespace sluarun::test {
namespace {

constexpr std::string_view script = R"(
function note(line)
    local calls <close> = assert(io.open(folder .. "/calls", "a"))
    calls:write(line .. "\n")
end

function wait_for(name)
    os.execute(("until [ -e '%s/%s' ]; do sleep 0.01; done"):format(folder, name))
end

local function obey(lua, ...)
    local results = table.pack(assert(load(lua or ""))())
    if results.n == 0 then return ... end
    return table.unpack(results, 1, results.n)
end

function slurm_switch_job_start(given)
    job = given
    note("setup " .. job.job_id)
    return obey(job.comment, slurm.SUCCESS, {vni = job.job_id})
end

function slurm_switch_job_complete(given, jobinfo)
    job = given
    note(("teardown %d %s"):format(job.job_id, jobinfo and jobinfo.vni))
    return obey(job.admin_comment, slurm.SUCCESS)
end
)";

Asked& note_answer(void* user, sluarun_sluid_t sluid, int rc, const char* cause) {
    Asked& asked = *static_cast<Asked*>(user);
    asked.answerer = std::this_thread::get_id();
    asked.sluid = sluid;
    asked.rc = rc;
    asked.cause = cause;
    return asked;
}

sluarun_start_ret_t started(sluarun_sluid_t sluid, int rc, sluarun_jobinfo_t* jobinfo,
                            bool teardown_needed, const char* cause, void* user) {
    Asked& asked = note_answer(user, sluid, rc, cause);
    asked.teardown_needed = teardown_needed;
    const sluarun_start_ret_t reaction = asked.react ? asked.react() : SLUARUN_START_KEPT;
    if (reaction == SLUARUN_START_KEPT)
        asked.kept.reset(jobinfo);
    ++asked.callbacks;
    return reaction;
}

void completed(sluarun_sluid_t sluid, int rc, bool drain, const char* cause, void* user) {
    Asked& asked = note_answer(user, sluid, rc, cause);
    asked.drain = drain;
    ++asked.callbacks;
}

void check(int code) {
    EXPECT_EQ(code, SLUARUN_SUCCESS) << sluarun_last_error();
}

} // namespace

Owned<sluarun_job_t> Job::build() const {
    Owned<sluarun_job_t> job(sluarun_job_new(), sluarun_job_free);
    check(sluarun_job_set_integer(job.get(), "job_id", id));
    check(sluarun_job_set_text(job.get(), "nodes", ("n" + std::to_string(id)).c_str()));
    check(sluarun_job_set_text(job.get(), "network", has_network ? "fabric" : nullptr));
    return job;
}

const Asked& Asked::answer() const {
    if (!eventually([this] { return callbacks > 0; }))
        throw std::runtime_error("no callback came");
    return *this;
}

std::string json_of(const sluarun_jobinfo_t* jobinfo) {
    const std::unique_ptr<char, void (*)(void*)> text(sluarun_jobinfo_to_json(jobinfo), std::free);
    return text.get();
}

std::string write_script(const Scratch& scratch, const std::string& more_lua) {
    return scratch.write("switch.lua", "folder = [[" + scratch.folder().string() + "]]" +
                                           std::string(script) + more_lua);
}

Host::Host(const Scratch& scratch, const HostPlan& plan) : scratch_(scratch) {
    const Owned<sluarun_options_t> options(sluarun_options_new(), sluarun_options_free);
    check(sluarun_options_set(options.get(), "script", write_script(scratch, plan.lua).c_str()));
    check(sluarun_options_set(options.get(), "timeout", "200"));
    for (const auto& [name, value] : plan.settings)
        check(sluarun_options_set(options.get(), name.c_str(), value.c_str()));
    const auto log = [](sluarun_log_level_t level, const char* line, void* user) {
        Host& host = *static_cast<Host*>(user);
        const std::lock_guard lock(host.mutex_);
        host.log_.append(level == SLUARUN_LOG_ERROR ? "error: " : "").append(line).append("\n");
    };
    check(sluarun_options_on_log(options.get(), log, this));
    if (plan.add_hooks)
        plan.add_hooks(options.get());
    client_ = sluarun_open(options.get());
    if (!client_)
        throw std::runtime_error(sluarun_last_error());
}

void Host::close() {
    if (!client_)
        return;
    check(sluarun_close(client_));
    client_ = nullptr;
    for (const Asked& asked : requests_)
        EXPECT_EQ(asked.callbacks, asked.ticket != 0 ? 1 : 0) << "ticket " << asked.ticket;
    if (::testing::Test::HasFailure())
        std::cerr << log_;
}

Asked& Host::new_request() {
    const std::lock_guard lock(mutex_);
    return requests_.emplace_back();
}

Asked& Host::start(const Job& job, std::function<sluarun_start_ret_t()> react) {
    Asked& asked = new_request();
    asked.react = std::move(react);
    const auto built = job.build();
    check(sluarun_job_set_text(built.get(), "comment", job.lua.c_str()));
    check(sluarun_job_start(client_, built.get(), false, started, &asked, &asked.ticket));
    return asked;
}

Asked& Host::complete(const Job& job) {
    Asked& asked = new_request();
    const auto built = job.build();
    check(sluarun_job_set_text(built.get(), "admin_comment", job.lua.c_str()));
    check(
        sluarun_job_complete(client_, built.get(), completed, &asked, &asked.mode, &asked.ticket));
    return asked;
}

bool Host::lives(std::uint32_t job_id) {
    return start({job_id}).answer().rc == 0 && complete({job_id}).answer().rc == 0;
}

void Host::catch_up() {
    EXPECT_EQ(start({.id = 0}).answer().cause, "the job has no job_id");
}

bool Host::called(const std::string& line) const {
    return eventually([&] { return std::ranges::contains(scratch_.lines("calls"), line); });
}

bool Host::logged(std::string_view part) {
    return eventually([&] {
        const std::lock_guard lock(mutex_);
        return log_.contains(part);
    });
}

} // namespace sluarun::test
