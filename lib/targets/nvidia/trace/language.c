#include "targets/nvidia/trace/commands.h"

static const char *const EXTENSIONS[] = {".trace",     ".traceg",     ".tracez",       ".trace.xz",
                                         ".traceg.xz", "kernelslist", "kernelslist.g", NULL};

static const Option OPTIONS[] = {
    {"to", "FORM", "what prune writes: text, xz or tracez (default: by the name given to -o)"},
    {"partial", NULL, "accept a trace in which warps stop before their EXIT"},
    {NULL, NULL, NULL}};

const Language TRACE_LANGUAGE = {.name = "trace",
                                 .extensions = EXTENSIONS,
                                 .options = OPTIONS,
                                 .streamed = true,
                                 .lacks_against = true,
                                 .check = check_traces,
                                 .prune = prune_traces};
