// Uses the cluster, and looks at it, as its users and its admin would.
#include "protocol/base/json.hpp"
#include "tests/slurm/cluster.hpp"
#include "tests/support/process_test.hpp"

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;

JobId job_id_in(std::string_view text) {
    const auto id = parse_number<JobId>(trimmed(text));
    if (!id)
        throw std::runtime_error("not a job id: " + std::string(text));
    return *id;
}

void add_word(std::string& words, std::string_view word) {
    words += formatted("{}{}", words.empty() ? "" : " ", word);
}

} // namespace

::testing::AssertionResult becomes(const std::function<std::string()>& look,
                                   const ::testing::Matcher<std::string>& wanted,
                                   std::chrono::seconds limit) {
    std::string shown;
    const auto matches = [&] {
        shown = look();
        if (wanted.Matches(shown))
            return true;
        // Most looks start a program, and must leave the cluster some of the machine.
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        return false;
    };
    if (eventually(matches, limit))
        return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure()
           << "waited for something that " << ::testing::DescribeMatcher<std::string>(wanted)
           << ", but saw \"" << printable(shown.substr(0, 2000)) << '"';
}

Launch Cluster::command(const std::string& user, const std::string& line) const {
    const std::string path = formatted("PATH={0}:{1}/sbin:{1}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                                       files_.path("bin"), SLURM_PREFIX);
    return {.arguments = {"env", "-i", path, "SLURM_CONF=" + files_.path("etc/slurm.conf"),
                          "FABRIC=" + files_.path("fabric"), "setpriv", "--reuid", user, "--regid",
                          user == "root" ? "0" : "65534", "--clear-groups", "sh", "-c", line},
            .directory = files_.has("work") ? files_.path("work") : "/"};
}

Finished Cluster::as(const std::string& user, const std::string& line) const {
    reap_orphans();
    return run_program(command(user, line));
}

std::string Cluster::as_admin(const std::string& line) const {
    const Finished finished = as("root", line);
    if (finished.status != 0)
        throw std::runtime_error(formatted("{}: {}{}", line, finished.out, finished.err));
    return finished.out;
}

JobId Cluster::submit(const std::string& options, const std::string& script) const {
    Launch launch = command("nobody", "sbatch --parsable -o %j.out --open-mode=append " + options);
    launch.input = "#!/bin/sh\n" + script + "\n";
    const Finished finished = run_program(launch);
    return job_id_in(finished.status == 0 ? finished.out : finished.err);
}

JobId Cluster::submit_lasting(const std::string& options) const {
    return submit(options, "echo started; until [ -e end.$SLURM_JOB_ID ]; do sleep 0.2; done");
}

void Cluster::end_job(JobId job) const {
    files_.write(formatted("work/end.{}", job), "");
}

void Cluster::skip_requeue_delay(JobId job) const {
    const auto restarts = [&] { return field_of(job, "RestartCnt") + state_of(job); };
    EXPECT_TRUE(
        becomes(restarts, ::testing::MatchesRegex("1(PENDING|CONFIGURING|RUNNING|COMPLETED)")));
    as("root", formatted("scontrol update job={} starttime=now", job));
}

JobId Cluster::job_named(const std::string& name) const {
    return job_id_in(as_admin("squeue -h -t all -o %A --name=" + name));
}

std::string Cluster::field_of(JobId job, const std::string& squeue_field) const {
    const std::string listing =
        "\n" + as("root", formatted("squeue -h -t all -O 'JobID:|,{}:'", squeue_field)).out;
    const std::string start = formatted("\n{}|", job);
    const std::size_t place = listing.find(start);
    if (place == std::string::npos)
        return "(not listed)";
    return std::string(first_line(std::string_view(listing).substr(place + start.size())));
}

int Cluster::requests_served(const std::string& type) const {
    const std::string count =
        as("root", formatted("sdiag | sed -n 's/^\\s*{} .*count:\\([0-9]*\\).*/\\1/p'", type)).out;
    return parse_number<int>(trimmed(count)).value_or(0);
}

std::string Cluster::node(const std::string& name) const {
    const std::string line = as("root", "sinfo -h -p main -N -o '%T|%E' -n " + name).out;
    const std::string_view reason = trimmed(std::string_view(line).substr(line.find('|') + 1));
    if (line.starts_with("drain"))
        return formatted("drained: {}", reason);
    // Without accounting, 24.11 keeps the reason that we give as we undrain a node.
    const bool is_clear = reason == "none" || reason == "Not responding";
    return is_clear && !line.starts_with("down") ? "in service" : line;
}

void Cluster::set_flag(const std::string& name, std::string_view content) const {
    files_.write("fabric/" + name, content);
}

void Cluster::clear_flag(const std::string& name) const {
    fs::remove(files_.path("fabric/" + name));
}

std::string Cluster::words_in(const std::string& file) const {
    std::string words;
    for (const std::string& line : files_.lines(file))
        add_word(words, line);
    return words;
}

std::string Cluster::step_calls_for(JobId job, const std::string& node_name) const {
    return words_in(formatted("fabric/nodes/{}.{}", job, node_name));
}

std::size_t Cluster::fabric_entries() const {
    return std::distance(fs::directory_iterator(files_.path("fabric/entries")), {});
}

std::string Cluster::open_runs() const {
    const Finished status = as("slurm", "sluarun status --json");
    const auto report = parse_json(status.out);
    const List* runs = report ? report->at("runs").as<List>() : nullptr;
    if (!runs)
        return "no status: " + status.out + status.err;
    std::string states;
    for (const Value& run : *runs)
        add_word(states, *run.at("state").as<std::string>());
    return states;
}

std::string Cluster::leftovers() const {
    const Finished jobs = as("root", "squeue -h -o '%A %T %r' | head");
    if (!jobs.out.empty() || !jobs.err.empty())
        return "jobs: " + jobs.out + jobs.err;
    if (const std::string runs = open_runs(); !runs.empty())
        return "runs: " + runs;
    if (const std::size_t entries = fabric_entries(); entries > 0)
        return formatted("{} fabric entries", entries);
    if (as_admin("sinfo -h -p main -o '%D %t'") != formatted("{} idle\n", site_.nodes))
        return "nodes: " + as_admin("sinfo -h -o '%D %t %E'");
    if (const std::string files = as_admin("find ../spool -name 'sluarun*'"); !files.empty())
        return "files: " + files;
    // Whatever a step has left behind comes to the test, which is a subreaper.
    for (const Descendant& process : descendants())
        if (process.parent == ::getpid() &&
            (process.name.starts_with("sluarun") || process.name == "slurmstepd"))
            return "a process: " + process.name;
    return "";
}

::testing::AssertionResult Cluster::comes_to_rest() const {
    return becomes([&] { return leftovers(); }, ::testing::IsEmpty());
}

} // namespace sluarun::test
