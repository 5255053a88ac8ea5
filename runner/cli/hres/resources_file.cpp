#include "runner/cli/hres/resources_file.hpp"

#include "protocol/base/text.hpp"
#include "protocol/base/value_access.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "protocol/yaml/yaml.hpp"
#include "runner/cli/arguments/job_input.hpp"
#include "runner/cli/input/yaml_file.hpp"

#include <set>

namespace sluarun::cli {
namespace {

using enum Shape;

constexpr std::size_t max_file_bytes = mebibyte;          // yaml-cpp can need 250 times as much.
constexpr std::size_t max_expanded_bytes = 16 * mebibyte; // Aliases and parent layers repeat text.

// Slurm reads numbers and flags from any scalar, so here they are text too.
constexpr Key resource_keys[] = {
    {"resource", text, true}, {"mode", text, true}, {"plugin", mapping},   {"layers", list},
    {"disable_hres", text},   {"variables", list},  {"topology", anything}};
constexpr Key variable_keys[] = {{"name", text, true}, {"value", text, true}};
constexpr Key plugin_keys[] = {{"type", text, true},
                               {"config", list},
                               {"maintenance_cycle", text},
                               {"maintenance_timeout", text}};
constexpr Key config_keys[] = {{"name", text, true}, {"value", text}};
constexpr Key layer_keys[] = {{"layer_name", text},     {"parent_name", text},
                              {"nodes", text_or_texts}, {"count", text},
                              {"disable_layer", text},  {"base", anything}};

constexpr std::array<std::string_view, 3> modes{"MODE_1", "MODE_2", "MODE_3"}; // As in ChargeMode.

struct YamlNode {
    const Value& value;
    const YamlLines& lines;

    /// One that is absent is a null, on this node's line.
    YamlNode operator[](std::string_view key) const {
        const Dictionary& all = members(value);
        const auto found = std::ranges::find(all, key, &Dictionary::value_type::first);
        return {value.at(key), found == all.end() ? lines : lines.children.at(found - all.begin())};
    }

    std::vector<YamlNode> items() const {
        std::vector<YamlNode> nodes;
        for (const Value& element : elements(value))
            nodes.push_back({element, lines.children.at(nodes.size())});
        return nodes;
    }

    explicit operator bool() const { return !value.is_null(); }
    std::string text() const { return text_of(value); }

    [[noreturn]] void refuse(const std::string& problem) const {
        throw std::invalid_argument(formatted("line {}: {}", lines.line, problem));
    }
};

std::uint32_t count_at(const YamlNode& owner, std::string_view key) {
    const std::string digits = owner[key].text();
    const auto number = parse_number<std::uint32_t>(digits);
    if (!number && (digits != "-1" || key != "count"))
        owner[key].refuse(formatted("{} must be a whole number, not {}", key, in_quotes(digits)));
    return number.value_or(infinite);
}

bool flag_at(const YamlNode& owner, std::string_view key) {
    constexpr std::array yes{"true", "yes", "on", "y"};
    constexpr std::array no{"false", "no", "off", "n"};
    const std::string word = lowered(owner[key].text());
    if (owner[key] && !std::ranges::contains(yes, word) && !std::ranges::contains(no, word))
        owner[key].refuse(formatted("{} must be true or false", key));
    return std::ranges::contains(yes, word);
}

/// Throws at the first fault.
class ResourcesReader {
public:
    explicit ResourcesReader(std::filesystem::path path) : path_(std::move(path)) {}

    ResourcesFile read(const YamlNode& document) {
        if (document && !document.value.as<List>())
            document.refuse("the file, whose entries start '- resource:', must be a list");
        std::set<std::string> names;
        for (const YamlNode& entry : document.items()) {
            const std::string& name =
                file_.definitions.emplace_back(definition(entry)).resource.name;
            if (!names.insert(name).second)
                entry.refuse(formatted("the resource {} is defined twice", in_quotes(name)));
        }
        return std::move(file_);
    }

private:
    /// An unknown key is only warned of, and an empty one is absent.
    void check(const YamlNode& entry, std::span<const Key> keys) {
        for (const auto& [kind, key, problem] : faults_of(entry.value, keys))
            if (kind == KeyFault::Kind::missing)
                entry.refuse(formatted("this entry has no '{}'", key));
            else if (kind == KeyFault::Kind::misshapen && (key.empty() || entry[key]))
                entry[key].refuse(problem);
            else if (kind == KeyFault::Kind::unknown && unknown_keys_.emplace(key).second)
                file_.warnings.push_back({"resources-file",
                                          formatted("The key {} is unknown.", in_quotes(key)),
                                          formatted("{}:{}", path_.string(), entry[key].lines.line),
                                          "Check its spelling and its indentation."});
    }

