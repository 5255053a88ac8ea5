// What a job asks of a resource, and the layers that an idle cluster would charge it to.
#pragma once

#include "runner/cli/hres/resources_file.hpp"

namespace sluarun::cli {

struct ResourceRequest {
    std::size_t definition = 0; // Its place in the file.
    std::uint32_t count = 1;
    std::optional<hres::Pairs> arguments;
};

/// Each text is NAME:COUNT[key=value,key=value].
Result<std::vector<ResourceRequest>> parse_requests(const std::vector<std::string>& texts,
                                                    const ResourcesFile& file);

/// Those of a job's licenses that are resources of the file.
Result<std::vector<ResourceRequest>> parse_licenses(std::string_view licenses,
                                                    const ResourcesFile& file);

/// Empty if no layer has any of the nodes. The error says why the job would stay pending.
Result<std::vector<hres::Charge>> charge_layers(const ResourceDefinition& definition,
                                                std::uint32_t count, std::string_view nodes);

/// A node for a made-up job: the first of a layer's on which all can be granted, if there is one.
std::optional<std::string> suitable_node(const std::vector<ResourceRequest>& requests,
                                         const ResourcesFile& file);

} // namespace sluarun::cli
