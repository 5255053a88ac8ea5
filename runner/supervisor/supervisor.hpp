// Joins the parts of a supervisor, routes each request to one of them, and starts and stops them.
#pragma once

#include "runner/supervisor/children/child_pool.hpp"
#include "runner/supervisor/hosts/hosts.hpp"
#include "runner/supervisor/hosts/listening_socket.hpp"
#include "runner/supervisor/settings_reloader.hpp"
#include "runner/supervisor/startup_resources.hpp"
#include "runner/supervisor/switch/history/history.hpp"
#include "runner/supervisor/switch/journal/carry_over.hpp"
#include "runner/supervisor/switch/journal/ownership.hpp"
#include "runner/supervisor/switch/reconcile/reconciler.hpp"
#include "runner/supervisor/switch/replay/failure_archive.hpp"

namespace sluarun {

class Supervisor {
public:
    /// `host` is the socket of a private supervisor's host.
    Supervisor(const Startup& startup, StartupResources resources, Descriptor host);

    /// Until SIGTERM or SIGINT, or until a private supervisor's host has gone.
    void serve();

private:
    void begin();
    void open_when_unlocked();
    void open(Descriptor calls_lock);
    std::string_view obstacle() const;
    void stop();

    void route(Session& session, Request request);
    void greet(Session& session, request::Hello hello);
    void welcome(Session& session, request::Hello hello);
    void submit(Session& session, Call call, const RequesterPointer& requester);

    void left(Session& session);
    ScriptSource& source_of(const std::string& path, ScriptKind kind);

    // In supervisor_admin.cpp.
    void report(Session& session, const request::GetStatus& request,
                const RequesterPointer& requester);
    void send_status(const request::GetStatus& request, Requester& requester);
    Status status();
    void set_pause(request::SetPause request, const RequesterPointer& requester);
    void reload(const RequesterPointer& requester);
    void find_closed_runs(request::GetHistory request, const RequesterPointer& requester);

    Settings settings_;
    const Clock::time_point started_ = Clock::now();
    Loop loop_;
    Log log_;
    std::shared_ptr<const StateFolder> state_folder_;
    std::optional<Ownership> ownership_; // Of a folder that is shared.
    Journal journal_;
    FailureArchive failures_{loop_, settings_.state_dir};
    History history_{loop_, settings_, log_};
    ChildPool children_;
    Dispatcher dispatcher_;
    SiteScript script_;
    std::map<std::pair<std::string, ScriptKind>, ScriptSource> other_scripts_;
    RunTable runs_;
    RunRequests requests_;
    Hosts hosts_;
    Reconciler reconciler_;
    CarryOver carry_over_;
    SettingsReloader reloader_;
    std::optional<ListeningSocket> listener_;

    std::uint64_t host_ = 0;
    std::vector<StoredRun> unrecovered_;
    bool begun_ = false;
    bool script_known_ = false;
    bool is_open_ = false; // For calls.
    bool stopping_ = false;
    Timer timer_;
    Worker locker_{loop_};
};

} // namespace sluarun
