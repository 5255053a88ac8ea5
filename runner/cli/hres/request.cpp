#include "runner/cli/hres/request.hpp"

#include "protocol/base/mapped.hpp"
#include "protocol/base/text.hpp"
#include "protocol/slurm/hostlist.hpp"
#include "runner/cli/output/wording.hpp"

#include <algorithm>
#include <set>

namespace sluarun::cli {
namespace {

using Hosts = std::vector<std::string>;

Result<hres::Pairs> parse_pairs(std::string_view text) {
    if (text.find_first_of("[]") != text.size() - 1 || !text.ends_with(']'))
        return Error{"the arguments belong in one pair of brackets, at the end"};
    text.remove_suffix(1);
    hres::Pairs pairs;
    std::set<std::string_view> keys;
    for (std::string_view value : split(text, ',')) {
        const std::string_view key = take_until(value, '=');
        if (key.empty() || value.empty())
            return Error{"every argument needs a key and a value"};
        if (!keys.insert(key).second)
            return Error{formatted("the key {} is repeated", in_quotes(key))};
        pairs.push_back({std::string(key), std::string(value)});
    }
    return pairs;
}

std::string names_in(const ResourcesFile& file) {
    const auto names =
        mapped(file.definitions, [](const auto& known) { return in_quotes(known.resource.name); });
    return names.empty() ? "none" : shortened(joined(names), 200);
}

Result<ResourceRequest> parse_request(std::string_view text, const ResourcesFile& file) {
    if (text.find_first_of(" \t\r\n") != std::string_view::npos)
        return Error{"white space is not allowed"};
    const bool has_arguments = text.contains('[');
    std::string_view count = take_until(text, '[');
    const bool has_count = count.contains(':');
    const std::string_view name = take_until(count, ':');

    const auto found = std::ranges::find_if(
        file.definitions, [&](const auto& known) { return known.resource.name == name; });
    if (found == file.definitions.end())
        return Error{formatted("the file defines no resource {}; it has {}", in_quotes(name),
                               names_in(file))};
    ResourceRequest request{static_cast<std::size_t>(found - file.definitions.begin())};
    if (const auto variable = found->variables.find(count); variable != found->variables.end())
        request.count = variable->second;
    else if (has_count)
        request.count = parse_number<std::uint32_t>(count).value_or(0);
    if (request.count == 0)
        return Error{"the count must be a whole number from 1, or a variable of the resource"};
    if (has_arguments) {
        auto arguments = parse_pairs(text);
        if (!arguments)
            return arguments.error();
        request.arguments = *std::move(arguments);
    }
    return request;
}

/// At each comma or semicolon that is outside brackets.
std::vector<std::string> separate_requests(std::string_view list) {
    std::vector<std::string> texts(1);
    for (bool in_brackets = false; const char letter : list) {
        in_brackets = letter == '[' || (in_brackets && letter != ']');
        if (!in_brackets && (letter == ',' || letter == ';'))
            texts.emplace_back();
        else
            texts.back() += letter;
    }
    return texts;
}

} // namespace

Result<std::vector<ResourceRequest>> parse_requests(const std::vector<std::string>& lists,
                                                    const ResourcesFile& file) {
    std::vector<std::string> texts;
    for (const std::string& list : lists)
        texts.append_range(separate_requests(list));
    std::vector<ResourceRequest> requests;
    for (const std::string& text : texts) {
        auto request = parse_request(text, file);
        if (request &&
            std::ranges::contains(requests, request->definition, &ResourceRequest::definition))
            request = Error{"the resource is requested twice"};
        if (!request)
            return Error{formatted("--request {}: {}", in_quotes(text), request.error().message)};
        requests.push_back(*std::move(request));
    }
    std::ranges::sort(requests, {}, &ResourceRequest::definition);
    return requests;
}

Result<std::vector<ResourceRequest>> parse_licenses(std::string_view licenses,
                                                    const ResourcesFile& file) {
    if (licenses.contains('|'))
        return Error{formatted("the job's licenses {} leave a choice; make it with --request",
                               in_quotes(licenses))};
    std::vector<std::string> texts = separate_requests(licenses);
    std::erase_if(texts, [&](const std::string& text) {
        return std::ranges::none_of(file.definitions, [&](const auto& known) {
            return known.resource.name == text.substr(0, text.find_first_of(":["));
        });
    });
    if (texts.empty())
        return Error{formatted(
            "the job's licenses name none of the resources ({}); give --request NAME:COUNT",
            names_in(file))};
    return parse_requests(texts, file);
}

Result<std::vector<hres::Charge>> charge_layers(const ResourceDefinition& definition,
                                                std::uint32_t count, std::string_view nodes) {
    const std::string& name = definition.resource.name;
    if (definition.disabled)
        return Error{formatted("{} is disabled (HRESDisabled)", name)};
    const Hosts listed = node_names(nodes);
    const std::set<std::string_view> of_job(listed.begin(), listed.end());

    std::vector<hres::Charge> charges;
    std::optional<Error> obstacle;
    for (const hres::Layer& layer : definition.resource.layers) {
        Hosts under = node_names(layer.nodes);
        std::erase_if(under, [&](const std::string& host) { return !of_job.contains(host); });
        if (under.empty())
            continue;
        const std::uint64_t amount = std::min<std::uint64_t>(
            count * (definition.mode == ChargeMode::per_node ? under.size() : 1), infinite);
        if (layer.disabled)
            obstacle = Error{
                formatted("{}'s layer {} is disabled (HRESDisabled)", name, in_quotes(layer.name))};
        else if (amount > layer.total)
            obstacle = Error{formatted("it needs {} of {}, and the layer {} has {}", amount, name,
                                       in_quotes(layer.name), layer.total)};
        else
            charges.push_back({static_cast<std::uint32_t>(amount), layer.name,
                               under == listed ? std::string(nodes) : joined(under, ",")});
        if (definition.mode == ChargeMode::one_layer && !charges.empty())
            return charges;
    }
    if (obstacle)
        return *obstacle;
    return charges;
}

std::optional<std::string> suitable_node(const std::vector<ResourceRequest>& requests,
                                         const ResourcesFile& file) {
    constexpr std::size_t most_tried = 32; // Each try looks at every layer.
    Hosts candidates;
    for (const ResourceRequest& request : requests)
        for (const hres::Layer& layer : file.definitions[request.definition].resource.layers)
            if (candidates.size() < most_tried && !layer.disabled)
                if (Hosts hosts = node_names(layer.nodes); !hosts.empty())
                    candidates.push_back(std::move(hosts.front()));
    const auto grants_all = [&](const std::string& node) {
        return std::ranges::all_of(requests, [&](const ResourceRequest& request) {
            const auto charges =
                charge_layers(file.definitions[request.definition], request.count, node);
            return charges && !charges->empty();
        });
    };
    if (candidates.empty())
        return std::nullopt;
    const auto found = std::ranges::find_if(candidates, grants_all);
    return found == candidates.end() ? candidates.front() : *found;
}

} // namespace sluarun::cli
