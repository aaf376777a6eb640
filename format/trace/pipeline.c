#include "format/trace/pipeline.h"

#include "format/base/files.h"
#include "format/trace/compressor.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 16,
    SPARE_JOBS = 4,
    MOST_JOBS = 2 * MOST_THREADS + SPARE_JOBS,
};

struct block_job {
    struct cltape_block block;
    struct cltape_buffer raw, payload;
    int failure;
    bool is_packed;
};

struct cltape_pipeline {
    FILE *file;
    struct cltape_packing packing;
    atomic_bool has_stopped;
    _Atomic uint64_t size;
    struct cltape_written written; /* belongs to whoever is writing */
    uint64_t synced_size;

    pthread_mutex_t lock;
    pthread_cond_t has_work, has_room;
    struct block_job jobs[MOST_JOBS];
    size_t job_count;
    uint64_t submitted, taken, retired; /* job n is in place n % job_count */
    bool is_writing, is_closing;
    pthread_t threads[MOST_THREADS];
    size_t thread_count, most_threads, idle_threads;
};

static void put(struct cltape_pipeline *pipeline, const void *bytes, size_t size)
{
    struct cltape_written *written = &pipeline->written;
    size_t done = written->failure ? 0 : fwrite(bytes, 1, size, pipeline->file);
    pipeline->size = written->size += done;
    if (done != size && !written->failure)
        written->failure = errno ? errno : EIO;
    pipeline->has_stopped = written->failure;
}

struct cltape_pipeline *cltape_pipeline_create(FILE *file, const struct cltape_packing *packing)
{
    struct cltape_pipeline *pipeline = malloc(sizeof *pipeline);
    if (!pipeline) {
        fclose(file);
        return NULL;
    }
    /* One core in eight is left to the threads that bring the data. */
    size_t threads = cltape_min(packing->cores - packing->cores / 8, MOST_THREADS);
    *pipeline = (struct cltape_pipeline){
        .file = file,
        .packing = *packing,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_room = PTHREAD_COND_INITIALIZER,
        .job_count = 2 * threads + SPARE_JOBS,
        .most_threads = threads,
    };
    setvbuf(file, NULL, _IONBF, 0);
    uint8_t header[CLTAPE_FILE_HEADER_SIZE];
    cltape_file_header_put(header, CLTAPE_FORMAT_VERSION);
    put(pipeline, header, sizeof header);
    return pipeline;
}

static void write_block(struct cltape_pipeline *pipeline, const struct block_job *job)
{
    struct cltape_written *written = &pipeline->written;
    uint8_t header[CLTAPE_LONGEST_BLOCK_HEADER];
    size_t header_size = cltape_block_header_put(header, &job->block);
    uint64_t limit = pipeline->packing.size_limit;
    written->failure = job->failure;
    written->reached_limit = limit && written->size + header_size + job->payload.size > limit;
    pipeline->has_stopped = written->failure || written->reached_limit;
    if (pipeline->has_stopped)
        return;
    put(pipeline, header, header_size);
    put(pipeline, job->payload.data, job->payload.size);
    if (!written->failure && job->block.type != CLTAPE_BLOCK_CHUNKS)
        written->totals = job->block.synopsis.totals;
}

/* The functions from here to `work` are called with the lock held. They release it while they
 * compress or write. */

static void write_what_is_due(struct cltape_pipeline *pipeline)
{
    while (!pipeline->is_writing) {
        struct block_job *job = &pipeline->jobs[pipeline->retired % pipeline->job_count];
        if (!job->is_packed)
            return;
        pipeline->is_writing = true;
        pthread_mutex_unlock(&pipeline->lock);
        if (!pipeline->has_stopped)
            write_block(pipeline, job);
        pthread_mutex_lock(&pipeline->lock);
        pipeline->is_writing = job->is_packed = false;
        pipeline->retired++;
        pthread_cond_broadcast(&pipeline->has_room);
    }
}

/* A longer queue gets a faster level, so that the submitting thread rarely has to wait. */
static enum cltape_effort effort_due(const struct cltape_pipeline *pipeline)
{
    uint64_t waiting = pipeline->submitted - pipeline->taken;
    if (pipeline->packing.is_thorough)
        return CLTAPE_EFFORT_SMALLEST;
    return waiting == 0               ? CLTAPE_EFFORT_NORMAL
           : waiting < SPARE_JOBS / 2 ? CLTAPE_EFFORT_FAST
                                      : CLTAPE_EFFORT_FASTEST;
}

