#include "runner/cli/warnings/text_warnings.hpp"

#include "protocol/job_fields.hpp"
#include "protocol/switch_script.hpp"
#include "protocol/text.hpp"
#include "runner/cli/life/verdict.hpp"
#include "runner/cli/terminal/wording.hpp"

#include <set>

namespace sluarun::cli {
namespace {

using Names = std::vector<std::string_view>;
using Renaming = std::pair<std::string_view, std::string_view>;

constexpr Renaming old_names[] = {{"slurm_switch_job_preinit", switch_function::step_preinit},
                                  {"slurm_switch_job_init", switch_function::step_init},
                                  {"slurm_switch_job_postfini", switch_function::step_postfini}};

// What admins know from scontrol, sacct and job_submit.lua, where spelling gives no hint.
constexpr Renaming job_synonyms[] = {
    {"id", "job_id"},          {"uid", "user_id"},     {"gid", "group_id"},
    {"user", "user_name"},     {"job_name", "name"},   {"nodelist", "nodes"},
    {"node_list", "nodes"},    {"hostlist", "nodes"},  {"node_count", "num_nodes"},
    {"node_cnt", "num_nodes"}, {"state", "job_state"}, {"restart_count", "restart_cnt"}};

std::string_view renamed(std::string_view name, std::span<const Renaming> table) {
    const auto found = std::ranges::find(table, name, &Renaming::first);
    return found == table.end() ? "" : found->second;
}

Names fields_of(std::string_view subject) {
    if (subject == "step")
        return {step_fields.begin(), step_fields.end()};
    Names names;
    std::ranges::transform(job_fields, std::back_inserter(names), &JobField::name);
    return names;
}

void find_local_functions(const Source& source, const Names& missing, std::vector<Warning>& found) {
    const Tokens tokens = source.tokens();
    for (std::size_t index = 2; index < tokens.size(); ++index)
        if (const Token& name = tokens[index];
            name.role == Token::Role::declared && std::ranges::contains(missing, name.text) &&
            (reads(tokens, index - 1, {"function"}) || reads(tokens, index + 1, {"=", "function"})))
            found.push_back({"local-function",
                             formatted("{} is local, so Slurm cannot call it.", name.text),
                             source.place(name.line), "Remove the word local."});
}

/// `name` is that of a global function which Slurm does not know.
std::optional<Warning> judge_stranger(const Source& source, std::string_view name,
                                      const Names& missing) {
    const std::string_view successor = renamed(name, old_names);
    std::string_view meant = successor.empty() ? nearest(name, missing, 3) : successor;
    for (const std::string_view whole : missing)
        for (const std::string_view prefix : {"slurm_", "slurm_switch_"})
            if (whole.starts_with(prefix) && whole.substr(prefix.size()) == name)
                meant = whole;
    const bool is_suspect = !meant.empty() || name.starts_with("slurm_switch_");
    if (!is_suspect || source.facts().defines(successor) ||
        std::ranges::count(source.tokens(), name, &Token::text) > 1) // The script uses it itself.
        return std::nullopt;
    std::string mend =
        meant.empty() ? "switch.lua(5) lists the names." : formatted("Rename it to {}.", meant);
    if (successor.empty())
        return Warning{"misspelt-function",
                       formatted("Slurm never calls a function named {}.", name),
                       source.place_of(name), std::move(mend)};
    return Warning{"old-function-name",
                   formatted("{} is a name from before Slurm 26.11, and is never called.", name),
                   source.place_of(name), std::move(mend)};
}

/// Those that the script sets on any table, which may be the job.
std::set<std::string_view> own_fields(Tokens tokens) {
    std::set<std::string_view> names;
    for (std::size_t index = 0; index < tokens.size(); ++index)
        if (tokens[index].role == Token::Role::member && reads(tokens, index + 1, {"="}))
            names.insert(tokens[index].text);
    return names;
}

void find_unknown_fields(const Source& source, std::string_view function, std::string_view subject,
                         std::vector<Warning>& found) {
    const Tokens definition = source.definition_of(function);
    const auto opening = std::ranges::find(definition, "(", &Token::text);
    const std::size_t parameter = opening - definition.begin() + 1;
    if (parameter >= definition.size() || definition[parameter].role != Token::Role::declared ||
        reads(definition, parameter - 3, {":"}))
        return;
    const Tokens body = definition.subspan(parameter + 1);
    const Names known = fields_of(subject);
    std::optional<std::set<std::string_view>> own;
    for (const std::size_t use : uses_of(definition[parameter].text, body)) {
        if (reads(body, use + 1, {"="}))
            return;
        if (!reads(body, use + 1, {"."}) || use + 2 >= body.size())
            continue;
        const Token& field = body[use + 2];
        if (std::ranges::contains(known, field.text))
            continue;
        if (!own)
            own = own_fields(source.tokens());
        if (!own->contains(field.text))
            add_new(found, {unknown_field(subject, field.text, source.place(field.line))});
    }
}

} // namespace

std::vector<Warning> text_warnings(const Source& source) {
    const ScriptFacts& facts = source.facts();
    const Names known = callable_functions(kind_of_script(facts));
    Names missing = known;
    std::erase_if(missing, [&](std::string_view name) { return facts.defines(name); });

    std::vector<Warning> found;
    find_local_functions(source, missing, found);
    for (const ScriptFacts::Global& global : facts.functions)
        if (!std::ranges::contains(known, global.name))
            if (const auto warning = judge_stranger(source, global.name, missing))
                add_new(found, {*warning});
    for (const std::string_view function :
         {switch_function::job_start, switch_function::job_complete})
        find_unknown_fields(source, function, "job", found);
    for (const std::string_view function : switch_function::steps)
        find_unknown_fields(source, function, "step", found);
    return found;
}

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

bool may_answer_zero(const Source& source) {
    return std::ranges::any_of(source.facts().affirmed, [&](const std::string& question) {
        return std::ranges::any_of(source.definition_of(question), [](const Token& token) {
            return token.text == "0" || token.text == "SUCCESS";
        });
    });
}

} // namespace sluarun::cli
