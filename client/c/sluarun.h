/* libsluarun: runs a site's switch.lua outside the host's process. See sluarun.h(3).
 *
 * A function that fails returns -1 or NULL, and sluarun_last_error() says why. */
#ifndef SLUARUN_H
#define SLUARUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct sluarun_options sluarun_options_t;
typedef struct sluarun_client sluarun_client_t;
typedef struct sluarun_job sluarun_job_t;
typedef struct sluarun_jobinfo sluarun_jobinfo_t;
typedef struct sluarun_job_list sluarun_job_list_t;
typedef struct sluarun_step sluarun_step_t;

typedef uint64_t sluarun_sluid_t;  /* Names one run of a job; 0 is none. */
typedef uint64_t sluarun_ticket_t; /* Names a request whose callback is due; 0 is none. */

enum { SLUARUN_SUCCESS = 0, SLUARUN_ERROR = -1, SLUARUN_EAGAIN = 11 };

/* The cause of this thread's latest failure, on one line. */
const char* sluarun_last_error(void);

/* Options. sluarun_open copies them. */

typedef enum {
    SLUARUN_LOG_ERROR,
    SLUARUN_LOG_INFO,
    SLUARUN_LOG_VERBOSE,
    SLUARUN_LOG_DEBUG,
    SLUARUN_LOG_DEBUG2,
    SLUARUN_LOG_DEBUG3,
    SLUARUN_LOG_DEBUG4
} sluarun_log_level_t;

typedef struct {
    const char* name;
    const char* reason;
} sluarun_bad_node_t;

typedef void (*sluarun_log_cb_t)(sluarun_log_level_t level, const char* line, void* user);
/* Adds every job that the controller knows and returns 0, or returns -1 if it cannot. */
typedef int (*sluarun_list_jobs_cb_t)(sluarun_job_list_t* list, void* user);
typedef void (*sluarun_bad_nodes_cb_t)(const sluarun_bad_node_t* nodes, size_t count, void* user);
typedef void (*sluarun_release_nodes_cb_t)(uint32_t job_id, void* user);
/* What the job's owner should be told: why its setup waits or has failed. */
typedef void (*sluarun_user_message_cb_t)(uint32_t job_id, const char* text, void* user);

sluarun_options_t* sluarun_options_new(void);
void sluarun_options_free(sluarun_options_t* options);
int sluarun_options_set(sluarun_options_t* options, const char* name, const char* value);
int sluarun_options_load(sluarun_options_t* options, const char* path);
int sluarun_options_set_program_folder(sluarun_options_t* options, const char* folder);
int sluarun_options_set_cluster(sluarun_options_t* options, const char* name);
int sluarun_options_on_log(sluarun_options_t* options, sluarun_log_cb_t hook, void* user);
int sluarun_options_on_list_jobs(sluarun_options_t* options, sluarun_list_jobs_cb_t hook,
                                 void* user);
int sluarun_options_on_bad_nodes(sluarun_options_t* options, sluarun_bad_nodes_cb_t hook,
                                 void* user);
int sluarun_options_on_release_nodes(sluarun_options_t* options, sluarun_release_nodes_cb_t hook,
                                     void* user);
int sluarun_options_on_user_message(sluarun_options_t* options, sluarun_user_message_cb_t hook,
                                    void* user);

int sluarun_job_list_add(sluarun_job_list_t* list, uint32_t job_id, uint32_t job_state,
                         uint32_t restart_cnt, sluarun_sluid_t sluid);

/* The client. Any thread may use it, and so may its callbacks, except to close it. */

sluarun_client_t* sluarun_open(const sluarun_options_t* options);
int sluarun_wait_until_connected(sluarun_client_t* client);
/* Answers what is outstanding. No callback or hook runs after it returns. */
int sluarun_close(sluarun_client_t* client);

/* A job, by the names of its fields in Lua. A NULL text or list unsets the field. */

