#include "runner/system/http.hpp"

#include "protocol/base/text.hpp"

#include <curl/curl.h>
#include <dlfcn.h>

#include <array>
#include <memory>

namespace sluarun {
namespace {

void* curl_library = nullptr;

#define SLUARUN_CURL(function)                                                                     \
    reinterpret_cast<decltype(&(function))>(::dlsym(curl_library, #function))

struct Transfer {
    bool take(std::string_view bytes) { return (received += bytes.size()) <= max_http_bytes; }

    HttpResponse response;
    std::size_t received = 0;
    bool has_all_headers = false;
};

std::size_t take_body(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
    if (!transfer->take({bytes, count}))
        return 0;
    transfer->response.body.append(bytes, count);
    return count;
}

std::size_t take_header(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
    std::string_view line(bytes, count);
    HttpHeaders& headers = transfer->response.headers;
    if (!transfer->take(line))
        return 0;
    if (line.starts_with("HTTP/")) { // What came before was a proxy's, or an interim response.
        headers.clear();
        transfer->has_all_headers = false;
    } else if (line.contains(':')) {
        std::string& value = headers[lowered(take_until(line, ':'))];
        value.append(value.empty() ? "" : ", ").append(trimmed(line));
    } else if (trimmed(line).empty()) {
        transfer->has_all_headers = true;
    }
    return count;
}

auto header_list(const HttpRequest& request) {
    const auto append = SLUARUN_CURL(curl_slist_append);
    curl_slist* list =
        append(nullptr, "Expect:"); // Not every server answers that, which costs a second.
    for (const auto& [name, value] : request.headers)
        list =
            append(list, (value.empty() ? name + ';' : formatted("{}: {}", name, value)).c_str());
    return std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>(
        list, SLUARUN_CURL(curl_slist_free_all));
}

void describe_request(CURL* handle, const HttpRequest& request) {
    const auto set = SLUARUN_CURL(curl_easy_setopt);
    const long milliseconds = std::chrono::ceil<std::chrono::milliseconds>(request.timeout).count();
    set(handle, CURLOPT_URL, request.url.c_str());
    set(handle, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    set(handle, CURLOPT_NOBODY, long{request.method == "HEAD"});
    set(handle, CURLOPT_TIMEOUT_MS, std::max(milliseconds, 1L));
    set(handle, CURLOPT_QUICK_EXIT, 1L); // Or a timeout would wait for a name server that hangs.
    if (request.body) {
        set(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body->size()));
        set(handle, CURLOPT_POSTFIELDS, request.body->data());
    }
    if (request.ca_file) {
        set(handle, CURLOPT_CAINFO, request.ca_file->c_str());
        set(handle, CURLOPT_CAPATH, nullptr);
    }
}

std::string cause_of(CURLcode code, const Transfer& transfer, const HttpRequest& request,
                     const char* details) {
    if (transfer.received > max_http_bytes)
        return formatted("the response is larger than the limit of {} MiB",
                         max_http_bytes / mebibyte);
    if (code == CURLE_OPERATION_TIMEDOUT)
        return formatted("timed out after {:.3g} s", to_seconds(request.timeout));
    if (code == CURLE_OK || code == CURLE_GOT_NOTHING || code == CURLE_PARTIAL_FILE)
        return "the server closed the connection before the end of its response";
    return printable(*details != 0 ? details : SLUARUN_CURL(curl_easy_strerror)(code));
}

} // namespace

bool is_curl_loaded() {
    return curl_library != nullptr;
}

Result<> load_curl() {
    if (curl_library)
        return {};
    curl_library = ::dlopen("libcurl.so.4", RTLD_NOW);
    if (!curl_library)
        return Error{formatted("cannot load libcurl: {}", ::dlerror())};
    SLUARUN_CURL(curl_global_init)(CURL_GLOBAL_DEFAULT); // If this fails, so does the next step.
    return {};
}

std::string shown_url(std::string url) {
    const std::size_t host = url.find("//") + 2;
    const std::size_t at = url.rfind('@', url.find_first_of("/?#", host));
    return at == std::string::npos || at < host ? url : url.erase(host, at + 1 - host);
}

Result<HttpResponse> send_request(const HttpRequest& request) {
    if (const auto loaded = load_curl(); !loaded)
        return loaded.error();
    static CURL* const handle = SLUARUN_CURL(curl_easy_init)();
    if (!handle)
        return Error{"libcurl did not start"};

    Transfer transfer;
    std::array<char, CURL_ERROR_SIZE> details{};
    const auto headers = header_list(request);
    const auto set = SLUARUN_CURL(curl_easy_setopt);
    describe_request(handle, request);
    set(handle, CURLOPT_HTTPHEADER, headers.get());
    set(handle, CURLOPT_ERRORBUFFER, details.data());
    set(handle, CURLOPT_WRITEFUNCTION, take_body);
    set(handle, CURLOPT_WRITEDATA, &transfer);
    set(handle, CURLOPT_HEADERFUNCTION, take_header);
    set(handle, CURLOPT_HEADERDATA, &transfer);
    const CURLcode code = SLUARUN_CURL(curl_easy_perform)(handle);
    SLUARUN_CURL(curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
    SLUARUN_CURL(curl_easy_reset)(handle);

    // libcurl takes headers that are cut off for a whole response without a body.
    if (code != CURLE_OK || !transfer.has_all_headers)
        return Error{formatted("{} {}: {}", request.method, printable(shown_url(request.url)),
                               cause_of(code, transfer, request, details.data()))};
    return std::move(transfer.response);
}

} // namespace sluarun
