/* The harness's side of the ledger: creates it, samples it during the trial, and reads it into the report. */
#pragma once

#include "batchfit/budget/limits.h"
#include "batchfit/trial/report.h"
#include "launch_reader.h"

/* It lasts until the supervisor that opened it exits. */
typedef struct {
  int fd;
  bf_ledger *ledger;
  bf_launch_reader launch_reader;
  const bf_step_tracker *tracker; /* at the last sample, or NULL */
} bf_meter;

/* `budget_bytes` applies to every main device. Any other budget is worked out from `limits`. */
bool bf_meter_open(bf_meter *meter, const bf_limits *limits, const bf_devices *devices, uint64_t budget_bytes,
                   bf_error *error);

/* Before the command starts: makes it wait at its first use of a device, until `admission` in the ledger
 * changes. If it `shares_device`, its driver overhead cannot be told from the others', and is not measured.
 */
void bf_meter_require_admission(const bf_meter *meter, bool shares_device);

/* Also updates the report's steps, and adds a point to its timelines. */
bf_sample bf_meter_sample(bf_meter *meter, int64_t ms, bool is_last, bf_report *report);

/* The stacks that held memory at the peak of the report's fullest device, or else of the host. */
void bf_meter_read_peak_stacks(const bf_meter *meter, const bf_devices *devices, const bf_report *report,
                               bf_raw_stacks *stacks);

/* Fills in the parts of `report` that the ledger knows. Returns whether the driver refused a
 * request for which the budget had room. */
bool bf_meter_read(const bf_meter *meter, const bf_devices *devices, bf_report *report);