    ResourceDefinition definition(const YamlNode& entry) {
        check(entry, resource_keys);
        const auto* mode = std::ranges::find(modes, entry["mode"].text());
        if (mode == modes.end())
            entry["mode"].refuse("mode must be MODE_1, MODE_2 or MODE_3, not " +
                                 in_quotes(entry["mode"].text()));
        ResourceDefinition found{.resource = {.name = entry["resource"].text()},
                                 .mode = static_cast<ChargeMode>(mode - modes.begin()),
                                 .has_plugin = static_cast<bool>(entry["plugin"]),
                                 .disabled = flag_at(entry, "disable_hres")};
        for (const YamlNode& variable : entry["variables"].items()) {
            check(variable, variable_keys);
            found.variables[variable["name"].text()] = count_at(variable, "value");
        }
        found.resource.layers = layers(entry["layers"].items());
        if (found.has_plugin)
            plugin(entry["plugin"], found.resource);
        return found;
    }

    void plugin(const YamlNode& entry, hres::Resource& resource) {
        check(entry, plugin_keys);
        if (const std::string type = entry["type"].text(); type != "hres/lua")
            entry["type"].refuse("the plugin's type must be hres/lua, not " + in_quotes(type));
        std::set<std::string> names;
        for (const YamlNode& setting : entry["config"].items()) {
            check(setting, config_keys);
            const std::string name = setting["name"].text();
            const std::string value = setting["value"].text();
            if (!names.insert(name).second)
                setting.refuse(formatted("the config has {} twice", in_quotes(name)));
            const bool is_path = name == "path" && !value.empty();
            resource.config.push_back(
                {name, is_path ? (path_.parent_path() / value).string() : value});
        }
        if (const auto script = hres::script_of(resource.name, resource.config); !script)
            entry.refuse(script.error().message);
        for (const auto& [key, time] : {std::pair("maintenance_cycle", &resource.maintenance_cycle),
                                        {"maintenance_timeout", &resource.maintenance_timeout}})
            if (entry[key])
                *time = std::chrono::seconds(count_at(entry, key));
    }

    std::vector<hres::Layer> layers(const std::vector<YamlNode>& entries) {
        std::vector<hres::Layer> given;
        std::map<std::string, std::size_t> by_name;
        for (const YamlNode& entry : entries) {
            check(entry, layer_keys);
            by_name.emplace(entry["layer_name"].text(), given.size());
            given.push_back({.name = entry["layer_name"].text(),
                             .nodes = nodes(entry["nodes"]),
                             .total = entry["count"] ? count_at(entry, "count") : 0,
                             .disabled = flag_at(entry, "disable_layer")});
        }
        std::vector<hres::Layer> found = given;
        for (std::size_t index = 0; index < given.size(); ++index)
            for (std::size_t above = index, height = 0; entries[above]["parent_name"]; ++height) {
                const YamlNode name = entries[above]["parent_name"];
                const auto parent = by_name.find(name.text());
                if (parent == by_name.end() || height == given.size())
                    name.refuse("parent_name names no layer above this one");
                above = parent->second;
                charge(name, document_entry_bytes);
                if (given[above].nodes.empty())
                    append_nodes(found[above].nodes, given[index].nodes, name);
            }
        return found;
    }

    std::string nodes(const YamlNode& entry) {
        std::string joined;
        for (const YamlNode& part : entry.value.as<List>() ? entry.items() : std::vector{entry})
            append_nodes(joined, part.text(), part);
        const auto hosts = count_hosts(joined);
        if (!hosts)
            entry.refuse("nodes: " + hosts.error().message);
        charge(entry, *hosts);
        return joined;
    }

    void append_nodes(std::string& joined, const std::string& more, const YamlNode& source) {
        charge(source, more.size());
        joined += joined.empty() || more.empty() ? more : ',' + more;
    }

    void charge(const YamlNode& entry, std::size_t bytes) {
        bytes_ += bytes;
        if (bytes_ > max_expanded_bytes)
            entry.refuse(formatted("it expands to more than the limit of {} MiB",
                                   max_expanded_bytes / mebibyte));
    }

    std::filesystem::path path_;
    ResourcesFile file_;
    std::set<std::string> unknown_keys_;
    std::size_t bytes_ = 0;
};

} // namespace

Result<ResourcesFile> read_resources(const std::filesystem::path& path) {
    const auto content = read_input(path, max_file_bytes);
    if (!content)
        return content.error();
    YamlLines lines;
    const auto document = parse_yaml(*content, {.refuses_slips = true,
                                                .keeps_spelling = true,
                                                .max_bytes = max_expanded_bytes,
                                                .lines = &lines});
    if (!document)
        return about_input(path, document.error());
    try {
        std::error_code ignored;
        return ResourcesReader(std::filesystem::absolute(path, ignored)).read({*document, lines});
    } catch (const std::invalid_argument& fault) {
        return about_input(path, {printable(fault.what())});
    }
}

} // namespace sluarun::cli
