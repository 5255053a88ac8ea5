#include "runner/cli/switch/warnings.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "protocol/kinds/switch/job_end.hpp"
#include "runner/cli/lint/name_warnings.hpp"
#include "runner/cli/lint/text_warnings.hpp"
#include "runner/cli/output/wording.hpp"

#include <set>

namespace sluarun::cli {
namespace {

using Names = std::vector<std::string_view>;

constexpr Renaming old_names[] = {{"slurm_switch_job_preinit", switch_function::step_preinit},
                                  {"slurm_switch_job_init", switch_function::step_init},
                                  {"slurm_switch_job_postfini", switch_function::step_postfini}};

// What admins know from scontrol, sacct and job_submit.lua, where spelling gives no hint.
constexpr Renaming job_synonyms[] = {
    {"id", "job_id"},          {"uid", "user_id"},     {"gid", "group_id"},
    {"user", "user_name"},     {"job_name", "name"},   {"nodelist", "nodes"},
    {"node_list", "nodes"},    {"hostlist", "nodes"},  {"node_count", "num_nodes"},
    {"node_cnt", "num_nodes"}, {"state", "job_state"}, {"restart_count", "restart_cnt"}};

Names fields_of(std::string_view subject) {
    if (subject == "step")
        return {step_fields.begin(), step_fields.end()};
    return mapped(job_fields, &JobField::name);
}

/// `subject` is "job" or "step".
Warning unknown_field(std::string_view subject, std::string_view field, std::string place) {
    const bool is_job = subject == "job";
    std::string_view meant = is_job ? renamed(field, job_synonyms) : "";
    if (meant.empty())
        meant = nearest(field, fields_of(subject));
    return {formatted("unknown-{}-field", subject),
            formatted("{}.{} does not exist, and is always nil.", subject, shortened(field, 80)),
            std::move(place),
            !meant.empty() ? formatted("Did you mean {}.{}?", subject, meant)
            : is_job
                ? "switch.lua(5) lists the fields."
                : "A step has only job_id, partition and sluid: pass the rest in the jobinfo."};
}

/// Those that the script sets on any table, which may be the job.
std::set<std::string_view> own_fields(Tokens tokens) {
    std::set<std::string_view> names;
    for (std::size_t index = 0; index < tokens.size(); ++index)
        if (tokens[index].role == Token::Role::member && reads(tokens, index + 1, {"="}))
            names.insert(tokens[index].text);
    return names;
}

struct FieldRead {
    Token field;
    bool needs_text; // It is joined to a string, or has a method called.
};

/// Of the function's parameter at `position`, up to where that is given another value.
std::vector<FieldRead> fields_read(const Source& source, std::string_view function,
                                   std::size_t position) {
    const Tokens definition = source.definition_of(function);
    const std::size_t opening =
        std::ranges::find(definition, "(", &Token::text) - definition.begin();
    const std::size_t parameter = opening + 1 + 2 * position;
    if (parameter >= definition.size() || definition[parameter].role != Token::Role::declared ||
        reads(definition, opening - 2, {":"}) ||
        (position > 0 && !reads(definition, parameter - 1, {","})))
        return {};
    const Tokens body = definition.subspan(parameter + 1);
    std::vector<FieldRead> found;
    for (const std::size_t use : uses_of(definition[parameter].text, body)) {
        if (reads(body, use + 1, {"="}))
            break;
        if (reads(body, use + 1, {"."}) && use + 2 < body.size())
            found.push_back({body[use + 2], reads(body, use - 1, {".."}) ||
                                                reads(body, use + 3, {".."}) ||
                                                reads(body, use + 3, {":"})});
    }
    return found;
}

void find_unknown_fields(const Source& source, std::string_view function, std::string_view subject,
                         std::vector<Warning>& found) {
    const Names known = fields_of(subject);
    std::optional<std::set<std::string_view>> own;
    for (const auto& [field, needs_text] : fields_read(source, function, 0)) {
        if (std::ranges::contains(known, field.text))
            continue;
        if (!own)
            own = own_fields(source.tokens());
        if (!own->contains(field.text))
            add_new(found, {unknown_field(subject, field.text, source.place(field.line))});
    }
}

/// Any other use of the field, anywhere, may be the test that guards these.
void find_unguarded_fields(const Source& source, std::string_view function,
                           std::vector<Warning>& found) {
    std::map<std::string_view, std::vector<int>> unguarded;
    for (const auto& [field, needs_text] : fields_read(source, function, 0))
        if (const JobField* known = find_job_field(field.text);
            known && needs_text && is_often_unset(*known))
            unguarded[field.text].push_back(field.line);
    for (const auto& [name, lines] : unguarded)
        if (std::ranges::count(source.definition_of(function), name, &Token::text) ==
            std::ssize(lines))
            found.push_back(
                {"nil-field",
                 formatted("job.{} is nil for many jobs, and this then raises an error.", name),
                 source.place(lines.front()),
                 formatted("Test it first, or write (job.{} or \"\").", name)});
}

/// One that the script names nowhere else cannot be in another job's jobinfo either.
void find_unknown_keys(const Source& source, const Value& jobinfo, std::vector<Warning>& found) {
    const Names keys =
        mapped(members(jobinfo), [](const auto& entry) { return std::string_view(entry.first); });
    const auto is_made = [tokens = source.tokens()](std::string_view key) {
        for (std::size_t index = 0; index < tokens.size(); ++index)
            if (reads(tokens, index, {key, "="}) ||
                (tokens[index].text.size() == key.size() + 2 &&
                 tokens[index].text.substr(1, key.size()) == key))
                return true;
        return false;
    };
    for (const std::string_view function : switch_contract.names())
        for (const auto& [field, needs_text] :
             keys.empty() ? std::vector<FieldRead>() : fields_read(source, function, 1))
            if (!std::ranges::contains(keys, field.text) && !is_made(field.text))
                return found.push_back(
                    {"unknown-jobinfo-key",
                     formatted("The jobinfo has no key {}, so this is nil.",
                               shortened(field.text, 80)),
                     source.place(field.line),
                     formatted("Its keys are {}.", shortened(joined(keys), 200))});
}

/// Empty if the function's own text does not read the variable.
std::string first_reading(const Source& source, std::string_view function,
                          std::string_view variable) {
    const Tokens definition = source.definition_of(function);
    for (const std::size_t use : uses_of(variable, definition))
        if (!reads(definition, use + 1, {"="}))
            return source.place(definition[use].line);
    return {};
}

/// Those that the setup set, which `call` cannot see.
void find_lost_variables(const CallReport& setup, const CallReport& call, const Source& source,
                         std::vector<Warning>& found) {
    for (const auto& [name, seen_at] : call.seen.variables_unchanged) {
        if (!setup.seen.variables_set.contains(name))
            continue;
        std::string place = seen_at.empty() ? first_reading(source, call.function, name) : seen_at;
        if (!place.empty())
            found.push_back({"variable-not-shared",
                             formatted("{} reads {}, but what the setup put there is gone: it ran "
                                       "in another process.",
                                       call.function, name),
                             std::move(place),
                             "Return the value in the jobinfo, or keep it in a file."});
    }
}

} // namespace

bool is_often_unset(const JobField& field) {
    constexpr std::string_view usual[] = {
        "account",        "alloc_node",   "batch_host",       "cluster",
        "command",        "mail_user",    "min_mem_per_node", "name",
        "network",        "nodes",        "partition",        "qos",
        "sluid",          "std_err",      "std_in",           "std_out",
        "tres_alloc_str", "tres_req_str", "user_name",        "work_dir"};
    return !field.unset && !std::ranges::contains(usual, field.name);
}

std::vector<Warning> switch_text_warnings(const Source& source) {
    std::vector<Warning> found = misnamed_functions(
        source, switch_contract,
        {{"slurm_", switch_contract.prefix}, old_names, "26.11", "switch.lua(5)"});
    for (const std::string_view function :
         {switch_function::job_start, switch_function::job_complete}) {
        find_unknown_fields(source, function, "job", found);
        find_unguarded_fields(source, function, found);
    }
    for (const std::string_view function : switch_function::steps)
        find_unknown_fields(source, function, "step", found);
    // One that is misnamed, or no function, has its own warning.
    if (source.facts().defines(switch_function::job_start) &&
        !source.facts().defines(switch_function::job_complete) &&
        !std::ranges::contains(source.tokens(), switch_function::job_complete, &Token::text) &&
        std::ranges::none_of(found, [](const Warning& one) {
            return one.mend.contains(switch_function::job_complete);
        }))
        found.push_back(
            {"no-teardown",
             "The script has a setup but no teardown, so what it sets up stays for good.",
             source.place_of(switch_function::job_start),
             "Define slurm_switch_job_complete. If there is nothing to undo, let it only return "
             "slurm.SUCCESS."});
    add_new(found, old_execute_results(source));
    return found;
}

std::vector<Warning> switch_call_warnings(const CallReport& call, const JobReport& report,
                                          const Source& source) {
    std::vector<Warning> found;
    for (const auto& [lookup, place] : call.seen.unknown_fields) {
        std::string_view field = lookup;
        const std::string_view subject = take_until(field, '.');
        found.push_back(unknown_field(subject, field, place));
    }
    const Outcome& outcome = call.outcome;
    const auto warn = [&](const char* id, const std::string& place, const char* text,
                          const char* mend) {
        found.push_back({id, text, place.empty() ? source.place_of(call.function) : place, mend});
    };
    if (call.function == switch_function::job_complete && judge_teardown(outcome) == slurm_eagain &&
        !blocks_completion(source.facts()))
        warn("eagain-without-blocking", call.seen.eagain_place,
             "The teardown asked for a retry, which it cannot have, so the nodes are drained.",
             "Define slurm_switch_block_job_complete to return true.");
    if (call.function == switch_function::job_start && outcome.ending == Ending::error &&
        !outcome.out_of_memory)
        warn("setup-error", source.place_in(outcome.message),
             "The setup raised an error. sluarun tears it down, but Slurm's own plugin would not.",
             "Catch it with pcall, undo the work, and return slurm.ERROR.");
    if (outcome.ending == Ending::error && switch_contract.passed(call.function, outcome))
        warn("step-error", source.place_in(outcome.message),
             "A step function raised an error. Slurm only logs that, and the step runs without its "
             "work.",
             "Mend the error, or catch it and return slurm.ERROR.");
    if (call.function == switch_function::job_start && outcome.code == slurm_success)
        find_unknown_keys(source, judge_setup(outcome).jobinfo.value_or(Value()), found);
    find_lost_variables(report.calls.front(), call, source, found);
    return found;
}

} // namespace sluarun::cli
