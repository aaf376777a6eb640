/* Binary semaphores, as in cl_khr_semaphore. A wait must be enqueued after its signal. */
#pragma once

#include "opencl.h"

cl_semaphore_khr semaphore_create(cl_context context, const cl_semaphore_properties_khr *properties,
                                  cl_int *status);
cl_int semaphore_retain(cl_semaphore_khr semaphore);
cl_int semaphore_release(cl_semaphore_khr semaphore);
cl_int semaphore_get_info(cl_semaphore_khr semaphore, cl_semaphore_info_khr name, size_t capacity,
                          void *value, size_t *size);
cl_int semaphores_signal(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores,
                         const cl_semaphore_payload_khr *payloads, cl_uint wait_count,
                         const cl_event *wait_list, cl_event *event);
cl_int semaphores_wait(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores,
                       const cl_semaphore_payload_khr *payloads, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event);
