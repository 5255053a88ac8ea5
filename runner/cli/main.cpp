#include "protocol/base/json.hpp"
#include "protocol/posix/io.hpp"
#include "runner/cli/arguments/commands.hpp"
#include "runner/cli/grammar.hpp"

#include <algorithm>

namespace sluarun::cli {
namespace {

CommandResult give_up(const Error& error) {
    complain(error.message);
    return {ExitStatus::not_carried_out, {{"error", error.message}}};
}

ExitStatus finish(const CommandResult& report, bool as_json) {
    if (as_json)
        write_output(to_json(report.json) + '\n');
    if (const auto written = output_written(); !written)
        return give_up(written.error()).status;
    return report.status;
}

ExitStatus run_command(const std::vector<std::string>& words) {
    const auto arguments = parse_arguments(words);
    if (!arguments)
        return finish(give_up(arguments.error()), std::ranges::contains(words, "--json"));
    if (!arguments->command) {
        write_output(arguments->help);
        return finish({}, false);
    }
    const Console console(arguments->json);
    const auto report = arguments->command->carry_out(*arguments, console);
    if (!report)
        return finish(give_up(report.error()), arguments->json);
    return finish(*report, arguments->json);
}

} // namespace
} // namespace sluarun::cli

int main(int argc, char** argv) {
    using namespace sluarun::cli;
    sluarun::fill_standard_descriptors();
    try {
        return static_cast<int>(run_command({argv + std::min(argc, 1), argv + argc}));
    } catch (const std::exception& error) {
        complain(error.what());
        return static_cast<int>(ExitStatus::not_carried_out);
    }
}
