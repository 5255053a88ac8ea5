// The C API's options and hooks, and opening and closing.
#include "client/c/boundary.hpp"
#include "protocol/settings/settings_file.hpp"

using namespace sluarun;
using namespace sluarun::c;

static_assert(SLUARUN_LOG_DEBUG4 == static_cast<int>(LogLevel::last));

struct sluarun_options {
    ClientOptions client;
    decltype(sluarun_client::tell_user) tell_user = [](std::uint32_t, const std::string&) {};
};

struct sluarun_job_list {
    std::vector<ListedJob> jobs;
    bool whole = true;
};

sluarun_options_t* sluarun_options_new() {
    return guarded_new({}, [] { return new sluarun_options; });
}

void sluarun_options_free(sluarun_options_t* options) {
    delete options;
}

int sluarun_options_set(sluarun_options_t* options, const char* name, const char* value) {
    return guarded({{"options", options}, {"name", name}, {"value", value}},
                   [&] { return apply_setting(options->client.settings, name, value); });
}

int sluarun_options_load(sluarun_options_t* options, const char* path) {
    return guarded({{"options", options}, {"path", path}}, [&] {
        Settings settings = options->client.settings;
        Result<> loaded = load_settings_file(settings, path);
        if (loaded)
            options->client.settings = std::move(settings);
        return loaded;
    });
}

int sluarun_options_set_program_folder(sluarun_options_t* options, const char* folder) {
    return guarded({{"options", options}, {"folder", folder}},
                   [&] { options->client.program_folder = std::filesystem::absolute(folder); });
}

int sluarun_options_set_cluster(sluarun_options_t* options, const char* name) {
    return guarded({{"options", options}, {"name", name}},
                   [&] { options->client.context.cluster = name; });
}

int sluarun_options_on_log(sluarun_options_t* options, sluarun_log_cb_t hook, void* user) {
    return guarded({{"options", options}, {"hook", hook}}, [&] {
        options->client.hooks.log = [=](LogLevel level, std::string_view line) {
            call_host(hook, static_cast<sluarun_log_level_t>(level), std::string(line).c_str(),
                      user);
        };
    });
}

int sluarun_options_on_list_jobs(sluarun_options_t* options, sluarun_list_jobs_cb_t hook,
                                 void* user) {
    return guarded({{"options", options}, {"hook", hook}}, [&] {
        options->client.hooks.list_jobs = [=] {
            sluarun_job_list list;
            const bool fetched = call_host(hook, &list, user) == SLUARUN_SUCCESS && list.whole;
            return fetched ? std::optional(std::move(list.jobs)) : std::nullopt;
        };
    });
}

int sluarun_job_list_add(sluarun_job_list_t* list, uint32_t job_id, uint32_t job_state,
                         uint32_t restart_cnt, sluarun_sluid_t sluid) {
    const int code = guarded({{"list", list}}, [&]() -> Result<> {
        list->jobs.push_back({job_id, job_state, restart_cnt, Sluid{sluid}});
        return check_list_size(list->jobs.size());
    });
    // A job left out would look gone, even if the host overlooks the failure.
    if (list && code != SLUARUN_SUCCESS)
        list->whole = false;
    return code;
}

int sluarun_options_on_bad_nodes(sluarun_options_t* options, sluarun_bad_nodes_cb_t hook,
                                 void* user) {
    return guarded({{"options", options}, {"hook", hook}}, [&] {
        options->client.hooks.bad_nodes = [=](const std::vector<BadNode>& nodes) {
            std::vector<sluarun_bad_node_t> table;
            table.reserve(nodes.size());
            for (const BadNode& node : nodes)
                table.push_back({node.name.c_str(), node.reason.c_str()});
            call_host(hook, table.data(), table.size(), user);
        };
    });
}

int sluarun_options_on_release_nodes(sluarun_options_t* options, sluarun_release_nodes_cb_t hook,
                                     void* user) {
    return guarded({{"options", options}, {"hook", hook}}, [&] {
        options->client.hooks.release_nodes = [=](std::uint32_t job_id) {
            call_host(hook, job_id, user);
        };
    });
}

int sluarun_options_on_user_message(sluarun_options_t* options, sluarun_user_message_cb_t hook,
                                    void* user) {
    return guarded({{"options", options}, {"hook", hook}}, [&] {
        options->tell_user = [=](std::uint32_t job_id, const std::string& text) {
            if (!text.empty())
                call_host(hook, job_id, text.c_str(), user);
        };
        options->client.hooks.call_waits = [tell = options->tell_user](std::uint32_t job_id,
                                                                       const CallWait& wait) {
            tell(job_id, wait.for_owner);
        };
    });
}

sluarun_client_t* sluarun_open(const sluarun_options_t* options) {
    sluarun_client* client = nullptr;
    guarded({{"options", options}}, [&]() -> Result<> {
        const Settings& settings = options->client.settings;
        if (settings.script.empty() && settings.socket.empty())
            return Error{"neither script nor socket is set"};
        auto opened = Client::open(options->client);
        if (!opened)
            return opened.error();
        client = new sluarun_client{std::move(*opened), options->tell_user};
        return {};
    });
    return client;
}

int sluarun_wait_until_connected(sluarun_client_t* client) {
    return guarded({{"client", client}}, [&] { return client->get.wait_until_connected(); });
}

int sluarun_close(sluarun_client_t* client) {
    if (is_callback_thread)
        return fail("a callback cannot close a client");
    return guarded({{"client", client}}, [&] { delete client; });
}
