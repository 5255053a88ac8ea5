#include "protocol/kinds/switch/failed_call.hpp"

#include "protocol/base/base64.hpp"
#include "protocol/base/json.hpp"
#include "protocol/base/overloaded.hpp"
#include "protocol/base/text.hpp"
#include "protocol/kinds/switch/contract.hpp"
#include "protocol/kinds/switch/start_response.hpp"

namespace sluarun {
namespace {

Value saved(std::string_view kind, const Value& value) {
    Dictionary object{{"kind", kind}, {"value", value}};
    if (const auto reread = parse_json(to_json(value)); !reread || *reread != value)
        if (const auto frame = pack_jobinfo_frame(value))
            object.emplace_back("packed", encode_base64(*frame));
    return object;
}

Result<Value> value_of(const Value& argument) {
    const auto* packed = argument.at("packed").as<std::string>();
    if (!packed)
        return argument.at("value");
    const auto frame = decode_base64(*packed);
    const auto value = frame ? unpack_jobinfo_frame(*frame) : frame.error();
    if (!value)
        return value.error();
    return value->value_or(Value());
}

Result<Argument> restored(const Value& argument) {
    const auto value = value_of(argument);
    if (!value)
        return value.error();
    const Value& kind = argument.at("kind");
    if (kind == "value")
        return Argument(*value);
    if (kind == "lookup" && value->as<Dictionary>())
        return Argument(Lookup{*value->as<Dictionary>()});
    if (kind != "job")
        return Error{"an argument is of no known kind"};
    const auto job = JobRecord::from_value(*value);
    if (!job)
        return job.error();
    return Argument(*job);
}

template <typename T>
T member(const Value& object, std::string_view key) {
    const T* found = object.at(key).as<T>();
    return found ? *found : T();
}

} // namespace

std::string write_failed_call(const FailedCall& call) {
    List arguments;
    for (const Argument& argument : call.invocation.arguments)
        arguments.push_back(
            std::visit(Overloaded{
                           [](const Value& value) { return saved("value", value); },
                           [](const JobRecord& job) { return saved("job", job.to_value()); },
                           [](const Lookup& lookup) { return saved("lookup", lookup.fields); },
                       },
                       argument));
    return to_json(Dictionary{
               {"function", call.invocation.function},
               {"attempt", call.invocation.attempt},
               {"job_id", call.job_id},
               {"sluid", to_string(call.sluid)},
               {"time", call.time},
               {"cause", call.cause},
               {"leases", call.invocation.leases ? to_value(*call.invocation.leases) : Value()},
               {"arguments", std::move(arguments)}}) +
           '\n';
}

Result<FailedCall> read_failed_call(std::string_view text) {
    const auto object = parse_json(without_byte_order_mark(text));
    if (!object)
        return object.error();
    const auto* arguments = object->at("arguments").as<List>();
    if (!arguments || !object->at("function").as<std::string>())
        return Error{"it is not a failed call as a supervisor saves them"};
    const auto number = [&](std::string_view key) {
        return static_cast<std::uint32_t>(member<std::int64_t>(*object, key));
    };
    FailedCall call{.invocation = {.kind = ScriptKind::switch_script,
                                   .function = member<std::string>(*object, "function"),
                                   .attempt = number("attempt")},
                    .job_id = number("job_id"),
                    .sluid =
                        parse_sluid(member<std::string>(*object, "sluid")).value_or(Sluid::none),
                    .time = member<std::int64_t>(*object, "time"),
                    .cause = member<std::string>(*object, "cause")};
    auto leases = leases_from(object->at("leases"));
    if (!leases)
        return leases.error();
    if (!std::ranges::contains(switch_function::steps, call.invocation.function))
        call.invocation.leases = *std::move(leases);
    for (const Value& argument : *arguments) {
        auto read = restored(argument);
        if (!read)
            return read.error();
        call.invocation.arguments.push_back(*std::move(read));
    }
    return call;
}

} // namespace sluarun
