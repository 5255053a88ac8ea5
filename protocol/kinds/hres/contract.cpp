#include "protocol/kinds/hres/contract.hpp"

#include "protocol/base/text.hpp"

#include <algorithm>

namespace sluarun::hres {
namespace {

Value text_or_nil(const std::optional<std::string>& text) {
    return text ? Value(*text) : Value();
}

Dictionary table_of(const Pairs& pairs) {
    Dictionary table;
    for (const Pair& pair : pairs)
        table.emplace_back(pair.name, text_or_nil(pair.value));
    return table;
}

Value context_table(const Resource& resource) {
    return Dictionary{{"name", resource.name}, {"config", table_of(resource.config)}};
}

Value job_table(const JobRecord& job) {
    Dictionary table;
    for (const FieldId id : {FieldId("job_id"), {"user_id"}, {"group_id"}, {"end_time"}})
        table.emplace_back(id.field().name, job.integer(id));
    for (const FieldId id : {FieldId("user_name"), {"account"}, {"partition"}})
        table.emplace_back(id.field().name, job.get(id));
    table.emplace_back("sluid", to_string(job.sluid()));
    table.emplace_back("nodes", job.text("nodes"));
    return table;
}

Value prep_table(const Prep& prep) {
    List layers;
    if (prep.layers)
        for (const Charge& charge : *prep.layers)
            layers.emplace_back(Dictionary{{"name", text_or_nil(charge.layer)},
                                           {"count", charge.count},
                                           {"nodes", text_or_nil(charge.nodes)}});
    return Dictionary{{"name", prep.name},
                      {"config", table_of(prep.config.value_or(Pairs()))},
                      {"plugin_args", table_of(prep.plugin_args.value_or(Pairs()))},
                      {"payload", prep.payload.empty() ? Value() : Value(prep.payload)},
                      {"layers", std::move(layers)},
                      {"async_running", prep.async_running}};
}

Invocation invocation_of(std::string_view function, std::vector<Argument> arguments) {
    return {ScriptKind::hres_script, std::string(function), std::move(arguments)};
}

/// The code of a call that gave no answer, for endings that Slurm does not have.
int code_of_silence(std::string_view name, Ending ending) {
    if (name == function::create_context)
        return code::maintenance_disable; // Any other failure would end the controller.
    constexpr std::array decide_on_a_job{function::validate_args, function::prerun,
                                         function::async_prerun};
    const bool is_own_fault = ending == Ending::exited || ending == Ending::signalled;
    return std::ranges::contains(decide_on_a_job, name) && !is_own_fault ? code::remote_fail
                                                                         : code::error;
}

int code_of(std::string_view name, const Outcome& outcome) {
    switch (outcome.ending) {
    case Ending::returned:
        return outcome.code.value_or(code::success);
    case Ending::undefined:
        return name == function::validate_args || name == function::async_prerun ? code::success
                                                                                 : code::error;
    case Ending::error:
        return outcome.out_of_memory ? code::lua_out_of_memory : code::lua_error;
    case Ending::load_failed:
        return code::error;
    default:
        return code_of_silence(name, outcome.ending);
    }
}

using Form = ShownResult::Form;

bool passed(std::string_view name, const Outcome& outcome) {
    return judge(name, outcome).ok();
}

/// Slurm has a code for every ending.
ShownResult show_code(std::string_view name, const Outcome& outcome) {
    const Verdict verdict = judge(name, outcome);
    ShownResult shown;
    if (outcome.ending != Ending::undefined)
        shown.keys.emplace_back("code", verdict.code);
    if (!verdict.ok() && verdict.code != outcome.code)
        shown.lines.push_back({"code", Form::json, verdict.code});
    return shown;
}

ShownResult show_payload(std::string_view name, const Outcome& outcome) {
    const std::string_view payload = payload_of(outcome);
    ShownResult shown = show_code(name, outcome);
    shown.keys.emplace_back("payload", payload.empty() ? Value() : payload);
    if (!payload.empty())
        shown.lines.push_back({"payload", Form::excerpt, payload});
    return shown;
}

using enum ScriptFunction::Role;

constexpr ScriptFunction functions[] = {
    {function::create_context, required, passed, show_code},
    {function::destroy_context, required, passed, show_code, /*undoes=*/true},
    {function::maintenance, required, passed, show_code},
    {function::validate_args, optional, passed, show_code},
    {function::prerun, required, passed, show_payload},
    {function::async_prerun, optional, passed, show_payload},
    {function::revoke, required, passed, show_code, /*undoes=*/true},
    {function::epilog, required, passed, show_code, /*undoes=*/true},
    {function::node_job_prolog, required, passed, show_code},
    {function::node_job_epilog, required, passed, show_code, /*undoes=*/true},
    {function::task_prolog, required, passed, show_code},
    {function::user_task_prolog, required, passed, show_code},
    {function::task_epilog, required, passed, show_code, /*undoes=*/true},
};

} // namespace

constexpr Contract contract{"hres", "hres_", functions};

Result<std::string> script_of(std::string_view resource, const Pairs& config) {
    const auto path = std::ranges::find(config, "path", &Pair::name);
    std::string script = path == config.end() ? "" : path->value.value_or("");
    if (script.empty())
        return Error{
            formatted("hres/lua: HRES {} has no 'path' in its plugin config", printable(resource))};
    return script;
}

Invocation layers_invocation(std::string_view function, const Resource& resource) {
    List layers;
    for (const Layer& layer : resource.layers)
        layers.emplace_back(
            Dictionary{{"name", layer.name},
                       {"nodes", layer.nodes},
                       {"total", layer.total},
                       {"used", function == function::create_context ? 0 : layer.used},
                       {"disable_layer", layer.disabled}});
    return invocation_of(function, {context_table(resource), Value(std::move(layers))});
}

Invocation destroy_invocation(const Resource& resource) {
    return invocation_of(function::destroy_context, {context_table(resource)});
}

Invocation validate_invocation(const Resource& resource, const Pairs& arguments) {
    return invocation_of(function::validate_args,
                         {context_table(resource), Value(table_of(arguments))});
}

Invocation controller_invocation(std::string_view function, const Resource& resource,
                                 const JobRecord& job, const Prep& prep) {
    return invocation_of(function, {context_table(resource), job_table(job), prep_table(prep)});
}

Invocation node_invocation(std::string_view function, const Prep& prep, const JobRecord& job,
                           const std::optional<Task>& task) {
    if (!task)
        return invocation_of(function, {prep_table(prep), job_table(job)});
    return invocation_of(function, {prep_table(prep), job_table(job), Value(task->node_tid),
                                    Value(task->global_tid), Lookup{table_of(task->environment)}});
}

Verdict judge(std::string_view function, const Outcome& outcome) {
    const int result = code_of(function, outcome);
    const bool refused = !outcome.value.at(prerun_key::payload_refused).is_null();
    if (result == code::success && !refused)
        return {};
    return {.code = refused ? code::error : result,
            .message = printable(describe(outcome)),
            .cut_short =
                refused || (took_the_child(outcome) && outcome.ending != Ending::load_failed),
            .cancelled = outcome.ending == Ending::cancelled};
}

bool took_the_child(const Outcome& outcome) {
    constexpr std::array deaths{Ending::exited,    Ending::signalled, Ending::timed_out,
                                Ending::cancelled, Ending::lost,      Ending::load_failed};
    return outcome.out_of_memory || std::ranges::contains(deaths, outcome.ending);
}

std::string_view payload_of(const Outcome& outcome) {
    const auto* payload = outcome.value.at(prerun_key::payload).as<std::string>();
    return payload ? *payload : std::string_view();
}

bool defines_async_prerun(const Outcome& prerun) {
    return prerun.value.at(prerun_key::has_async) == Value(true);
}

std::vector<LayerChange> layer_changes(const std::vector<Layer>& given, const Outcome& outcome) {
    std::vector<LayerChange> changes;
    const auto* wishes = outcome.value.as<std::string>();
    for (std::size_t index = 0; wishes && index < std::min(wishes->size(), given.size()); ++index) {
        const auto wish = static_cast<LayerWish>((*wishes)[index]);
        const bool disabled = wish != LayerWish::enabled;
        const bool down = wish == LayerWish::down;
        if (wish != LayerWish::none && (down || disabled != given[index].disabled))
            changes.push_back({index, given[index].name, disabled, down});
    }
    return changes;
}

} // namespace sluarun::hres
