#include "text/extension.h"

const Extension PARTIES_EXTENSION = {0};
