#include "runner/cli/dry_run/setup.hpp"

#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "protocol/posix/io.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/arguments/sockets.hpp"
#include "runner/cli/harness/parts.hpp"
#include "runner/cli/lint/globals.hpp"
#include "runner/cli/lint/source.hpp"

#include <set>
#include <unistd.h>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;

Result<> check_readable(const fs::path& script) {
    if (script.empty())
        return Error{"no script given: name a switch.lua"};
    std::error_code ignored;
    if (fs::is_other(script, ignored))
        return Error{formatted("cannot use {} as a script: it is not a file", script.string())};
    const auto text = read_file(script, max_script_bytes);
    return text ? Result<>() : text.error();
}

/// As systemd starts a service.
constexpr const char* bare_path =
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

std::vector<std::string> environment_of(const Arguments& arguments) {
    std::vector<std::string> variables;
    if (arguments.bare)
        variables.emplace_back(bare_path);
    for (char** inherited = environ; !arguments.bare && *inherited; ++inherited)
        variables.emplace_back(*inherited);
    for (const auto& [name, value] : arguments.environment) {
        const std::string start = name + '=';
        std::erase_if(variables, [&](const std::string& old) { return old.starts_with(start); });
        if (value)
            variables.push_back(start + *value);
    }
    return variables;
}

/// The fields of main.lua's Configuration that do not change from one supervisor to the next.
Dictionary configuration_of(const Arguments& arguments, const ClientOptions& options,
                            const Contract& contract) {
    const std::vector<std::string_view> functions = contract.names();
    std::error_code ignored;
    const Source source(options.settings.script, {});
    std::set<std::string> names;
    for (GlobalRead& read : global_reads(source.tokens()))
        names.insert(std::move(read.name));
    const fs::path serving = may_touch_live_job(arguments) ? "" : any_socket(arguments);
    const fs::path directory = options.directory.empty() ? "." : options.directory;
    return {{"script", options.settings.script.string()},
            {"directory", fs::absolute(directory, ignored).string()},
            {"functions", List(functions.begin(), functions.end())},
            {"kind", contract.name},
            {"names", List(names.begin(), names.end())},
            {"serving", serving.empty() ? Value() : Value(serving.native())},
            {"trace", arguments.trace}};
}

/// Every call carries the harness, so it has only the parts that can be wanted.
Harness harness_of(Dictionary configuration, bool is_mocked, bool for_a_drill) {
    Harness harness;
    Dictionary parts;
    for (const auto& [name, bytecode] : harness_parts())
        if (name == "main")
            harness.code = bytecode;
        else if ((is_mocked || name != "mock") && (for_a_drill || name != "user_text"))
            parts.emplace_back(name, bytecode);
    put(configuration, "parts", std::move(parts));
    harness.configuration = std::move(configuration);
    return harness;
}

} // namespace

Result<Settings> dry_run_settings(const Arguments& arguments) {
    Settings settings{.retry_interval = std::chrono::seconds(1),
                      .patience = std::chrono::seconds(5)};
    if (const auto applied = apply_config(settings, arguments); !applied)
        return applied.error();
    settings.log_file.clear();
    if (const auto applied = apply_flags(settings, arguments); !applied)
        return applied.error();
    settings.socket.clear();
    settings.state_dir.clear();
    settings.file.clear();
    settings.auto_retry = {}; // Nobody would see it.
    if (const auto readable = check_readable(settings.script); !readable)
        return readable.error();
    return settings;
}

Result<DryRunSetup> DryRunSetup::make(const Arguments& arguments, ScriptKind kind,
                                      Dictionary harness) {
    auto settings = dry_run_settings(arguments);
    if (!settings)
        return settings.error();
    DryRunSetup setup;
    setup.options_ = {.settings = *std::move(settings),
                      .environment = environment_of(arguments),
                      .directory = arguments.bare ? "/" : arguments.directory};
    setup.configuration_ = configuration_of(arguments, setup.options_, contract_of(kind));
    std::ranges::move(harness, std::back_inserter(setup.configuration_));

    setup.mock_ = arguments.mock;
    if (!arguments.mock_file.empty()) {
        auto mock = read_mock_file(arguments.mock_file);
        if (!mock)
            return mock.error();
        setup.mock_ = *std::move(mock);
    }
    return setup.afresh();
}

Result<DryRunSetup> DryRunSetup::afresh() const {
    DryRunSetup setup = *this;
    if (!mock_)
        return setup;
    auto scratch = make_scratch_folder();
    auto laid_out = scratch ? mock_->lay_out(**scratch) : scratch.error();
    if (!laid_out)
        return laid_out.error();
    setup.scratch_ = *std::move(scratch);
    put(setup.configuration_, "scratch", setup.scratch_->string());
    put(setup.configuration_, "mock", *std::move(laid_out));
    return setup;
}

Result<std::unique_ptr<Client>> DryRunSetup::open(const JobRecord& job, bool for_a_drill) const {
    Dictionary configuration = configuration_;
    put(configuration, "job",
        Dictionary{{"sluid", job.get("sluid")}, {"job_id", job.get("job_id")}});
    if (for_a_drill) {
        put(configuration, "is_drill", true);
        put(configuration, "trace", true);
    }
    const std::string_view cluster = job.text("cluster");
    ClientOptions options = options_;
    options.context = {.dry_run = true,
                       .cluster = std::string(cluster.empty() ? made_up_cluster : cluster),
                       .harness = harness_of(std::move(configuration), is_mocked(), for_a_drill)};
    return Client::open_connected(std::move(options));
}

} // namespace sluarun::cli
