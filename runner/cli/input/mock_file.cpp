#include "runner/cli/input/mock_file.hpp"

#include "protocol/base/limits.hpp"
#include "protocol/base/text.hpp"
#include "protocol/calls/contract.hpp"
#include "protocol/posix/io.hpp"
#include "runner/cli/input/yaml_file.hpp"

#include <algorithm>
#include <array>
#include <fstream>

namespace sluarun::cli {
namespace {

namespace fs = std::filesystem;
using enum Shape;

constexpr Key mock_keys[] = {
    {"commands", list}, {"files", list}, {"modules", list}, {"http", list}, {"empty-pools", list}};
constexpr Key command_keys[] = {{"match", text, true}, {"output", text}, {"stderr", text},
                                {"status", count},     {"hang", flag},   {"function", text},
                                {"times", count}};
constexpr Key http_keys[] = {{"match", text, true}, {"status", count}, {"headers", mapping},
                             {"body", anything},    {"error", text},   {"hang", flag},
                             {"function", text},    {"times", count}};
constexpr Key pool_keys[] = {{"match", text, true}, {"times", count}};
constexpr Key file_keys[] = {{"path", text, true}, {"content", text}};
constexpr Key module_keys[] = {{"name", text, true}, {"calls", list},    {"lua", text},
                               {"file", text},       {"data", anything}, {"real", flag}};
constexpr Key call_keys[] = {{"name", text, true}, {"match", text}, {"returns", list},
                             {"error", text},      {"hang", flag},  {"function", text},
                             {"times", count}};

using EntryReader = Result<Value> (*)(const Value& entry, const fs::path& folder);

Result<List> read_entries(const Value& owner, std::string_view name, std::span<const Key> keys,
                          EntryReader complete, const fs::path& folder) {
    List entries;
    for (const Value& entry : elements(owner.at(name))) {
        const auto checked = check_keys(entry, keys, "");
        auto read = checked ? complete(entry, folder) : checked.error();
        if (!read)
            return within(formatted("{}, entry {}", name, entries.size() + 1), read.error());
        entries.push_back(*std::move(read));
    }
    return entries;
}

Result<Value> read_rule(const Value& rule, const fs::path&) {
    const std::string function = text_of(rule.at("function"));
    const auto has_it = [&](ScriptKind kind) {
        return contract_of(kind).find(function) != nullptr;
    };
    if (!function.empty() && std::ranges::none_of(all_kinds(), has_it))
        return Error{formatted("{} is not a function that is ever called", in_quotes(function))};
    return rule;
}

template <std::int64_t Highest>
Result<Value> read_rule_with_status(const Value& rule, const fs::path& folder) {
    const auto* status = rule.at("status").as<std::int64_t>();
    if (status && *status > Highest)
        return Error{formatted("status must be at most {}", Highest)};
    return read_rule(rule, folder);
}

Result<Value> read_covered_file(const Value& file, const fs::path&) {
    if (!file.at("content").is_null() && text_of(file.at("path")).contains('*'))
        return Error{"a path with content cannot have a *"};
    return file;
}

Result<Value> read_module(const Value& module, const fs::path& folder) {
    constexpr std::array ways{"calls", "lua", "file", "real"};
    const auto is_given = [&](const char* way) {
        return !module.at(way).is_null() && module.at(way) != false;
    };
    if (std::ranges::count_if(ways, is_given) != 1)
        return Error{"a module needs exactly one of calls, lua, file and real"};
    if (const auto calls = read_entries(module, "calls", call_keys, read_rule, folder); !calls)
        return calls.error();
    Dictionary completed = members(module);
    if (is_given("file")) {
        const auto source = read_file(folder / text_of(module.at("file")), max_script_bytes);
        if (!source)
            return source.error();
        put(completed, "lua", without_byte_order_mark(*source));
    }
    return Value(std::move(completed));
}

struct Section {
    std::string_view name;
    List Mock::* entries;
    std::span<const Key> keys;
    EntryReader complete;
};

constexpr Section sections[] = {
    {"commands", &Mock::commands, command_keys, read_rule_with_status<255>},
    {"http", &Mock::http, http_keys, read_rule_with_status<599>},
    {"empty-pools", &Mock::empty_pools, pool_keys, read_rule},
    {"files", &Mock::files, file_keys, read_covered_file},
    {"modules", &Mock::modules, module_keys, read_module}};

} // namespace

void Mock::append(const Mock& fallback) {
    for (const Section& section : sections)
        std::ranges::copy(fallback.*section.entries, std::back_inserter(this->*section.entries));
}

Result<Value> Mock::lay_out(const fs::path& scratch) const {
    List laid_out;
    for (const Value& file : files) {
        Dictionary entry{{"path", file.at("path")}};
        if (const auto* content = file.at("content").as<std::string>()) {
            const fs::path stored = scratch / formatted("given.{}", laid_out.size());
            if (!(std::ofstream(stored) << *content << std::flush))
                return Error{formatted("cannot write {}: {}", stored.string(), error_text(errno))};
            entry.emplace_back("stored", stored.string());
        }
        laid_out.emplace_back(std::move(entry));
    }
    return Value(Dictionary{{"commands", commands},
                            {"files", laid_out},
                            {"modules", modules},
                            {"http", http},
                            {"empty-pools", empty_pools}});
}

Result<Mock> read_mock(const Value& mapping, const fs::path& folder) {
    if (const auto checked = check_keys(mapping, mock_keys, ""); !checked)
        return checked.error();
    Mock mock;
    for (const Section& section : sections) {
        auto entries = read_entries(mapping, section.name, section.keys, section.complete, folder);
        if (!entries)
            return entries.error();
        mock.*section.entries = *std::move(entries);
    }
    return mock;
}

Result<Mock> read_mock_file(const fs::path& path) {
    const auto document = read_yaml_file(path);
    if (!document)
        return document.error();
    auto mock = read_mock(*document, path.parent_path());
    return mock ? std::move(mock) : within(path.string(), mock.error());
}

} // namespace sluarun::cli
