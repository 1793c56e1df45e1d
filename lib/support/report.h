// Making diagnostics.
#ifndef SPS_SUPPORT_REPORT_H
#define SPS_SUPPORT_REPORT_H

#include <stdarg.h>

#include "support/context.h"
#include "support/text.h"

// A kind of diagnostic, defined as a constant beside the code that reports it.
typedef struct Rule {
  const char *name;
  const char *hint;
} Rule;

extern const Rule BAD_ARGUMENT;
extern const Rule PAST_LIMIT;

#define NOWHERE ((sps_place){NULL, 0, 0})

// These never unwind. The caller may fill in the nodes and the id of what they return.
sps_diagnostic *report_list(sps_context *context, sps_severity severity, const Rule *rule,
                            sps_place place, const char *format, va_list arguments)
    __attribute__((format(printf, 5, 0)));
sps_diagnostic *report_error(sps_context *context, const Rule *rule, sps_place place,
                             const char *format, ...) PRINTF_LIKE(4);
sps_diagnostic *report_warning(sps_context *context, const Rule *rule, sps_place place,
                               const char *format, ...) PRINTF_LIKE(4);
sps_diagnostic *report_note(sps_context *context, sps_place place, const char *format, ...)
    PRINTF_LIKE(3);

// Reports an error and returns SPS_BAD_INPUT.
sps_status refuse(sps_context *context, const Rule *rule, sps_place place, const char *format, ...)
    PRINTF_LIKE(4);

// Reports an error and unwinds with SPS_BAD_INPUT.
_Noreturn void reject(sps_context *context, const Rule *rule, sps_place place, const char *format,
                      ...) PRINTF_LIKE(4);

// "file:line:column: ", less the parts that are unknown.
void append_place(Text *text, sps_place place);
const char *severity_name(sps_severity severity);

// What a call returns: SPS_NO_MEMORY if one of its diagnostics was lost, else `status`.
sps_status settle_status(sps_context *context, sps_status status);

#endif
