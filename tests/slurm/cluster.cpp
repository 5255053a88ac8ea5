// Starts and stops the cluster.
#include "tests/slurm/cluster.hpp"

#include "protocol/posix/descriptor.hpp"
#include "tests/support/process_test.hpp"

#include <netinet/in.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <set>
#include <sstream>

namespace sluarun::test {
namespace {

namespace fs = std::filesystem;

constexpr std::array controller_names{"primary", "backup"};
constexpr std::string_view in_control = "Running as primary";
constexpr std::string_view in_standby = "running in background mode";
constexpr const char* eager_scheduler =
    "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1";

void require(const ::testing::AssertionResult& result, const std::string& what) {
    if (!result)
        throw std::runtime_error(what + ": " + result.message());
}

void require_call(int result, const char* what) {
    if (result != 0)
        throw std::system_error(errno, std::generic_category(), what);
}

} // namespace

Result<> Cluster::isolate() {
    if (::geteuid() != 0)
        return Error{"only root can run a Slurm cluster with several users"};
    if (as("root", "type slurmctld slurmd sbatch munged ip && id slurm").status != 0)
        return Error{"it needs slurmctld, slurmd, sbatch, munged, ip and the user slurm"};
    if (::unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWNS) != 0)
        return Error{"cannot make namespaces: " + error_text(errno)};
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::umask(022);
    require_call(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "mount");
    const std::string hosts =
        files_.write("hosts", "127.0.0.1 localhost primary\n127.0.0.2 backup\n");
    require_call(::mount(hosts.c_str(), "/etc/hosts", nullptr, MS_BIND, nullptr), "mount");
    in_namespaces_ = true;
    if (fs::exists("/etc/sluarun"))
        require_call(::mount("none", "/etc/sluarun", "tmpfs", 0, nullptr), "mount");
    // Slurm resolves no address at all on a host whose only one is 127.0.0.1.
    as_admin("hostname primary && ip link set lo up && ip address add 127.0.0.2/8 dev lo");
    return {};
}

Cluster::~Cluster() {
    if (!in_namespaces_)
        return;
    const bool all_ended = eventually([] {
        const std::vector<Descendant> left = descendants();
        for (const Descendant& process : left)
            ::kill(process.pid, SIGKILL);
        return left.empty();
    });
    EXPECT_TRUE(all_ended);
    if (has_own_etc_)
        ::umount2("/etc", MNT_DETACH);
    ::umount2("/etc/hosts", MNT_DETACH);
}

/// Every step leaves some, and Slurm's process tracking reads all of /proc for every step.
void Cluster::reap_orphans() const {
    std::set<pid_t> daemons;
    for (const Program& daemon : daemons_)
        daemons.insert(daemon.pid());
    for (const std::optional<Program>& controller : controllers_)
        if (controller)
            daemons.insert(controller->pid());
    std::istringstream children(content_of("/proc/thread-self/children"));
    for (pid_t child = 0; children >> child;)
        if (!daemons.contains(child))
            ::waitpid(child, nullptr, WNOHANG);
}

std::string Cluster::diagnosis() const {
    if (!in_namespaces_)
        return {};
    return as("root", "tail -n 80 ../log/*; timeout 5 sinfo -R; timeout 5 squeue").out;
}

