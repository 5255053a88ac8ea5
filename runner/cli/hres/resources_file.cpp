#include "runner/cli/hres/resources_file.hpp"

#include "protocol/hostlist.hpp"
#include "protocol/text.hpp"
#include "runner/cli/input/job_input.hpp"
#include "runner/lua/yaml.hpp"

#include <yaml-cpp/yaml.h>

#include <set>

namespace sluarun::cli {
namespace {

using YAML::Node;

constexpr std::size_t max_file_bytes = mebibyte;          // yaml-cpp can need 250 times as much.
constexpr std::size_t max_expanded_bytes = 16 * mebibyte; // Aliases and parent layers repeat text.
constexpr std::size_t bytes_per_entry = 16;

constexpr std::array<std::pair<std::string_view, ChargeMode>, 3> modes{
    {{"MODE_1", ChargeMode::one_layer},
     {"MODE_2", ChargeMode::every_layer},
     {"MODE_3", ChargeMode::per_node}}};

[[noreturn]] void refuse(const Node& node, const std::string& problem) {
    throw YAML::ParserException(node.Mark(), problem);
}

/// Throws, as yaml-cpp does.
class Reader {
public:
    explicit Reader(std::filesystem::path path) : path_(std::move(path)) {}

    ResourcesFile read(const Node& document) {
        std::set<std::string> names;
        for (const Node& entry : list(document, "the file, whose entries start '- resource:',")) {
            file_.definitions.push_back(definition(entry));
            const std::string& name = file_.definitions.back().resource.name;
            if (!names.insert(name).second)
                refuse(entry, formatted("the resource {} is defined twice", in_quotes(name)));
        }
        return std::move(file_);
    }

private:
    using Fields = std::map<std::string, Node, std::less<>>;

    ResourceDefinition definition(const Node& entry) {
        Fields keys = fields(entry, {"resource", "mode"},
                             {"plugin", "layers", "disable_hres", "variables", "topology"});
        ResourceDefinition found{.resource = {.name = text(keys["resource"], "resource")}};
        const std::string mode = text(keys["mode"], "mode");
        const auto* known = std::ranges::find(modes, mode, &decltype(modes)::value_type::first);
        if (known == modes.end())
            refuse(keys["mode"], "mode must be MODE_1, MODE_2 or MODE_3, not " + in_quotes(mode));
        found.mode = known->second;
        found.disabled = flag(keys["disable_hres"], "disable_hres");
        for (const Node& variable : list(keys["variables"], "variables")) {
            Fields pair = fields(variable, {"name", "value"});
            found.variables[text(pair["name"], "name")] = count(pair["value"], "value");
        }
        found.resource.layers = layers(keys["layers"]);
        found.has_plugin = !keys["plugin"].IsNull();
        if (found.has_plugin)
            plugin(keys["plugin"], found.resource);
        return found;
    }

    void plugin(const Node& entry, hres::Resource& resource) {
        Fields keys =
            fields(entry, {"type"}, {"config", "maintenance_cycle", "maintenance_timeout"});
        if (const std::string type = text(keys["type"], "type"); type != "hres/lua")
            refuse(keys["type"], "the plugin's type must be hres/lua, not " + in_quotes(type));
        std::set<std::string> names;
        for (const Node& setting : list(keys["config"], "config")) {
            Fields pair = fields(setting, {"name"}, {"value"});
            const std::string name = text(pair["name"], "name");
            const std::string value = pair["value"].IsNull() ? "" : text(pair["value"], "value");
            if (!names.insert(name).second)
                refuse(setting, formatted("the config has {} twice", in_quotes(name)));
            const bool is_path = name == "path" && !value.empty();
            resource.config.push_back(
                {name, is_path ? (path_.parent_path() / value).string() : value});
        }
        if (const auto script = hres::script_of(resource.name, resource.config); !script)
            refuse(entry, script.error().message);
        for (const auto& [key, time] : {std::pair("maintenance_cycle", &resource.maintenance_cycle),
                                        {"maintenance_timeout", &resource.maintenance_timeout}})
            if (!keys[key].IsNull())
                *time = std::chrono::seconds(count(keys[key], key));
    }

    std::vector<hres::Layer> layers(const Node& entries) {
        std::vector<hres::Layer> found;
        std::vector<Node> parents;
        for (const Node& entry : list(entries, "layers")) {
            Fields keys =
                fields(entry, {},
                       {"layer_name", "parent_name", "nodes", "count", "disable_layer", "base"});
            found.push_back(
                {.name = keys["layer_name"].IsNull() ? "" : text(keys["layer_name"], "layer_name"),
                 .nodes = nodes(keys["nodes"]),
                 .total = keys["count"].IsNull() ? 0 : count(keys["count"], "count"),
                 .disabled = flag(keys["disable_layer"], "disable_layer")});
            parents.push_back(keys["parent_name"]);
        }
        pass_nodes_up(found, parents);
        return found;
    }

