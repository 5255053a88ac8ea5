// Starts and stops the cluster.
#include "tests/slurm/cluster.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <iostream>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array controller_names{"primary", "backup"};

void require(const ::testing::AssertionResult& result, const std::string& what) {
    if (!result)
        throw std::runtime_error(what + ": " + result.message());
}

void require_call(int result, const char* what) {
    if (result != 0)
        throw std::system_error(errno, std::generic_category(), what);
}

} // namespace

void Cluster::SetUp() {
    std::string obstacle;
    if (::geteuid() != 0)
        obstacle = "only root can run a Slurm cluster with several users";
    else if (as("root", "type slurmctld slurmd sbatch munged ip && id slurm").status != 0)
        obstacle = "it needs slurmctld, slurmd, sbatch, munged, ip and the user slurm";
    else if (::unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWNS) != 0)
        obstacle = "cannot make namespaces: " + error_text(errno);
    if (obstacle.empty())
        return enter_namespaces();
    if (std::getenv("CI"))
        FAIL() << "CI may not skip this test, but " << obstacle;
    GTEST_SKIP() << obstacle;
}

void Cluster::enter_namespaces() {
    ::umask(022);
    require_call(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "mount");
    const std::string hosts =
        scratch.write("hosts", "127.0.0.1 localhost primary\n127.0.0.2 backup\n");
    require_call(::mount(hosts.c_str(), "/etc/hosts", nullptr, MS_BIND, nullptr), "mount");
    in_namespaces_ = true;
    if (fs::exists("/etc/sluarun"))
        require_call(::mount("none", "/etc/sluarun", "tmpfs", 0, nullptr), "mount");
    // Slurm resolves no address at all on a host whose only one is 127.0.0.1.
    as_admin("hostname primary && ip link set lo up && ip address add 127.0.0.2/8 dev lo");
}

void Cluster::TearDown() {
    if (!in_namespaces_)
        return;
    if (HasFailure())
        std::cerr << as("root", "tail -n 80 ../log/*; timeout 5 sinfo -R; timeout 5 squeue").out;
    const bool all_ended = eventually([] {
        const std::vector<Descendant> left = descendants();
        for (const Descendant& process : left)
            ::kill(process.pid, SIGKILL);
        return left.empty();
    });
    EXPECT_TRUE(all_ended);
    daemons_.clear();
    for (std::optional<Program>& controller : controllers_)
        controller.reset();
    ::umount2("/etc/hosts", MNT_DETACH);
}

