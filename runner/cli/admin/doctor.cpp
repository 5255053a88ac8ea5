// sluarun doctor.
#include "protocol/posix/io.hpp"
#include "protocol/settings/key_file.hpp"
#include "protocol/settings/settings_file.hpp"
#include "runner/cli/admin/plugin_checks.hpp"
#include "runner/cli/admin/problems.hpp"
#include "runner/cli/admin/service.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/output/wording.hpp"
#include "runner/cli/report/report_json.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

/// Where this host is among the controllers, of which the first is the primary.
std::optional<std::size_t> place_as_controller(const SlurmConf& slurm) {
    const std::string whole = host_name();
    std::vector<std::string> hosts = slurm.values("slurmctldhost");
    hosts.append_range(slurm.values("controlmachine"));
    hosts.append_range(slurm.values("backupcontroller"));
    const std::string list = joined(hosts, ",");
    for (std::size_t place = 0; const std::string_view host : split(list, ',')) {
        const std::string_view name = host.substr(0, host.find('('));
        if (list.empty() || name == "localhost" || name == whole ||
            name == whole.substr(0, whole.find('.')))
            return place;
        ++place;
    }
    return std::nullopt;
}

/// One host of the deployment. The checks come in the order of their members.
class Doctor {
public:
    explicit Doctor(const SlurmConf& slurm) : slurm_(slurm) {}

    /// slurmctld reads as SlurmUser, and slurmstepd as root.
    Checkup become_daemons_user() {
        const std::string slurm_user = slurm_.value("slurmuser", "root");
        const auto number = parse_number<uid_t>(slurm_user);
        const passwd* account = number ? ::getpwuid(*number) : ::getpwnam(slurm_user.c_str());
        if (!account)
            return Checkup::problem(formatted("SlurmUser {} does not exist", in_quotes(slurm_user)),
                                    "create that account");
        slurm_uid_ = account->pw_uid;
        user_ = is_controller_ ? account->pw_name : "root";
        const uid_t wanted = is_controller_ ? slurm_uid_ : 0;
        if (::geteuid() != wanted &&
            (::geteuid() != 0 || ::initgroups(user_.c_str(), account->pw_gid) != 0 ||
             ::setgid(account->pw_gid) != 0 || ::setuid(wanted) != 0))
            return Checkup::problem(
                formatted("cannot check as {}, so these checks are as you", user_),
                "run this as root");
        return Checkup::ok(
            formatted("a {}, checked as {}", is_controller_ ? "controller" : "node", user_));
    }

    Checkup settings() {
        const auto [found, problem] = find_settings(site_folders(slurm_.path.parent_path()));
        settings_ = for_controller(found, slurm_.state_save_location());
        if (problem)
            return Checkup::problem(problem->message,
                                    can_read(settings_.file)
                                        ? "correct it; sluarun.conf(5) has the settings"
                                        : let_read(settings_.file));
        return Checkup::ok(is_absent(settings_.file) ? "the defaults" : settings_.file.native());
    }

    Checkup script() {
        const fs::path& file = settings_.script;
        if (file.empty())
            return Checkup::skipped("the settings cannot be read");
        if (const auto text = read_file(file, max_script_bytes); !text)
            return Checkup::problem(text.error().message,
                                    is_absent(file) ? "put it there, or set script in sluarun.conf"
                                                    : let_read(file));
        // No dry run, which would load a script that others can write.
        const auto client =
            Client::open_connected({.settings = {.script = file,
                                                 .timeout = settings_.timeout,
                                                 .memory_limit = settings_.memory_limit},
                                    .context = {.cluster = slurm_.value("clustername")},
                                    .directory = "/"});
        const auto inspection =
            client ? (*client)->inspect({ScriptKind::switch_script}) : client.error();
        if (!inspection)
            return Checkup::problem(
                inspection.error().message,
                formatted("let {} run sluarun-supervisor and sluarun-forkserver", user_));
        if (!inspection->problem.empty())
            return Checkup::problem(
                std::string(first_line(inspection->problem)),
                inspection->outcome.message.starts_with("refusing ")
                    ? "correct its owner and mode, and its folder's"
                    : formatted("'sluarun check {}' shows more", file.native()));
        has_step_function = sluarun::has_step_function(inspection->facts);
        return Checkup::ok(file);
    }

    Checkup key() const {
        const fs::path& file = settings_.key_file;
        if (has_step_function != true)
            return Checkup::skipped(has_step_function ? "the script has no step function"
                                                      : "the script does not load");
        const auto keys = read_keys(file, slurm_uid_);
        if (keys)
            return Checkup::ok(file);
        const std::string owner = slurm_.value("slurmuser", "root");
        const std::string make =
            is_controller_
                ? formatted(
                      "make one: head -c 64 /dev/urandom | install -m 600 -o {} /dev/stdin {}",
                      owner, file.native())
                : "copy the controller's key there";
        std::error_code unknown;
        const bool is_no_key = is_absent(file) || fs::file_size(file, unknown) < least_key_bytes;
        return Checkup::problem(
            keys.error().message,
            is_no_key ? make : formatted("chown {1} {0}; chmod 600 {0}", file.native(), owner));
    }

