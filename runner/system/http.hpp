// HTTP requests through libcurl. It is loaded on first use, since it and the libraries behind it
// take longer to load than a whole call takes, and make every fork slower.
#pragma once

#include "protocol/base/duration.hpp"
#include "protocol/base/limits.hpp"
#include "protocol/base/result.hpp"

#include <map>
#include <optional>

namespace sluarun {

inline constexpr std::size_t max_http_bytes = 16 * mebibyte; // Of a response, with its headers.

using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
    std::string method;
    std::string url;
    HttpHeaders headers;
    std::optional<std::string> body;
    std::optional<std::string> ca_file; // In place of the system's authorities.
    Duration timeout{};
};

struct HttpResponse {
    long status = 0;
    HttpHeaders headers; // Names are in lower case. The values of one name are joined by commas.
    std::string body;
};

/// Follows no redirect. The requests of one process share their connections.
Result<HttpResponse> send_request(const HttpRequest& request);

/// Without a password in it.
std::string shown_url(std::string url);

bool is_curl_loaded();
Result<> load_curl();

} // namespace sluarun