void Cluster::install(const Site& site) {
    // The build tree may be where only root can go.
    as_admin(
        formatted(R"(cd {0} && chmod 755 . && mkdir bin lib etc log munge state spool work run &&
        mkdir $(seq -f spool/n%g {4}) fabric fabric/entries fabric/events fabric/nodes &&
        cp {1}/bin/sluarun* {3} bin && cp {1}/lib/*_sluarun.so lib &&
        cp {2}/tests/slurm/fabric.lua etc/switch.lua && chmod -R a+rX,go-w bin lib etc &&
        head -c 64 /dev/urandom | tee munge/key > etc/sluarun.key &&
        chmod 600 munge/key etc/sluarun.key && chmod 777 work &&
        chown -R slurm etc/sluarun.key fabric log run state)",
                  files_.folder().string(), SLUARUN_BUILD_DIR, SLUARUN_SOURCE_DIR, CLEAR_NETWORK,
                  site.nodes));
    if (!site.spank.empty())
        files_.write("etc/plugstack.conf",
                     formatted("{} {}\n", site.spank, files_.path("lib/spank_sluarun.so")));
    if (!site.settings.empty())
        files_.write("etc/sluarun.conf", site.settings);
    for (const std::string& flag : site.fabric_flags)
        set_flag(flag);
    // Later releases set up cgroups even if no plugin needs them.
    as_admin("slurmd -V | grep -q ' 2[23][.]' || echo CgroupPlugin=disabled > ../etc/cgroup.conf");
    write_slurm_conf(site, Controller::primary);
    write_slurm_conf(site, Controller::backup);
    if (site.configless)
        move_files_to_etc();
    if (!std::string_view(SANITIZER_LIBRARY).empty())
        preload_sanitizer();
    as_admin(site.before_daemons);
}

/// Puts a wrapper over each program that loads a plugin, since slurmd passes on no environment.
void Cluster::preload_sanitizer() {
    const char* options = std::getenv("ASAN_OPTIONS");
    for (const std::string name :
         {"slurmctld", "slurmd", "slurmstepd", "srun", "sbatch", "salloc"}) {
        files_.write(
            "lib/" + name + ".sh",
            formatted("#!/bin/sh\nexport LD_PRELOAD='{0} libstdc++.so.6' "
                      "UBSAN_OPTIONS={1}:abort_on_error=1 ASAN_OPTIONS={1}:detect_leaks=0\n"
                      "exec {2} \"$@\"\n",
                      SANITIZER_LIBRARY, options ? options : "", files_.path("lib/" + name)));
        as_admin(formatted("cd ../lib && chmod 755 {0}.sh && cp $(command -v {0}) {0} && "
                           "mount --bind {0}.sh $(command -v {0})",
                           name));
    }
}

/// Into a copy of /etc. A configless slurmd also writes to /run, and first looks for munge there.
void Cluster::move_files_to_etc() {
    as_admin("cp -a /etc ../own-etc && mount --bind ../own-etc /etc && mount -t tmpfs none /run");
    has_own_etc_ = true;
    as_admin("mkdir -p /etc/sluarun && mv ../etc/switch.lua ../etc/sluarun.* /etc/sluarun");
    as_admin(formatted("mkdir /run/munge && ln -s {} /run/munge/munge.socket.2",
                       files_.path("munge/socket")));
}

/// Two controllers on one host need files of their own: one ends whatever its pid file names.
void Cluster::write_slurm_conf(const Site& site, Controller which) {
    files_.write(
        which == Controller::primary ? "etc/slurm.conf" : "etc/backup.conf",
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
{7}
SlurmctldTimeout=10
MessageTimeout=30
ReturnToService=2
ProctrackType=proctrack/linuxproc
NodeName=n[1-{8}] NodeHostname=primary NodeAddr=127.0.0.1 Port=[7001-{9}] CPUs={10}
PartitionName=main Nodes=n[1-{8}] Default=YES
PluginDir={2}:{0}/lib
PrEpPlugins={5}
{6}
{11}
{3}
)",
                  files_.folder().string(), controller_names.at(int(which)), SLURM_PLUGIN_DIR,
                  site.slurm_conf, site.has_backup ? "SlurmctldHost=backup(127.0.0.2)" : "",
                  site.prep_plugins, site.configless ? "SlurmctldParameters=enable_configless" : "",
                  site.default_scheduler ? "" : eager_scheduler, site.nodes, 7000 + site.nodes,
                  site.cpus,
                  site.has_accounting
                      ? formatted("AccountingStorageType=accounting_storage/slurmdbd\n"
                                  "AccountingStorageHost=primary\nAccountingStoragePass={}",
                                  files_.path("munge/socket"))
                      : ""));
}

void Cluster::start(const Site& site) {
    site_ = site;
    install(site);
    daemons_.emplace_back(command(
        "root", formatted("exec munged --foreground --force --socket={0}/socket --key-file={0}/key "
                          "--pid-file={0}/pid --seed-file={0}/seed --origin=127.0.0.1",
                          files_.path("munge"))));
    require(::testing::AssertionResult(eventually([&] { return files_.has("munge/pid"); })),
            "munged did not start: " + daemons_.back().err());
    if (site.has_accounting)
        start_accounting();
    start_controller(Controller::primary);
    if (site.has_backup)
        start_controller(Controller::backup);
    const std::string slurmd =
        site.configless ? "unset SLURM_CONF; exec slurmd --conf-server primary" : "exec slurmd";
    constexpr std::array spellings{" -DN n", " -D -N n", " -D -Nn"};
    for (int node = 1; node <= site.nodes; ++node)
        daemons_.emplace_back(
            command("root", formatted("{}{}{}", slurmd, spellings.at(node % 3), node)));
    require(becomes([&] { return as("root", "sinfo -h -p main -o '%D %t'").out; },
                    formatted("{} idle\n", site.nodes)),
            "the nodes did not come up: " + daemons_.back().err());
}

void Cluster::start_accounting() {
    const std::string folder = files_.folder();
    const std::string data =
        formatted("--no-defaults --user=root --datadir={0}/database --tmpdir={0}/run "
                  "--innodb-log-file-size=8M",
                  folder);
    as_admin(formatted("mariadb-install-db {} --skip-test-db", data));
    daemons_.emplace_back(command("root", formatted("exec mariadbd {} --socket={}/run/database "
                                                    "--bind-address=127.0.0.1 --skip-grant-tables",
                                                    data, folder)));
    files_.write("etc/slurmdbd.conf", formatted(R"(AuthInfo=socket={0}/munge/socket
DbdHost=primary
SlurmUser=slurm
LogFile={0}/log/slurmdbd
PidFile={0}/run/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
)",
                                                folder));
    as_admin("chmod 600 ../etc/slurmdbd.conf && chown slurm ../etc/slurmdbd.conf");
    require(
        becomes([&] { return as("root", "mariadb -NS ../run/database -e 'select 1'").out; }, "1\n"),
        "MariaDB did not start: " + daemons_.back().err());
    daemons_.emplace_back(command("root", "exec slurmdbd -D"));
    require(becomes([&] { return as("root", "sacctmgr -i add cluster testbed").out; },
                    ::testing::HasSubstr("testbed")),
            "slurmdbd did not start: " + daemons_.back().err());
}

Program& Cluster::launch_controller(Controller which) {
    const char* primary = site_.as_daemon ? "exec slurmctld" : "exec slurmctld -D";
    const char* backup = "export SLURM_CONF=${SLURM_CONF%/*}/backup.conf; "
                         "exec unshare --uts sh -c 'hostname backup && exec slurmctld -D'";
    return controllers_.at(int(which))
        .emplace(command("root", which == Controller::primary ? primary : backup));
}

void Cluster::await_log(Controller which, std::string_view text, std::size_t times_before) const {
    const bool logged =
        eventually([&] { return times_logged(which, text) > times_before; }, 3 * patience);
    require(::testing::AssertionResult(logged),
            formatted("slurmctld did not log '{}': {}", text, controllers_.at(int(which))->err()));
}

void Cluster::start_controller(Controller which) {
    const std::string_view ready = which == Controller::primary ? in_control : in_standby;
    const std::size_t before = times_logged(which, ready);
    launch_controller(which);
    await_log(which, ready, before);
}

/// From 24.11, with or without us, the backup answers after 30 s and only then saves its state. A
/// primary of 26.05 that reads job_state while that is being replaced starts with no jobs. So the
/// primary is kept waiting until the backup is done.
void Cluster::hand_back() {
    constexpr std::string_view asked = "RPC: REQUEST_CONTROL";
    const std::size_t askings = times_logged(Controller::backup, asked);
    const std::size_t standbys = times_logged(Controller::backup, in_standby);
    const std::size_t starts = times_logged(Controller::primary, in_control);
    const Program& primary = launch_controller(Controller::primary);
    await_log(Controller::backup, asked, askings);
    primary.signal(SIGSTOP);
    await_log(Controller::backup, in_standby, standbys);
    primary.signal(SIGCONT);
    await_log(Controller::primary, in_control, starts);
}

bool Cluster::reconfigure() const {
    const bool restarts = release() >= "23.11";
    const auto starts = [&] { return times_logged(Controller::primary, in_control); };
    const std::size_t before = starts();
    as_admin("scontrol reconfigure");
    require(::testing::AssertionResult(eventually([&] { return !restarts || starts() > before; })),
            "slurmctld did not restart");
    return restarts;
}

pid_t Cluster::pid_of(Controller which) const {
    if (which != Controller::primary || !site_.as_daemon)
        return controllers_.at(int(which))->pid();
    // Having detached itself, it is our child. So is its successor, once it has ended.
    pid_t found = 0;
    const bool exists = eventually([&] {
        // A successor overwrites the file without truncating it, so a longer pid's end may follow.
        const auto pid = parse_number<pid_t>(first_line(files_.read("run/primary.pid")));
        for (const Descendant& process : descendants())
            if (process.pid == pid && process.parent == ::getpid())
                found = process.pid;
        return found != 0;
    });
    if (exists)
        return found;
    std::string seen = formatted("slurmctld's pid file holds '{}', which is no child of {}",
                                 trimmed(files_.read("run/primary.pid")), ::getpid());
    for (const Descendant& process : descendants())
        if (process.name == "slurmctld")
            seen += formatted("; slurmctld {} is a child of {}", process.pid, process.parent);
    throw std::runtime_error(seen);
}

void Cluster::stop_controller(Controller which, int signal) {
    std::optional<Program>& controller = controllers_.at(int(which));
    const pid_t pid = pid_of(which);
    ::kill(pid, signal);
    int status = 0;
    if (pid != controller->pid()) {
        ::waitpid(pid, &status, 0);
        controller->wait();
    } else {
        status = controller->wait().status;
    }
    controller.reset();
    if (signal == SIGTERM)
        require(::testing::AssertionResult(status == 0), "slurmctld did not end well");
}

std::vector<pid_t> Cluster::freeze_primary(bool with_descendants) const {
    std::vector<pid_t> frozen{pid_of(Controller::primary)};
    if (with_descendants)
        for (const Descendant& process : descendants(frozen.front()))
            frozen.push_back(process.pid);
    for (const pid_t pid : frozen)
        ::kill(pid, SIGSTOP);
    ::waitpid(frozen.front(), nullptr, WUNTRACED); // Until then it empties its backlog.

    const sockaddr_in address{AF_INET, htons(6817), {htonl(INADDR_LOOPBACK)}};
    for (int count = 0; count < 2 * SOMAXCONN; ++count) {
        const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        std::ignore =
            ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
    }
    return frozen;
}

JobId Cluster::wait_until_state_is_saved() {
    const std::string mark = formatted("mark-{}-", ++marks_);
    const JobId job = submit("--hold --job-name=" + mark);
    require(becomes([&] { return files_.read("state/job_state"); }, ::testing::HasSubstr(mark)),
            "the jobs were not saved");
    return job;
}

std::size_t Cluster::times_logged(Controller which, std::string_view text) const {
    return std::ranges::count_if(files_.lines(formatted("log/{}", controller_names.at(int(which)))),
                                 [&](const std::string& line) { return line.contains(text); });
}

std::vector<pid_t> Cluster::supervisors_of(Controller which) const {
    const pid_t controller = pid_of(which);
    std::vector<pid_t> found;
    for (const Descendant& process : descendants(controller))
        if (process.parent == controller && process.name.starts_with("sluarun"))
            found.push_back(process.pid);
    return found;
}

} // namespace sluarun::test
