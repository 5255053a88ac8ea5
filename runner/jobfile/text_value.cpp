// Reads one value as scontrol spells it.
#include "protocol/base/limits.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "runner/jobfile/scanning.hpp"
#include "runner/jobfile/slurm_record.hpp"

#include <cmath>
#include <ctime>

namespace sluarun::jobfile {
namespace {

using Number = std::optional<std::int64_t>;

std::string_view unquoted(std::string_view text) {
    const bool is_quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
    return is_quoted ? text.substr(1, text.size() - 2) : text;
}

Number count(const JobField& field, std::string_view text) {
    if (text == "*" || text == "N/A")
        return field.unset == infinite16 ? infinite16 : no_val_of(field);
    return parse_number<std::uint32_t>(text);
}

Number owner_id(std::string_view text) {
    if (!text.ends_with(')'))
        return parse_number<std::uint32_t>(text).value_or(no_val); // Never 0, which is root.
    text.remove_suffix(1);
    return parse_number<std::uint32_t>(text.substr(text.rfind('(') + 1));
}

/// Only spellings that give the whole time and cannot be misread.
Number date(std::string_view text) {
    constexpr std::size_t epoch_digits = 10;
    constexpr int epoch_year = 70;
    if (text == "Unknown" || text == "None" || text == "N/A")
        return 0;
    if (const auto seconds = parse_number<std::uint32_t>(text); text.size() == epoch_digits)
        return seconds;
    const std::string terminated(text);
    for (const char* format :
         {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y/%m/%d %T", "%a %b %d %T %Y", "%d %b %Y %T"}) {
        std::tm parts{};
        parts.tm_isdst = -1;
        const char* rest = ::strptime(terminated.c_str(), format, &parts);
        if (!rest || parts.tm_year < epoch_year)
            continue;
        if (*rest == '\0')
            return std::mktime(&parts);
        if (rest = ::strptime(rest, "%z", &parts); rest && *rest == '\0') {
            const long offset = parts.tm_gmtoff;
            return ::timegm(&parts) - offset;
        }
    }
    return std::nullopt;
}

Number seconds(std::string_view text) {
    const std::size_t dash = text.find('-');
    Number total = dash == nowhere ? 0U : parse_number<std::uint32_t>(text.substr(0, dash));
    const auto clock = split(text.substr(dash + 1), ':');
    constexpr std::array units_in_previous{24, 60, 60};
    if (!total || clock.size() != units_in_previous.size())
        return std::nullopt;
    for (std::size_t index = 0; index < clock.size(); ++index) {
        const auto part = parse_number<std::uint32_t>(clock[index]);
        if (!part)
            return std::nullopt;
        total = *total * units_in_previous[index] + *part;
    }
    return total;
}

Number minutes(std::string_view text) {
    constexpr std::pair<std::string_view, std::int64_t> words[] = {
        {"UNLIMITED", infinite}, {"Partition_Limit", no_val}, {"N/A", 0}};
    for (const auto& [word, number] : words)
        if (text == word)
            return number;
    const Number total = seconds(text);
    return total ? Number((*total + 59) / 60) : std::nullopt;
}

Number mebibytes(std::string_view text) {
    constexpr std::string_view units = "MGTP";
    const std::size_t unit = units.find(text.back());
    const auto amount = parse_number<double>(text.substr(0, text.size() - (unit != nowhere)));
    if (!amount || std::isnan(*amount) || *amount < 0 || *amount > infinite)
        return std::nullopt;
    return std::llround(std::ldexp(*amount, unit == nowhere ? 0 : 10 * static_cast<int>(unit)));
}

Number niceness(std::string_view text) {
    const auto nice = parse_number<std::int32_t>(text);
    return nice ? Number(*nice + nice_offset) : std::nullopt;
}

Number exit_and_signal(std::string_view text) {
    const std::size_t colon = text.find(':');
    const auto code = parse_number<std::uint8_t>(text.substr(0, colon));
    const auto signal = parse_number<std::uint8_t>(text.substr(colon + 1));
    return colon != nowhere && code && signal ? Number(wait_status(*code, *signal)) : std::nullopt;
}

Number named(FieldForm form, std::string_view text) {
    const auto number = parse_number<std::uint32_t>(text);
    return number ? Number(*number) : number_named(form, split(text, ','));
}

/// From the lines "Nodes=n[1-2] CPU_IDs=0 Mem=0 GRES=gpu:1", on which equal nodes are merged.
Result<Value> gres_by_node(std::string_view text) {
    constexpr std::string_view nodes_key = "Nodes=";
    constexpr std::string_view gres_key = "GRES=";
    List details;
    std::size_t nodes = 0;
    std::size_t bytes = 0;
    for (const std::string_view piece : split(text, ' ')) {
        const std::string_view word = trimmed(piece);
        if (word.starts_with(nodes_key)) {
            const auto counted = count_hosts(word.substr(nodes_key.size()));
            if (!counted)
                return counted.error();
            nodes = *counted;
        } else if (word.starts_with(gres_key)) {
            bytes += nodes * word.size();
            if (bytes > max_message_bytes)
                return Error{
                    formatted("the nodes' GRES exceed {} MiB", max_message_bytes / mebibyte)};
            details.insert(details.end(), nodes, word.substr(gres_key.size()));
        }
    }
    const bool has_none =
        std::ranges::all_of(details, [](const Value& gres) { return gres == ""; });
    return has_none ? Value() : Value(std::move(details));
}

} // namespace

Result<Value> value_from_text(const JobField& field, std::string_view text) {
    if (text.empty() || text == "(null)")
        return Value();
    const auto expect = [&](Number number, std::string_view wanted) -> Result<Value> {
        if (number)
            return Value(*number);
        return Error{formatted("{} is not {}", in_quotes(text), wanted)};
    };
    switch (field.form) {
    case FieldForm::text:
        return Value(text);
    case FieldForm::quoted:
        return Value(unquoted(text));
    case FieldForm::description:
        return number_named(FieldForm::reason, {text}) ? Value() : Value(text);
    case FieldForm::reason: // Some descriptions begin with the reason's name.
        return Value(number_named(field.form, {text.substr(0, text.find(','))}).value_or(0));
    case FieldForm::task_range:
        return parse_number<std::uint32_t>(text) ? Value() : Value(text);
    case FieldForm::task_id:
        return Value(parse_number<std::uint32_t>(text).value_or(no_val));
    case FieldForm::node_gres:
        return gres_by_node(text);
    case FieldForm::real:
        if (const auto number = parse_number<double>(text); number && std::isfinite(*number))
            return Value(*number);
        return expect(std::nullopt, "a number");
    case FieldForm::uint16:
    case FieldForm::uint32:
    case FieldForm::specialized:
        return expect(count(field, text), "a whole number from 0 to 4294967295");
    case FieldForm::owner_id:
        return expect(owner_id(text), "an id such as alice(1001)");
    case FieldForm::date:
        return expect(date(unquoted(text)),
                      "a time such as 2026-01-31T23:59:00; unset SLURM_TIME_FORMAT, or use --json");
    case FieldForm::seconds:
        return expect(seconds(text), "a duration such as 1-12:00:00");
    case FieldForm::minutes:
        return expect(minutes(text), "a duration such as 1-12:00:00");
    case FieldForm::size:
        return expect(mebibytes(text), "a size such as 4G");
    case FieldForm::niceness:
        return expect(niceness(text), "a whole number");
    case FieldForm::wait_status:
        return expect(exit_and_signal(text), "an exit code and signal such as 1:0");
    case FieldForm::state:
        return expect(named(field.form, text), "a job state such as RUNNING");
    case FieldForm::mail_events:
    case FieldForm::profiles:
    case FieldForm::exclusivity:
    case FieldForm::sharing:
    case FieldForm::frequency:
        break;
    }
    return expect(named(field.form, text), "one of Slurm's names for this field");
}

} // namespace sluarun::jobfile