    void pass_nodes_up(std::vector<hres::Layer>& layers, const std::vector<Node>& parents) {
        const std::vector<hres::Layer> given = layers;
        std::map<std::string_view, std::size_t> by_name;
        for (std::size_t index = 0; index < given.size(); ++index)
            by_name.emplace(given[index].name, index);
        for (std::size_t index = 0; index < given.size(); ++index)
            for (std::size_t above = index, height = 0; !parents[above].IsNull(); ++height) {
                const auto parent = by_name.find(text(parents[above], "parent_name"));
                if (parent == by_name.end() || height == given.size())
                    refuse(parents[above], "parent_name names no layer above this one");
                above = parent->second;
                if (given[above].nodes.empty())
                    append_nodes(layers[above].nodes, given[index].nodes, parents[index]);
            }
    }

    /// One host list, or a list of them.
    std::string nodes(const Node& entry) {
        std::string joined;
        for (const Node& part : entry.IsScalar() ? std::vector{entry} : list(entry, "nodes"))
            append_nodes(joined, text(part, "nodes"), part);
        const auto hosts = count_hosts(joined);
        if (!hosts)
            refuse(entry, "nodes: " + hosts.error().message);
        charge(entry, *hosts);
        return joined;
    }

    void append_nodes(std::string& joined, const std::string& more, const Node& source) {
        charge(source, more.size());
        joined += joined.empty() || more.empty() ? more : ',' + more;
    }

    /// Has a null for each optional key that is not there.
    Fields fields(const Node& entry, std::initializer_list<std::string_view> required,
                  std::initializer_list<std::string_view> optional = {}) {
        if (!entry.IsMap())
            refuse(entry, "expected 'key: value' lines here");
        Fields found;
        for (const auto& field : entry) {
            const std::string key = text(field.first, "a key");
            if (!found.emplace(key, field.second).second)
                refuse(field.first, formatted("the key {} is repeated", in_quotes(key)));
            if (std::ranges::count(required, key) + std::ranges::count(optional, key) == 0 &&
                unknown_keys_.insert(key).second)
                file_.warnings.push_back(
                    {"resources-file", formatted("The key {} is unknown.", in_quotes(key)),
                     formatted("{}:{}", path_.string(), field.first.Mark().line + 1),
                     "Check its spelling and its indentation."});
        }
        for (const std::string_view key : required)
            if (found[std::string(key)].IsNull())
                refuse(entry, formatted("this entry has no '{}'", key));
        return found;
    }

    std::vector<Node> list(const Node& entry, std::string_view what) {
        if (!entry.IsNull() && !entry.IsSequence())
            refuse(entry, formatted("{} must be a list", what));
        charge(entry, entry.size() * bytes_per_entry);
        return {entry.begin(), entry.end()};
    }

    std::string text(const Node& entry, std::string_view what) {
        if (!entry.IsScalar())
            refuse(entry, formatted("{} must be a single value", what));
        charge(entry, entry.Scalar().size() + bytes_per_entry);
        return entry.Scalar();
    }

    std::uint32_t count(const Node& entry, std::string_view what) {
        const std::string digits = text(entry, what);
        const auto number = parse_number<std::uint32_t>(digits);
        if (!number && (digits != "-1" || what != "count"))
            refuse(entry, formatted("{} must be a whole number, not {}", what, in_quotes(digits)));
        return number.value_or(infinite);
    }

    static bool flag(const Node& entry, std::string_view what) {
        bool value = false;
        if (!entry.IsNull() && !YAML::convert<bool>::decode(entry, value))
            refuse(entry, formatted("{} must be true or false", what));
        return value;
    }

    void charge(const Node& entry, std::size_t bytes) {
        bytes_ += bytes;
        if (bytes_ > max_expanded_bytes)
            refuse(entry, formatted("it expands to more than the limit of {} MiB",
                                    max_expanded_bytes / mebibyte));
    }

    std::filesystem::path path_;
    ResourcesFile file_;
    std::set<std::string> unknown_keys_;
    std::size_t bytes_ = 0;
};

} // namespace

Result<ResourcesFile> read_resources(const std::filesystem::path& path) {
    const auto text = read_input(path, max_file_bytes);
    if (!text)
        return text.error();
    // YAML::Load would overlook a second document, and a quote that is never closed.
    if (const auto document = lua::parse_yaml(*text); !document)
        return about_input(path, document.error());
    try {
        std::error_code ignored;
        return Reader(std::filesystem::absolute(path, ignored)).read(YAML::Load(*text));
    } catch (const YAML::Exception& error) {
        return about_input(path, {formatted("line {}: {}", std::max(error.mark.line + 1, 1),
                                            printable(error.msg))});
    }
}

} // namespace sluarun::cli