void Cluster::install(const Site& site) {
    // The build tree may be where only root can go.
    as_admin(
        formatted(R"(cd {0} && chmod 755 . && mkdir bin lib etc log munge state spool work run &&
        mkdir spool/n1 spool/n2 spool/n3 fabric fabric/entries fabric/events fabric/nodes &&
        cp {1}/bin/sluarun* {3} bin && cp {1}/lib/*_sluarun.so lib &&
        cp {2}/tests/slurm/fabric.lua etc/switch.lua && chmod -R a+rX,go-w bin lib etc &&
        head -c 64 /dev/urandom | tee munge/key > etc/sluarun.key &&
        chmod 600 munge/key etc/sluarun.key && chmod 777 work &&
        chown -R slurm etc/sluarun.key fabric log run state)",
                  scratch.folder().string(), SLUARUN_BUILD_DIR, SLUARUN_SOURCE_DIR, CLEAR_NETWORK));
    scratch.write("etc/plugstack.conf", "required " + scratch.path("lib/spank_sluarun.so\n"));
    if (!site.settings.empty())
        scratch.write("etc/sluarun.conf", site.settings);
    for (const std::string& flag : site.fabric_flags)
        set_flag(flag);
    write_slurm_conf(site, Controller::primary);
    write_slurm_conf(site, Controller::backup);
}

/// Two controllers on one host need files of their own: one ends whatever its pid file names.
void Cluster::write_slurm_conf(const Site& site, Controller which) {
    scratch.write(which == Controller::primary ? "etc/slurm.conf" : "etc/backup.conf",
                  formatted(R"(ClusterName=testbed
SlurmUser=slurm
SlurmctldHost=primary(127.0.0.1)
{4}
SlurmctldPidFile={0}/run/{1}.pid
SlurmctldLogFile={0}/log/{1}
SlurmdPidFile={0}/run/%n.pid
SlurmdLogFile={0}/log/%n
SlurmdSpoolDir={0}/spool/%n
StateSaveLocation={0}/state
AuthInfo=socket={0}/munge/socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny
DebugFlags=NO_CONF_HASH
MailProg=/bin/true
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
SlurmctldTimeout=10
MessageTimeout=30
ReturnToService=2
ProctrackType=proctrack/linuxproc
NodeName=n[1-3] NodeHostname=primary NodeAddr=127.0.0.1 Port=[7001-7003] CPUs=20
PartitionName=main Nodes=ALL Default=YES
PluginDir={2}:{0}/lib
PrEpPlugins=script,sluarun
{3}
)",
                            scratch.folder().string(), controller_names.at(int(which)),
                            SLURM_PLUGIN_DIR, site.slurm_conf,
                            site.has_backup ? "SlurmctldHost=backup(127.0.0.2)" : ""));
}

void Cluster::start(const Site& site) {
    install(site);
    daemons_.emplace_back(command(
        "root", formatted("exec munged --foreground --force --socket={0}/socket --key-file={0}/key "
                          "--pid-file={0}/pid --seed-file={0}/seed --origin=127.0.0.1",
                          scratch.path("munge"))));
    require(::testing::AssertionResult(eventually([&] { return scratch.has("munge/pid"); })),
            "munged did not start: " + daemons_.back().err());
    start_controller(Controller::primary);
    if (site.has_backup)
        start_controller(Controller::backup);
    for (const std::string name : {"n1", "n2", "n3"})
        daemons_.emplace_back(command("root", "exec slurmd -D -N " + name));
    require(becomes([&] { return as("root", "sinfo -h -o '%D %t'").out; }, "3 idle\n"),
            "the nodes did not come up");
}

void Cluster::start_controller(Controller which) {
    const bool primary = which == Controller::primary;
    const std::string_view ready = primary ? "Running as primary" : "running in background mode";
    const std::size_t before = times_logged(which, ready);
    const Program& daemon =
        controllers_.at(int(which))
            .emplace(command(
                "root", primary
                            ? "exec slurmctld -D"
                            : "export SLURM_CONF=${SLURM_CONF%/*}/backup.conf; "
                              "exec unshare --uts sh -c 'hostname backup && exec slurmctld -D'"));
    const bool started = eventually([&] { return times_logged(which, ready) > before; });
    require(::testing::AssertionResult(started), "slurmctld did not start: " + daemon.err());
}

void Cluster::stop_controller(Controller which, int signal) {
    std::optional<Program>& controller = controllers_.at(int(which));
    controller->signal(signal);
    controller->wait();
    controller.reset();
}

void Cluster::boot(const std::string& node_name) {
    daemons_.emplace_back(command("root", "exec slurmd -D -b -N " + node_name));
}

JobId Cluster::wait_until_state_is_saved() {
    const std::string mark = formatted("mark-{}-", ++marks_);
    const JobId job = submit("--hold --job-name=" + mark);
    require(becomes([&] { return scratch.read("state/job_state"); }, ::testing::HasSubstr(mark)),
            "the jobs were not saved");
    return job;
}

std::size_t Cluster::times_logged(Controller which, std::string_view text) const {
    return std::ranges::count_if(
        scratch.lines(formatted("log/{}", controller_names.at(int(which)))),
        [&](const std::string& line) { return line.find(text) != std::string::npos; });
}

std::vector<pid_t> Cluster::supervisors_of(Controller which) const {
    const pid_t controller = controllers_.at(int(which))->pid();
    std::vector<pid_t> found;
    for (const Descendant& process : descendants(controller))
        if (process.parent == controller && process.name.starts_with("sluarun"))
            found.push_back(process.pid);
    return found;
}

} // namespace sluarun::test
