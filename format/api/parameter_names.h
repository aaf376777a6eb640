/* Every parameter name in the API table, so that code can ask any call for "its size". */
#pragma once

// clang-format off
#define CLTAPE_PARAMETER_NAMES(X) \
    X(adapter_type) X(addressing_mode) X(advice) X(alignment) X(arg_index) X(arg_size) \
    X(arg_value) X(args) X(args_mem_loc) X(binaries) X(binary_status) X(blocking) \
    X(buffer_create_info) X(buffer_create_type) X(buffer_row_pitch) X(buffer_slice_pitch) \
    X(bufobj) X(cb_args) X(command) X(command_buffer) X(command_exec_callback_type) \
    X(command_queue) X(context) X(count) X(d3d_device_set) X(d3d_device_source) X(d3d_object) \
    X(device) X(device_list) X(device_timestamp) X(device_type) X(display) X(dst) X(dst_offset) \
    X(dst_origin) X(dst_row_pitch) X(dst_slice_pitch) X(egldisplay) X(eglimage) X(enable) \
    X(errcode_ret) X(event) X(event_list) X(execution_status) X(fill_color) X(filter_mode) \
    X(flags) X(flags_NV) X(func_name) X(gl_object_name) X(gl_object_type) X(global_work_offset) \
    X(global_work_size) X(header_include_names) X(host_origin) X(host_timestamp) X(il) \
    X(image_depth) X(image_desc) X(image_format) X(image_formats) X(image_height) X(image_type) \
    X(image_width) X(input_headers) X(input_programs) X(input_value) X(input_value_size) X(kernel) \
    X(kernel_name) X(kernel_names) X(kernels) X(length) X(lengths) X(local_work_size) X(map_flags) \
    X(media_adapter) X(media_adapter_set) X(media_adapter_type) X(media_adapters) X(mem_list) \
    X(mem_objects) X(memobj) X(miplevel) X(mutable_handle) X(normalized_coords) X(num_devices) \
    X(num_devices_ret) X(num_entries) X(num_events) X(num_events_in_wait_list) \
    X(num_image_formats) X(num_input_headers) X(num_input_programs) X(num_kernels) \
    X(num_kernels_ret) X(num_media_adapters) X(num_mem_objects) X(num_objects) X(num_platforms) \
    X(num_queues) X(num_sema_objects) X(num_svm_pointers) X(num_sync_points_in_wait_list) \
    X(offset) X(old_properties) X(options) X(origin) X(out_devices) X(param_name) X(param_value) \
    X(param_value_size) X(param_value_size_ret) X(pattern) X(pattern_size) X(pfn_notify) \
    X(pipe_max_packets) X(pipe_packet_size) X(plane) X(platform) X(platforms) X(program) \
    X(properties) X(ptr) X(queues) X(region) X(renderbuffer) X(resource) X(row_pitch) X(sampler) \
    X(sema_object) X(sema_objects) X(sema_payload_list) X(size) X(sizes) X(slice_pitch) X(spec_id) \
    X(spec_size) X(spec_value) X(src) X(src_offset) X(src_origin) X(src_ptr) X(src_row_pitch) \
    X(src_slice_pitch) X(strings) X(subresource) X(suggested_local_work_size) X(surface) \
    X(surface_info) X(svm_pointers) X(sync) X(sync_point) X(sync_point_wait_list) X(target) \
    X(texture) X(user_data) X(user_func) X(value) X(work_dim)
// clang-format on

enum cltape_parameter_name {
    CLTAPE_ARG_none,
#define CLTAPE_NAME(name) CLTAPE_ARG_##name,
    CLTAPE_PARAMETER_NAMES(CLTAPE_NAME)
#undef CLTAPE_NAME
    CLTAPE_PARAMETER_NAME_COUNT,

    /* Other names that the specification uses for the same role. */
    CLTAPE_ARG_blocking_read = CLTAPE_ARG_blocking,
    CLTAPE_ARG_blocking_write = CLTAPE_ARG_blocking,
    CLTAPE_ARG_blocking_map = CLTAPE_ARG_blocking,
    CLTAPE_ARG_blocking_copy = CLTAPE_ARG_blocking,
    CLTAPE_ARG_buffer = CLTAPE_ARG_memobj,
    CLTAPE_ARG_image = CLTAPE_ARG_memobj,
    CLTAPE_ARG_pipe = CLTAPE_ARG_memobj,
    CLTAPE_ARG_src_buffer = CLTAPE_ARG_src,
    CLTAPE_ARG_src_image = CLTAPE_ARG_src,
    CLTAPE_ARG_dst_buffer = CLTAPE_ARG_dst,
    CLTAPE_ARG_dst_image = CLTAPE_ARG_dst,
    CLTAPE_ARG_host_ptr = CLTAPE_ARG_ptr,
    CLTAPE_ARG_mapped_ptr = CLTAPE_ARG_ptr,
    CLTAPE_ARG_svm_pointer = CLTAPE_ARG_ptr,
    CLTAPE_ARG_svm_ptr = CLTAPE_ARG_ptr,
    CLTAPE_ARG_dst_ptr = CLTAPE_ARG_ptr,
    CLTAPE_ARG_event_wait_list = CLTAPE_ARG_event_list,
    CLTAPE_ARG_devices = CLTAPE_ARG_device_list,
    CLTAPE_ARG_buffer_origin = CLTAPE_ARG_origin,
    CLTAPE_ARG_input_row_pitch = CLTAPE_ARG_row_pitch,
    CLTAPE_ARG_image_row_pitch = CLTAPE_ARG_row_pitch,
    CLTAPE_ARG_host_row_pitch = CLTAPE_ARG_row_pitch,
    CLTAPE_ARG_input_slice_pitch = CLTAPE_ARG_slice_pitch,
    CLTAPE_ARG_image_slice_pitch = CLTAPE_ARG_slice_pitch,
    CLTAPE_ARG_host_slice_pitch = CLTAPE_ARG_slice_pitch,
    CLTAPE_ARG_pfn_free_func = CLTAPE_ARG_pfn_notify,
    CLTAPE_ARG_sampler_properties = CLTAPE_ARG_properties,
    CLTAPE_ARG_sema_props = CLTAPE_ARG_properties,
    CLTAPE_ARG_in_device = CLTAPE_ARG_device,
    CLTAPE_ARG_source_kernel = CLTAPE_ARG_kernel,
};
