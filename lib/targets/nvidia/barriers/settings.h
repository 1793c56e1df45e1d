// Looking up a command-line option.
#ifndef SPS_TARGETS_NVIDIA_BARRIERS_SETTINGS_H
#define SPS_TARGETS_NVIDIA_BARRIERS_SETTINGS_H

#include "targets/language.h"

// The last value given, "" for a flag, or NULL.
static inline const char *find_setting(const Job *job, const char *name) {
  for (int32_t i = job->settings.count - 1; i >= 0; i--) {
    const Setting *setting = &job->settings.items[i];
    if (strcmp(setting->name, name) == 0) {
      return setting->value ? setting->value : "";
    }
  }
  return NULL;
}

#endif