sluarun_job_t* sluarun_job_new(void);
void sluarun_job_free(sluarun_job_t* job);
int sluarun_job_set_text(sluarun_job_t* job, const char* field, const char* value);
int sluarun_job_set_integer(sluarun_job_t* job, const char* field, int64_t value);
int sluarun_job_set_number(sluarun_job_t* job, const char* field, double value);
int sluarun_job_set_list(sluarun_job_t* job, const char* field, const char* const* values,
                         size_t count);
int sluarun_job_set_sluid(sluarun_job_t* job, sluarun_sluid_t sluid);

/* Setup and teardown. These never block, and never call back from inside. If they give a ticket,
 * exactly one callback follows, on a thread of the client's. */

typedef enum {
    SLUARUN_START_KEPT, /* The host now owns the jobinfo. */
    SLUARUN_START_DONE, /* The library frees it. */
    SLUARUN_START_UNDO  /* The library frees it, and tears the setup down. */
} sluarun_start_ret_t;

typedef enum {
    SLUARUN_COMPLETE_SYNC,       /* Finished; there is no callback. */
    SLUARUN_COMPLETE_ASYNC,      /* The nodes may go to other jobs before the callback. */
    SLUARUN_COMPLETE_BLOCK_NODES /* Hold the nodes until the callback. */
} sluarun_complete_mode_t;

typedef sluarun_start_ret_t (*sluarun_start_cb_t)(sluarun_sluid_t sluid, int rc,
                                                  sluarun_jobinfo_t* jobinfo, bool teardown_needed,
                                                  const char* cause, void* user);
typedef void (*sluarun_complete_cb_t)(sluarun_sluid_t sluid, int rc, bool drain, const char* cause,
                                      void* user);

int sluarun_job_start(sluarun_client_t* client, const sluarun_job_t* job, bool test_only,
                      sluarun_start_cb_t done, void* user, sluarun_ticket_t* ticket);
int sluarun_job_complete(sluarun_client_t* client, const sluarun_job_t* job,
                         sluarun_complete_cb_t done, void* user, sluarun_complete_mode_t* mode,
                         sluarun_ticket_t* ticket);
int sluarun_cancel(sluarun_client_t* client, sluarun_ticket_t ticket);
int sluarun_flush(sluarun_client_t* client);

/* The functions of one step, which share a Lua state. These block, and return 0 or the negative
 * code that fails the step. Free a step before closing its client. */

typedef struct {
    const char* name;
    const char* value; /* NULL to unset the variable. */
} sluarun_variable_t;

sluarun_step_t* sluarun_step_new(sluarun_client_t* client, uint32_t job_id, sluarun_sluid_t sluid,
                                 const char* partition, const sluarun_jobinfo_t* jobinfo);
void sluarun_step_free(sluarun_step_t* step);
int sluarun_step_preinit(sluarun_step_t* step);
/* The table is the step's, and is to be applied even if the code is negative. */
int sluarun_step_init(sluarun_step_t* step, const sluarun_variable_t** environment, size_t* count);
int sluarun_step_postfini(sluarun_step_t* step);
/* Whether batch and interactive steps get sluarun_step_init too. */
int sluarun_setup_special_steps(sluarun_client_t* client, bool* wanted);

/* A jobinfo. NULL stands for Lua's nil. Release a frame or JSON text with free(3). */

void sluarun_jobinfo_free(sluarun_jobinfo_t* jobinfo);
int sluarun_jobinfo_pack(const sluarun_jobinfo_t* jobinfo, void** frame, size_t* size);
int sluarun_jobinfo_unpack(const void* frame, size_t size, sluarun_jobinfo_t** jobinfo);
char* sluarun_jobinfo_to_json(const sluarun_jobinfo_t* jobinfo);

/* A sluid as scripts and logs show it. */

enum { SLUARUN_SLUID_TEXT_SIZE = 15 };

int sluarun_sluid_to_text(sluarun_sluid_t sluid, char text[SLUARUN_SLUID_TEXT_SIZE]);
int sluarun_sluid_from_text(const char* text, sluarun_sluid_t* sluid);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
