/* Sets one job up through an installed libsluarun, and prints its jobinfo. usage: host SCRIPT */
#include <sluarun.h>

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

static sluarun_start_ret_t print_jobinfo(sluarun_sluid_t sluid, int code,
                                         sluarun_jobinfo_t* jobinfo, bool teardown_needed,
                                         const char* cause, void* answered) {
    (void)sluid, (void)teardown_needed;
    char* json = sluarun_jobinfo_to_json(jobinfo);
    puts(code == SLUARUN_SUCCESS ? json : cause);
    free(json);
    sem_post(answered);
    return SLUARUN_START_DONE;
}

static void check(bool failed) {
    if (failed) {
        fprintf(stderr, "%s\n", sluarun_last_error());
        exit(1);
    }
}

int main(int count, char** arguments) {
    sluarun_options_t* options = sluarun_options_new();
    check(sluarun_options_set(options, "script", arguments[count - 1]));
    sluarun_client_t* client = sluarun_open(options);
    check(!client || sluarun_wait_until_connected(client));

    sluarun_job_t* job = sluarun_job_new();
    sluarun_ticket_t ticket = 0;
    check(sluarun_job_set_integer(job, "job_id", 7) || sluarun_job_set_text(job, "network", "vni"));
    sem_t answered;
    sem_init(&answered, 0, 0);
    check(sluarun_job_start(client, job, false, print_jobinfo, &answered, &ticket));
    sem_wait(&answered);
    check(sluarun_close(client));
    sluarun_job_free(job);
    sluarun_options_free(options);
    return 0;
}
