// tests/examples has TLS.
#include "protocol/base/text.hpp"
#include "protocol/posix/io.hpp"
#include "tests/runner/supervisor/tool_test.hpp"
#include "tests/support/http_server.hpp"

namespace sluarun::test {
namespace {

class Http : public ToolTest {
protected:
    std::string answer_from(HttpServer::Handler handler, const std::string& options_in_lua = "") {
        const HttpServer server(std::move(handler));
        return values_of(
            formatted("sluarun.http{{url = '{}/a?b', {}}}", server.url(), options_in_lua));
    }

    std::string answer_to_bytes(const std::string& bytes) {
        return answer_from(
            [&](int connection, const auto&) { HttpServer::send(connection, bytes); });
    }
};

TEST_F(Http, ARequestIsSentAsGivenAndItsResponseComesBackWhole) {
    using namespace ::testing;
    const auto echo = [](int connection, const std::string& request) {
        HttpServer::answer(connection, request, "X-Two: a\r\nx-two: b\r\n");
    };
    EXPECT_THAT(answer_from(echo), AllOf(HasSubstr("GET /a?b HTTP"), HasSubstr(R"("x-two":"a, b")"),
                                         HasSubstr(R"("status":200)")));
    EXPECT_THAT(answer_from(echo, "body = 'text', headers = {Token = 7, Empty = '', None = false}"),
                AllOf(HasSubstr("POST /a?b"), HasSubstr(R"(Empty:\r\nToken: 7\r\n)"),
                      HasSubstr(R"(\r\n\r\ntext")"), Not(HasSubstr("None"))));
    EXPECT_THAT(answer_from(echo, "method = 'DELETE'"), HasSubstr("DELETE /a?b"));
    EXPECT_THAT(answer_from(echo, "method = 'HEAD'"), HasSubstr(R"("body":"")"));
    EXPECT_THAT(answer_to_bytes("HTTP/1.1 302 -\r\nLocation: /\r\nContent-Length: 0\r\n\r\n"),
                HasSubstr(R"("status":302)"));
}

TEST_F(Http, AServerThatClosesEarlyGivesAReason) {
    for (const char* sent : {"", "HTTP/1.1 200 OK\r\nServer: x\r\n",
                             "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"})
        EXPECT_THAT(answer_to_bytes(sent),
                    ::testing::ContainsRegex(
                        R"(^\["nil","GET http.*: the server closed the connection before)"));
}

TEST_F(Http, AServerThatHangsGivesAReasonWithinTheCallsTime) {
    const auto hang = [](int connection, const auto&) { std::ignore = read_all(connection); };
    EXPECT_THAT(answer_from(hang, "timeout = 0.2"),
                ::testing::HasSubstr(": timed out after 0.2 s"));
    options.settings.timeout = std::chrono::seconds(10);
    EXPECT_THAT(answer_from(hang), ::testing::ContainsRegex(R"(^\["nil",.*: timed out after )"));
}

TEST_F(Http, ABodyWithoutEndIsCutOffAtTheLimit) {
    const auto flood = [](int connection, const auto&) {
        for (std::string bytes = "HTTP/1.1 200 OK\r\n\r\n"; HttpServer::send(connection, bytes);)
            bytes.assign(mebibyte, 'x');
    };
    EXPECT_THAT(answer_from(flood), ::testing::HasSubstr("larger than the limit of 16 MiB"));
}

TEST_F(Http, NoReasonShowsASecret) {
    using namespace ::testing;
    const std::string closed = HttpServer([](int, const auto&) {}).url().substr(7);
    EXPECT_THAT(values_of("sluarun.http{url = 'http://me:secret@" + closed + "'}"),
                AllOf(HasSubstr("GET http://127.0.0.1:"), Not(HasSubstr("secret"))));
    EXPECT_THAT(
        values_of("sluarun.http{url = 'http://" + closed + "', headers = {Token = 'secret\\n'}}"),
        AllOf(HasSubstr("headers['Token'] has a line end"), Not(HasSubstr("secret"))));
}

TEST_F(Http, BadArgumentsAreNamed) {
    expect_errors(
        {{"sluarun.http('http://127.0.0.1')", "#1 to 'http' (table expected, got string)"},
         {"sluarun.http{}", "url must begin with http:// or https://"},
         {"sluarun.http{url = 'file:///dev/null'}", "url must begin"},
         {"sluarun.http{url = 'http://127.0.0.1', method = 'GET /'}", "method must be"},
         {"sluarun.http{url = 'http://127.0.0.1', body = {}}",
          "body must be a string, not a table"},
         {"sluarun.http{url = 'http://127.0.0.1', headers = {'A: b'}}", "headers must have names"},
         {"sluarun.http{url = 'http://127.0.0.1', cafile = ''}", "unknown key 'cafile'"}});
}

TEST_F(Http, AScriptThatMakesNoRequestHasNoLibcurl) {
    const std::string has_curl = "io.open('/proc/self/maps'):read('a'):find('libcurl') ~= nil";
    const HttpServer server(
        [](int connection, const auto&) { HttpServer::answer(connection, ""); });
    EXPECT_EQ(values_of(formatted("{0}, sluarun.http{{url = '{1}'}}.status, {0}", has_curl,
                                  server.url())),
              "[false,200,true]");
}

} // namespace
} // namespace sluarun::test
