#include "batchfit/command/trackers.h"

#include <stddef.h>

#include "batchfit/base/units.h"

/* A value must leave the tracker's calls working. That rules out DISABLE_MLFLOW_INTEGRATION, with which
 * Transformers raises an error if the script asks for MLflow by name. */
static const struct {
  const char *variable, *value;
} switches[] = {
    {"WANDB_MODE", "disabled"},
    {"SWANLAB_MODE", "disabled"},
    {"NEPTUNE_MODE", "offline"}, /* its two clients have different names for being off, and share this one */
    {"COMET_START_ONLINE", "0"},
    {"TRAINS_OFFLINE_MODE", "1"}, /* ClearML's older name, so that the hook can tell ours from the user's */
    {"DISABLE_KUBEFLOW_INTEGRATION", "TRUE"},
};

void bf_trackers_switch_off(bf_variables *variables) {
  for (size_t i = 0; i < BF_COUNT(switches); i++)
    bf_variables_default(variables, switches[i].variable, switches[i].value);
}
