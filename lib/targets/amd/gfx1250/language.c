#include "targets/language.h"

static const char *const EXTENSIONS[] = {".s", NULL};

const Language GFX1250_LANGUAGE = {.name = "gfx1250", .extensions = EXTENSIONS};
