// The C API's setup and teardown.
#include "client/c/boundary.hpp"

using namespace sluarun;
using namespace sluarun::c;

static_assert(SLUARUN_ERROR == slurm_error && SLUARUN_EAGAIN == slurm_eagain);
static_assert(SLUARUN_COMPLETE_ASYNC == static_cast<int>(CompletionMode::async) &&
              SLUARUN_COMPLETE_BLOCK_NODES == static_cast<int>(CompletionMode::block_nodes));

namespace {

Disposition report_start(sluarun_start_cb_t done, void* user, const StartResult& result) {
    auto jobinfo = to_c(result.jobinfo);
    const sluarun_start_ret_t answer =
        call_host(done, static_cast<sluarun_sluid_t>(result.sluid), result.code, jobinfo.get(),
                  result.teardown_needed, result.message.c_str(), user);
    if (answer != SLUARUN_START_KEPT)
        return answer == SLUARUN_START_UNDO ? Disposition::undo : Disposition::done;
    std::ignore = jobinfo.release();
    return Disposition::kept;
}

void hand_out(Ticket ticket, sluarun_ticket_t* place) {
    if (place)
        *place = static_cast<sluarun_ticket_t>(ticket);
}

} // namespace

int sluarun_job_start(sluarun_client_t* client, const sluarun_job_t* job, bool test_only,
                      sluarun_start_cb_t done, void* user, sluarun_ticket_t* ticket) {
    hand_out(Ticket::none, ticket);
    if (test_only)
        return guarded({{"client", client}, {"job", job}}, [] {});
    return guarded({{"client", client}, {"job", job}, {"done", done}}, [&] {
        const auto report = [=, tell = client->tell_user,
                             job_id = job->record.job_id()](const StartResult& result) {
            tell(job_id, result.for_owner);
            return report_start(done, user, result);
        };
        hand_out(client->get.start_job(job->record, report), ticket);
    });
}

int sluarun_job_complete(sluarun_client_t* client, const sluarun_job_t* job,
                         sluarun_complete_cb_t done, void* user, sluarun_complete_mode_t* mode,
                         sluarun_ticket_t* ticket) {
    hand_out(Ticket::none, ticket);
    return guarded({{"client", client}, {"job", job}, {"done", done}, {"mode", mode}}, [&] {
        const Completion completion =
            client->get.complete_job(job->record, [=](const CompleteResult& result) {
                call_host(done, static_cast<sluarun_sluid_t>(result.sluid), result.code,
                          result.drain, result.message.c_str(), user);
            });
        *mode = static_cast<sluarun_complete_mode_t>(completion.mode);
        hand_out(completion.ticket, ticket);
    });
}

int sluarun_cancel(sluarun_client_t* client, sluarun_ticket_t ticket) {
    return guarded({{"client", client}}, [&] { client->get.cancel(Ticket{ticket}); });
}

int sluarun_flush(sluarun_client_t* client) {
    return guarded({{"client", client}}, [&] { client->get.flush(); });
}
