/* The search entry points that do not depend on the SIMD level. */
#include "job.h"

int64_t tk_copy_cached_results(tk_search_job *job, tk_scheduled_query *uncached) {
    const tk_result_cache *cache = &job->cache;
    int64_t output_offset = 0;
    for (int64_t query_index = 0; query_index < job->queries.row_count; query_index++) {
        int64_t count = job->counts[query_index], cache_offset = cache->offsets[query_index];
        if (cache_offset >= 0) {
            memcpy(job->distances + output_offset, cache->distances + cache_offset,
                   count * sizeof(double));
            memcpy(job->indices + output_offset, cache->indices + cache_offset,
                   count * sizeof(int64_t));
        }
        output_offset += count;
        job->counts[query_index] = output_offset;
    }
    int64_t uncached_count = 0;
    for (int64_t entry = 0; entry < job->queries.row_count; entry++) {
        tk_scheduled_query scheduled = get_scheduled_query(job, entry);
        if (cache->offsets[scheduled.query_index] < 0) uncached[uncached_count++] = scheduled;
    }
    return uncached_count;
}