    Checkup state_dir() const {
        if (!is_controller_ || settings_.state_dir.empty())
            return Checkup::skipped(is_controller_ ? "the service has its own" : "a node has none");
        for (const fs::path& path : {settings_.state_dir, settings_.state_dir / "journal.db"})
            if (const auto writable = check_writable(path); !writable)
                return Checkup::problem(writable.error().message,
                                        formatted("install -d -m 700 -o {1} {0}; chown -R {1} {0}",
                                                  settings_.state_dir.native(), user_));
        return Checkup::ok(settings_.state_dir);
    }

    Checkup log_file() const {
        const fs::path& file = settings_.log_file;
        if (!is_controller_ || file.empty())
            return Checkup::skipped("lines go to the daemon's log");
        const auto writable = is_absent(file.parent_path())
                                  ? Error{file.parent_path().native() + " does not exist"}
                                  : check_writable(file);
        if (!writable)
            return Checkup::problem(writable.error().message,
                                    formatted("give {} that file and its folder", user_));
        return Checkup::ok(file);
    }

    Checkup supervisor() const {
        if (!is_controller_)
            return Checkup::skipped("each step starts its own");
        Arguments named;
        named.setting_flags = {{"socket", listening_socket(settings_)}};
        const auto service = reach_service(impatient(named));
        const auto status = service ? service->client->status(std::nullopt) : service.error();
        if (!status && !settings_.socket.empty())
            return Checkup::problem(status.error().message, "systemctl start sluarun");
        if (!status && place_as_controller(slurm_) != 0U)
            return Checkup::skipped("none runs here, as on a backup that is not in control");
        if (!status && !is_slurmctld_running())
            return Checkup::skipped("slurmctld is not running");
        if (!status)
            return Checkup::problem("slurmctld runs without one: " + status.error().message,
                                    "mend the above and restart slurmctld; its log has the cause");
        if (const auto problems = problems_of(*status); !problems.empty())
            return Checkup::problem(joined(problems, "; "), "'sluarun status' shows more");
        return Checkup::ok(
            formatted("process {}, with {}", status->pid, counted(open_runs(*status), "open run")));
    }

    std::optional<bool> has_step_function; // Once the script has loaded.

private:
    static bool can_read(const fs::path& file) { return ::access(file.c_str(), R_OK) == 0; }

    std::string let_read(const fs::path& file) const {
        return formatted("let {} read it and enter its folders: chmod a+r {}", user_,
                         file.native());
    }

    /// Or, if it is not there, whether it could be made.
    Result<> check_writable(const fs::path& path) const {
        fs::path existing = path;
        while (is_absent(existing) && existing.has_relative_path())
            existing = existing.parent_path();
        if (::access(existing.c_str(), W_OK) != 0)
            return system_error(formatted("write {} as {}", existing.native(), user_));
        return {};
    }

    bool is_slurmctld_running() const {
        const auto pid =
            read_file(slurm_.value("slurmctldpidfile", "/var/run/slurmctld.pid"), kibibyte)
                .value_or("");
        const auto number = parse_number<pid_t>(first_line(pid));
        return number && read_file(formatted("/proc/{}/comm", *number), kibibyte).value_or("") ==
                             "slurmctld\n";
    }

    const SlurmConf& slurm_;
    const bool is_controller_ = place_as_controller(slurm_).has_value();
    uid_t slurm_uid_ = 0;
    std::string user_ = "SlurmUser";
    Settings settings_;
};

} // namespace

Result<CommandResult> command::doctor(const Arguments&, const Console& console) {
    const auto slurm = SlurmConf::read(slurm_conf_path());
    if (!slurm)
        return Error{slurm.error().message + "; name it with SLURM_CONF"};

    List checks;
    std::size_t problems = 0;
    const auto show = [&](std::string_view name, const Checkup& check) {
        constexpr std::array words{"ok", "skipped", "problem"};
        constexpr std::array tones{Tone::plain, Tone::faint, Tone::bad};
        const auto grade = static_cast<std::size_t>(check.grade);
        problems += check.grade == Checkup::Grade::problem ? 1 : 0;
        console.line(formatted("{:<8} {:<11} {}{}{}", words.at(grade), name, check.text,
                               check.mend.empty() ? "" : ". Mend: ", check.mend),
                     tones.at(grade));
        checks.emplace_back(Dictionary{{"name", name},
                                       {"verdict", words.at(grade)},
                                       {"text", check.text},
                                       {"mend", text_or_null(check.mend)}});
    };
    Doctor doctor(*slurm);
    show("host", doctor.become_daemons_user());
    const PluginChecks plugins(*slurm);
    show("PluginDir", plugins.plugin_dir());
    show("PrEpPlugins", plugins.prep_plugins());
    show("release", plugins.release());
    show("settings", doctor.settings());
    show("script", doctor.script());
    show("plugstack", plugins.plugstack(doctor.has_step_function));
    show("key", doctor.key());
    show("state-dir", doctor.state_dir());
    show("log-file", doctor.log_file());
    show("supervisor", doctor.supervisor());
    return CommandResult{success_if(problems == 0),
                         {{"ok", problems == 0}, {"checks", std::move(checks)}}};
}

} // namespace sluarun::cli
