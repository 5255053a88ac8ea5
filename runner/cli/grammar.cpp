#include "runner/cli/grammar.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/output/wording.hpp"

#include <CLI/CLI.hpp>

#include <array>

namespace sluarun::cli {

/// Declares what one command accepts. Only the command that was named is ever declared.
class Grammar {
public:
    Grammar(CLI::App& app, Arguments& arguments) : app_(app), arguments_(arguments) {}

    Grammar& script(bool required = false) {
        app_.add_option("SCRIPT", arguments_.script, "The switch.lua")
            ->type_name("")
            ->check(not_empty)
            ->required(required);
        return *this;
    }

    Grammar& subject(const char* name, const char* meaning, bool required = true) {
        app_.add_option(name, arguments_.subject, meaning)->type_name("")->required(required);
        return *this;
    }

    Grammar& flag(const char* name, bool Arguments::* member, const char* meaning) {
        app_.add_flag(name, arguments_.*member, meaning);
        return *this;
    }

    Grammar& json() { return flag("--json", &Arguments::json, "Print one JSON object"); }

    Grammar& file(const char* name, std::string Arguments::* member, const char* meaning) {
        app_.add_option(name, arguments_.*member, meaning)->type_name("FILE")->check(not_empty);
        return *this;
    }

    Grammar& job_file(const char* meaning) { return file("--job", &Arguments::job_file, meaning); }

    Grammar& job() {
        job_file("Output of scontrol or squeue; - is standard input");
        const auto read = [&given = arguments_](const std::string& text) {
            const std::size_t part = std::min(text.find_first_of("_+"), text.size());
            given.job_id = parse_number<std::uint32_t>(text.substr(0, part));
            given.job_part = text.substr(part);
            if (!given.job_id)
                throw CLI::ValidationError(
                    formatted("--job-id must be an id such as 4711, 4700_11 or 4710+1, not {}",
                              in_quotes(text)));
        };
        app_.add_option_function<std::string>("--job-id", read, "Which of the jobs in FILE")
            ->type_name("ID");
        return repeatable("--set", &Arguments::assignments, "FIELD=VALUE",
                          "Set a job field, by its Lua name");
    }

    Grammar& leases() {
        return repeatable("--lease", &Arguments::leases, "POOL=N",
                          "A number that the run has leased");
    }

    Grammar& live() {
        return flag("--live", &Arguments::live, "Accept what could touch a running job");
    }

    Grammar& conditions() {
        flag("--strict", &Arguments::strict, "Fail on a warning");
        return flag("--bare", &Arguments::bare, "Use a daemon's environment and directory");
    }

    Grammar& harness() {
        conditions().flag("--trace", &Arguments::trace, "List the commands run and files written");
        return file("--mock", &Arguments::mock_file, "Use canned results; touch nothing real");
    }

    Grammar& test_files() {
        constexpr std::uint32_t most = 256;
        app_.add_option("FILE", arguments_.test_files, "Test files, or folders with a test.yaml")
            ->type_name("")
            ->take_all()
            ->required();
        number("--parallel", arguments_.parallel, most, "Cases at once [one for each CPU]");
        return file("--junit", &Arguments::junit_file, "Also write the results as JUnit XML");
    }

    Grammar& resources() {
        file("--resources", &Arguments::resources, "Run HRES scripts; see sluarun-hres(7)");
        return repeatable("--request", &Arguments::requests, "REQUEST",
                          "NAME:COUNT[KEY=VALUE,...]; repeatable");
    }

    Grammar& steps() {
        return number("--steps", arguments_.steps, max_steps, "Steps that the job runs [1]");
    }

    Grammar& text(const char* name, std::string Arguments::* member, const char* form,
                  const char* meaning) {
        app_.add_option(name, arguments_.*member, meaning)->type_name(form);
        return *this;
    }

