// sluarun.http.
#include "runner/system/http.hpp"
#include "protocol/base/text.hpp"
#include "runner/lua/machine.hpp"
#include "runner/lua/options.hpp"
#include "runner/lua/tools.hpp"

namespace sluarun::lua {
namespace {

/// As HTTP wants a method, or a header's name.
bool is_token(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("!#$%&'*+-.^_`|~").contains(static_cast<char>(letter));
    });
}

// No fault repeats a header's value, which may be a secret.
Result<HttpRequest> read_request(lua_State* state) {
    OptionReader options(state, 1, "http",
                         {"url", "method", "headers", "body", "ca_file", "timeout"});
    HttpRequest request{.url = options.text("url").value_or(""),
                        .body = options.bytes("body"),
                        .ca_file = options.text("ca_file"),
                        .timeout = options.timeout()};
    if (!request.url.starts_with("http://") && !request.url.starts_with("https://"))
        options.refuse("url must begin with http:// or https://");
    request.method = options.text("method").value_or(request.body ? "POST" : "GET");
    if (!is_token(request.method))
        options.refuse("method must be a word such as GET");
    for (const auto& [name, value] : options.texts("headers"))
        if (!is_token(name))
            options.refuse("a key of headers is not a name such as Accept");
        else if (value && value->find_first_of("\r\n") != std::string::npos)
            options.refuse(formatted("headers[{}] has a line end", in_quotes(name)));
        else if (value)
            request.headers[name] = *value;
    return options.finish(std::move(request));
}

} // namespace

Result<Value> http(lua_State* state) {
    const auto request = read_request(state);
    if (!request)
        return request.error();
    if (!is_curl_loaded() && load_curl())
        Machine::of(state).process()->has_loaded_curl();
    auto response = send_request(*request);
    if (!response)
        return Error{response.error().message, /*retryable=*/true};
    Dictionary result{{"status", response->status},
                      {"headers", Dictionary(response->headers.begin(), response->headers.end())}};
    result.emplace_back("body", std::move(response->body));
    return result;
}

Result<Value> check_http(lua_State* state) {
    const auto request = read_request(state);
    if (!request)
        return request.error();
    return Dictionary{{"method", request->method},
                      {"url", shown_url(request->url)},
                      {"body", request->body.value_or("")}};
}

} // namespace sluarun::lua
