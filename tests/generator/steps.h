/* What a sequence is made of. A step that the device cannot take does nothing. */
#pragma once

/* buffers.c */
void step_read(void);
void step_write(void);
void step_write_filled_late(void);
void step_copy(void);
void step_fill(void);
void step_read_rect(void);
void step_write_rect(void);
void step_copy_rect(void);

/* images.c */
void step_read_image(void);
void step_write_image(void);
void step_fill_image(void);
void step_copy_image_to_buffer(void);
void step_copy_buffer_to_image(void);

/* svm.c */
void step_copy_svm(void);
void step_fill_svm(void);

/* maps.c */
void step_map(void);

/* kernels.c */
void step_launch(void);
void step_recreate_kernel(void);

/* memory.c */
void step_host_read(void);
void step_host_write(void);
void step_recreate_memory(void);

/* order.c */
void step_marker(void);
void step_barrier(void);
void step_release_events(void);
void step_recreate_queue(void);