    Grammar& node() {
        app_.add_option("--node", arguments_.node, "Only runs on this node")
            ->type_name("NAME")
            ->check(
                [](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
        return *this;
    }

    Grammar& limit() {
        return number("--limit", arguments_.limit, UINT32_MAX, "The most runs to show [1000]");
    }

    Grammar& jobinfo() {
        // Bound to the optional itself, CLI11 would take an empty text for no option.
        const auto keep = [&given = arguments_.jobinfo](const std::string& json) { given = json; };
        app_.add_option_function<std::string>("--jobinfo", keep,
                                              "For a teardown or a step function")
            ->type_name("JSON");
        return *this;
    }

    /// Every setting is accepted. Help lists those in `shown`, or all if it is empty.
    Grammar& settings(std::initializer_list<std::string_view> shown = {}) {
        app_.add_option("--config", arguments_.config, "A sluarun.conf; flags override it")
            ->type_name("FILE")
            ->check(not_empty)
            ->group("Settings");
        for (const Setting& setting : all_settings()) {
            const bool listed = shown.size() == 0 || std::ranges::contains(shown, setting.name);
            const auto keep = [&flags = arguments_.setting_flags, &setting](const auto& value) {
                flags.emplace_back(setting.name, value);
            };
            app_.add_option_function<std::string>(formatted("--{}", setting.name), keep,
                                                  std::string(setting.meaning))
                ->type_name(std::string(setting.value_name))
                ->group(listed ? "Settings" : "");
        }
        return *this;
    }

    Grammar& service() { return json().settings({"socket", "state-dir"}); }

private:
    // An unset shell variable must not pass for an option that was left out.
    static std::string not_empty(const std::string& value) {
        return value.empty() ? "the file name is empty" : "";
    }

    // CLI11 would read 010 as octal.
    template <typename Target>
    Grammar& number(const char* name, Target& target, std::uint32_t most, const char* meaning) {
        const auto read = [name, &target, most](const std::string& text) {
            const std::int64_t value = parse_number<std::int64_t>(text).value_or(-1);
            if (value < 0 || value > most)
                throw CLI::ValidationError(formatted(
                    "{} must be a whole number from 0 to {}, not {}", name, most, in_quotes(text)));
            target = static_cast<std::uint32_t>(value);
        };
        app_.add_option_function<std::string>(name, read, meaning)->type_name("N");
        return *this;
    }

    Grammar& repeatable(const char* name, std::vector<std::string> Arguments::* member,
                        const char* form, const char* meaning) {
        app_.add_option(name, arguments_.*member, meaning)
            ->type_name(form)
            ->allow_extra_args(false)
            ->take_all();
        return *this;
    }

    CLI::App& app_;
    Arguments& arguments_;
};

namespace {

constexpr std::string_view really_runs =
    "A dry run is no simulation: the script's commands really run, as you, and\n"
    "whatever they change stays changed, unless a mock stands in for them.";
constexpr std::string_view finds_supervisor =
    "Without --socket, --state-dir or --config, the supervisor is looked for where\n"
    "the Slurm plugin and 'sluarun serve' put it.";
constexpr const char* run_meaning = "A sluid or a job id";

constexpr std::array<Command, 17> commands{{
    {"check", "Load a script; list its functions and likely mistakes", really_runs, command::check,
     [](Grammar& takes) { takes.script().harness().json().settings({"timeout", "log-level"}); }},
    {"run", "Take one job through a script: setup, steps, teardown", really_runs, command::run,
     [](Grammar& takes) {
         takes.script().job().live().steps().resources();
         takes.flag("--batch-step", &Arguments::batch_step, "Run the batch step before those");
         takes.flag("--drill", &Arguments::drill, "Also try the awkward lives of a job");
         takes.harness().json().settings({"jobs", "partitions", "timeout", "kill-wait", "retries",
                                          "retry-interval", "patience", "drain-on-failure",
                                          "memory-limit", "log-level", "unbuffered"});
     }},
    {"call", "Call one function of a script", really_runs, command::call,
     [](Grammar& takes) {
         takes.script(true).subject("FUNCTION", "Such as slurm_switch_job_start", false);
         takes.file("--replay", &Arguments::replay_file,
                    "A failed call that 'sluarun status' names");
         takes.job().live().jobinfo().leases().harness().json().settings(
             {"timeout", "kill-wait", "memory-limit", "log-level", "unbuffered"});
     }},
    {"test", "Run a site's own tests of its scripts; see sluarun-test(5)", really_runs,
     command::test,
     [](Grammar& takes) {
         takes.test_files().conditions().live().json().settings({"timeout", "log-level"});
     }},
    {"decode", "Show a setup's packed response as JSON", "", command::decode,
     [](Grammar& takes) { takes.subject("BASE64", "The response; - is standard input").json(); }},
    {"serve", "Run the supervisor as a service, in the foreground", "", command::serve,
     [](Grammar& takes) { takes.script().settings(); }},
    {"start", "Set a job up through a running supervisor", finds_supervisor, command::start,
     [](Grammar& takes) { takes.job().service(); }},
    {"complete", "Tear a job down through a running supervisor", finds_supervisor,
     command::complete, [](Grammar& takes) { takes.job().service(); }},
    {"status", "Show what is set up, running or stuck", finds_supervisor, command::status,
     [](Grammar& takes) {
         takes.subject("RUN", "Only this sluid, job id or node", false).node();
         takes.flag("--check", &Arguments::check, "One line for a monitoring system");
         takes.flag("--prometheus", &Arguments::prometheus, "Metrics in Prometheus's text format")
             .service();
     }},
    {"history", "Show the runs that have closed", finds_supervisor, command::history,
     [](Grammar& takes) {
         takes.subject("RUN", "Only this sluid, job id or node", false).node().limit().service();
     }},
    {"doctor", "Check the deployment on this controller or node",
     "It reads the slurm.conf that SLURM_CONF names, or else the usual one, and\nloads the script. "
     "Run it as root or SlurmUser.",
     command::doctor, [](Grammar& takes) { takes.json(); }},
    {"pause", "Have setups and teardowns wait", finds_supervisor, command::pause,
     [](Grammar& takes) {
         takes.text("--reason", &Arguments::reason, "TEXT", "Shown to the owners of waiting jobs")
             .service();
     }},
    {"resume", "End a pause", finds_supervisor, command::resume,
     [](Grammar& takes) { takes.service(); }},
    {"reload", "Read the settings again, and reopen the log", finds_supervisor, command::reload,
     [](Grammar& takes) { takes.service(); }},
    {"retry", "Run a failed teardown again", finds_supervisor, command::retry,
     [](Grammar& takes) {
         takes.subject("RUN", run_meaning, false);
         takes.flag("--all", &Arguments::all, "Every teardown that failed or waits").service();
     }},
    {"forget", "Drop a run without tearing it down", finds_supervisor, command::forget,
     [](Grammar& takes) {
         takes.subject("RUN", run_meaning);
         takes.flag("--force", &Arguments::force, "Even if its job may be running").service();
     }},
    {"reconcile", "Look for what finished jobs have left set up", finds_supervisor,
     command::reconcile,
     [](Grammar& takes) {
         takes.job_file("ALL of the cluster's jobs; - is standard input");
         takes.flag("--apply", &Arguments::apply, "Tear the orphans down").service();
     }},
}};

std::string overview() {
    std::string text = "Runs Slurm's Lua site scripts in isolated child processes.\n"
                       "Usage: sluarun COMMAND [OPTIONS]\n\nCommands:\n";
    for (const Command& command : commands)
        text += formatted("  {:<11}{}\n", command.name, command.summary);
    return text + formatted("\nThe first four are dry runs, and need no Slurm.\n{}\n\n"
                            "See 'sluarun COMMAND --help' and sluarun(1). "
                            "--version prints the version.\n",
                            really_runs);
}

/// After `--job=$UNSET`, CLI11 would take the next word for the value.
void separate_empty_values(std::vector<std::string>& words) {
    for (auto word = words.begin(); word != words.end() && *word != "--"; ++word)
        if (word->starts_with("--") && word->find('=') == word->size() - 1) {
            word->pop_back();
            word = words.emplace(word + 1);
        }
}

/// Lets a switch such as --unbuffered stand alone, without taking SCRIPT for its value.
void spell_out_switches(std::vector<std::string>& words) {
    for (const Setting& setting : all_settings()) {
        if (setting.value_name != "BOOL")
            continue;
        Settings trial;
        const auto word = std::ranges::find(words, formatted("--{}", setting.name));
        if (word != words.end() && (word + 1 == words.end() || !setting.parse(trial, word[1])))
            *word += "=true";
    }
}

std::string with_guess(std::string complaint, std::string_view meant) {
    return meant.empty() ? std::move(complaint)
                         : formatted("{}; did you mean {}?", complaint, meant);
}

std::string unknown_option(const CLI::App& app, const std::string& word) {
    const auto names = mapped(app.get_options(), [](const auto* one) { return one->get_name(); });
    const std::vector<std::string_view> known(names.begin(), names.end());
    return with_guess("unknown option " + in_quotes(word),
                      nearest(word.substr(0, word.find('=')), known));
}

/// Newer releases of CLI11 end each line with a blank.
std::string help_of(const CLI::App& app) {
    const std::string padded = app.help();
    std::string help;
    for (std::string_view rest = trimmed(padded); !rest.empty();) {
        const std::string_view line = take_until(rest, '\n');
        help += formatted("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
    }
    return help;
}

Result<Arguments> parse_for(const Command& command, std::vector<std::string> words) {
    const auto misuse = [&](const std::string& cause) {
        return Error{formatted("{} (see 'sluarun {} --help')", cause, command.name)};
    };
    Arguments arguments{.command = &command};
    CLI::App app(std::string(command.summary), formatted("sluarun {}", command.name));
    app.footer(std::string(command.advice))->allow_extras();
    app.get_formatter()->column_width(31);
    app.option_defaults()->take_last();
    separate_empty_values(words);
    spell_out_switches(words);
    Grammar grammar(app, arguments);
    command.declare(grammar);

    std::ranges::reverse(words); // As CLI11 wants them.
    try {
        app.parse(words);
    } catch (const CLI::CallForHelp&) {
        return Arguments{.help = help_of(app)};
    } catch (const CLI::ArgumentMismatch& error) {
        std::string_view option = error.what();
        return misuse(formatted("{} needs a value", printable(take_until(option, ':'))));
    } catch (const CLI::Error& error) {
        return misuse(printable(error.what()));
    }
    const std::vector<std::string> extras = app.remaining();
    for (const std::string& extra : extras)
        if (extra != "--")
            return misuse(extra.starts_with('-') && extras.front() != "--"
                              ? unknown_option(app, extra)
                              : "unexpected word " + in_quotes(extra));
    return arguments;
}

std::string unknown_command(const std::string& word) {
    if (word.starts_with('-'))
        return formatted("the command comes first, before {}", in_quotes(word));
    const auto names = mapped(commands, &Command::name);
    return with_guess(in_quotes(word) + " is not a command",
                      word.ends_with(".lua") ? "sluarun run SCRIPT" : nearest(word, names));
}

} // namespace

Result<Arguments> parse_arguments(std::vector<std::string> words) {
    if (words.empty())
        return Error{"no command given (see 'sluarun --help')"};
    if (words.size() == 2 && words[0] == "help")
        words = {words[1], "--help"};

    const std::string name = words.front();
    if (name == "--help" || name == "-h" || name == "help")
        return Arguments{.help = overview()};
    if (name == "--version")
        return Arguments{.help = "sluarun " SLUARUN_VERSION "\n"};
    const auto* command = std::ranges::find(commands, name, &Command::name);
    if (command == commands.end())
        return Error{unknown_command(name) + " (see 'sluarun --help')"};
    words.erase(words.begin());
    return parse_for(*command, std::move(words));
}

} // namespace sluarun::cli
