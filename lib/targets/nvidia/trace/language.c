#include "targets/nvidia/trace/commands.h"

static const char *const EXTENSIONS[] = {".trace",     ".traceg",     ".tracez",       ".trace.xz",
                                         ".traceg.xz", "kernelslist", "kernelslist.g", NULL};

static const Option OPTIONS[] = {
    {"to", "FORM", "what prune writes: text, xz or tracez (default: by the name given to -o)",
     1 << PRUNE},
    {"partial", NULL, "accept a trace that is cut short between two lines",
     1 << PRUNE | 1 << CHECK},
    {0}};

const Language TRACE_LANGUAGE = {.name = "trace",
                                 .extensions = EXTENSIONS,
                                 .options = OPTIONS,
                                 .streamed = true,
                                 .lacks_against = true,
                                 .check = check_traces,
                                 .prune = prune_traces};
