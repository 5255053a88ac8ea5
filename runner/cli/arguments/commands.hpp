// The commands. Each tells a person through the console, and returns the same facts for --json.
#pragma once

#include "protocol/base/value.hpp"
#include "runner/cli/arguments/arguments.hpp"
#include "runner/cli/output/console.hpp"

namespace sluarun::cli {

enum class ExitStatus {
    success = 0,
    failure = 1, // The script did not load, or a job, step or teardown failed.
    not_carried_out = 2,
};

inline ExitStatus success_if(bool all_went_well) {
    return all_went_well ? ExitStatus::success : ExitStatus::failure;
}

struct CommandResult {
    ExitStatus status = ExitStatus::success;
    Dictionary json;
};

/// An Error means that the command could not be carried out.
using CommandFunction = Result<CommandResult>(const Arguments& arguments, const Console& console);

class Grammar;

struct Command {
    std::string_view name;
    std::string_view summary;
    std::string_view advice; // Ends the command's help.
    CommandFunction* carry_out;
    void (*declare)(Grammar& grammar);
};

namespace command {
CommandFunction check, run, call, test, decode, serve, status, history, doctor, reconcile;
CommandFunction pause, resume, reload;          // In admin/change_service.cpp.
CommandFunction start, complete, retry, forget; // In admin/change_runs.cpp.
} // namespace command

} // namespace sluarun::cli
