/* Where to replay. In the parent, which never loads a driver:
 *
 *     target = cltape_target_parse(text, error);
 *     device list = cltape_device_list_create(target, CLTAPE_DEVICE_LIST_QUICK,
 * CLTAPE_DEVICE_LIST_SECONDS, error); cltape_device_list_choose(device list, pairings, count,
 * error); worker = cltape_worker_start(body, context, sizeof(struct progress), seconds, error);
 *     outcome = cltape_worker_wait(worker);
 *
 * And in `body`, which runs in the worker:
 *
 *     cltape_target_apply_settings(target);
 *     cltape_pairings_open(worker, pairings, count, &dispatch, error);
 *     for each call:
 *         cltape_worker_allow(worker, seconds);
 *         ... */
#pragma once

#include "replayer/targets/choice.h"
#include "replayer/targets/device_list.h"
#include "replayer/targets/open.h"
#include "replayer/targets/target.h"
#include "replayer/targets/worker.h"