static void do_job(struct cltape_pipeline *pipeline, struct cltape_compressor *compressor)
{
    struct block_job *job = &pipeline->jobs[pipeline->taken++ % pipeline->job_count];
    enum cltape_effort effort = effort_due(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
    if (job->raw.size > CLTAPE_LARGEST_BLOCK)
        job->failure = EMSGSIZE;
    else if (job->raw.failed ||
             (!pipeline->has_stopped &&
              !cltape_compressor_run(compressor, effort, &job->raw, &job->block, &job->payload)))
        job->failure = ENOMEM;
    pthread_mutex_lock(&pipeline->lock);
    job->is_packed = true;
    write_what_is_due(pipeline);
}

static void *work(void *argument)
{
    struct cltape_pipeline *pipeline = argument;
    struct cltape_compressor compressor = {0};
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->taken < pipeline->submitted || !pipeline->is_closing) {
        if (pipeline->taken < pipeline->submitted) {
            do_job(pipeline, &compressor);
            continue;
        }
        pipeline->idle_threads++;
        pthread_cond_wait(&pipeline->has_work, &pipeline->lock);
        pipeline->idle_threads--;
    }
    pthread_mutex_unlock(&pipeline->lock);
    cltape_compressor_release(&compressor);
    return NULL;
}

/* Threads start as they are needed. If the system refuses the first, the caller does the job. */
static void find_worker(struct cltape_pipeline *pipeline)
{
    size_t count = pipeline->thread_count;
    if (pipeline->submitted - pipeline->taken > pipeline->idle_threads &&
        count < pipeline->most_threads)
        pipeline->thread_count += !pthread_create(&pipeline->threads[count], NULL, work, pipeline);
    pthread_cond_signal(&pipeline->has_work);
    if (!pipeline->thread_count) {
        struct cltape_compressor compressor = {0};
        do_job(pipeline, &compressor);
        cltape_compressor_release(&compressor);
    }
}

void cltape_pipeline_submit(struct cltape_pipeline *pipeline, const struct cltape_block *block,
                            struct cltape_buffer *raw)
{
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->submitted - pipeline->retired == pipeline->job_count)
        pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
    struct block_job *job = &pipeline->jobs[pipeline->submitted++ % pipeline->job_count];
    struct cltape_buffer used = job->raw;
    job->block = *block;
    job->raw = *raw;
    *raw = used;
    raw->size = 0;
    find_worker(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
}

uint64_t cltape_pipeline_size(const struct cltape_pipeline *pipeline)
{
    return pipeline->size;
}

void cltape_pipeline_settle(struct cltape_pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->retired < pipeline->submitted)
        pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
}

void cltape_pipeline_sync(struct cltape_pipeline *pipeline)
{
    cltape_pipeline_settle(pipeline);
    struct cltape_written *written = &pipeline->written;
    if (written->failure || written->size == pipeline->synced_size)
        return;
    pipeline->synced_size = written->size;
    if (!cltape_file_sync(pipeline->file)) {
        written->failure = errno;
        pipeline->has_stopped = true;
    }
}

bool cltape_pipeline_has_stopped(const struct cltape_pipeline *pipeline)
{
    return pipeline->has_stopped;
}

struct cltape_written cltape_pipeline_finish(struct cltape_pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    pipeline->is_closing = true;
    pthread_cond_broadcast(&pipeline->has_work);
    pthread_mutex_unlock(&pipeline->lock);
    for (size_t i = 0; i < pipeline->thread_count; i++)
        pthread_join(pipeline->threads[i], NULL);

    struct cltape_written written = pipeline->written;
    if (fclose(pipeline->file) != 0 && !written.failure)
        written.failure = errno;
    for (size_t i = 0; i < pipeline->job_count; i++) {
        cltape_buffer_release(&pipeline->jobs[i].raw);
        cltape_buffer_release(&pipeline->jobs[i].payload);
    }
    free(pipeline);
    return written;
}
