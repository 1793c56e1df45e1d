// A section of splitsched.h; include that.
//
// The .sps format: reading a text into a program, and writing a schedule or a program as text.
#ifndef SPLITSCHED_TEXT_H
#define SPLITSCHED_TEXT_H

#include "../splitsched.h"

#ifdef __cplusplus
extern "C" {
#endif

// A text, and the program that it describes.
typedef struct sps_document sps_document;

// `file` is its name in diagnostics. The document lasts until it or the context is destroyed.
SPS_API sps_status sps_read_text(sps_context *context, const char *file, const char *text,
                                 size_t length, sps_document **document);
SPS_API void sps_document_destroy(sps_document *document); // accepts NULL

// Belongs to the document. Its nodes are the text's, in order.
SPS_API sps_program *sps_document_program(const sps_document *document);

// Gets the whole text, once, and only on success. A NUL follows it. It lasts for the call.
typedef void (*sps_writer)(void *user, const char *text, size_t length);

// After sps_schedule: the same text reordered, with cycle= on each node and id= on each pooled
// signal. Refused if the program was cleared, or given a node or a block, since it was read. Other
// changes to it bind the schedule, but are not written.
SPS_API sps_status sps_write_schedule(const sps_document *document, sps_writer write, void *user);

// A program, as written; refused if it has parties. Names that are missing, repeated or not allowed
// are replaced. An oracle and the clients' pointers are left out.
SPS_API sps_status sps_write_program(const sps_program *program, sps_writer write, void *user);

// Judges `document` as written, and that it is `original`, of the same context, in an order that
// keeps every dependence. It may add fences, and signals and waits between pipes. Refused for a
// document whose nodes have changed, as above.
SPS_API sps_status sps_check_against(const sps_document *document, const sps_document *original);

#ifdef __cplusplus
}
#endif

#endif
